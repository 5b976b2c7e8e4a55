"""spaCy's own format."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...errors import InputError
from ..items import Sentence, Summary
from ..text_file import File


def read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        yield from DocBin(store_user_data=True).from_disk(path).get_docs(vocab)
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not a .spacy file.") from error


def read(file: File, summary: Summary) -> Iterator[Sentence]:
    """Only the words, for prediction."""
    for doc in read_docbin(file.path, Vocab()):
        spaces = [bool(token.whitespace_) for token in doc]
        yield Sentence([token.text for token in doc], spaces, is_sentence=False)
