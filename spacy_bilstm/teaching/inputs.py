"""Read the labelled and the unlabelled text. Only this module uses the readers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.choice import FORMATS
from ..corpus.docs import MULTIWORDS, make_doc, read_docs
from ..corpus.formats.docbin import read_docbin
from ..corpus.items import Sentence, Settings, Summary, Text
from ..corpus.sources import Source, find_sources, read_source
from ..corpus.split import assign_parts
from ..errors import InputError
from ..training.holdout import SHARE
from .fields import has_field, unlabelled_copy

# A raw text, a tokenized sentence, or a Doc from a .spacy file.
Passage = str | Sentence | Doc
P = TypeVar("P", bound=Passage)

# Enough text for batches of nearly equal lengths, and for a shard.
CHUNK_CHARACTERS = 200_000
SENTENCES_PER_DOC = 10


def read_gold(path: Path, nlp: Language, settings: Settings) -> list[Doc]:
    summary = Summary()
    try:
        docs = [x for x in read_docs(path, nlp, settings, summary) if x.text.strip()]
    except InputError as error:
        # Here --input-format is about the unlabelled files.
        raise InputError(
            str(error).replace("--input-format", "--train-format")
        ) from None
    print(f"Read {path}: {summary}")
    return docs


def hold_out_of_few(docs: list[Doc], seed: int) -> tuple[list[Doc], list[Doc]]:
    """The Docs to fit to, and some of each class to score on, if there are any."""
    try:
        parts = assign_parts(docs, dev_share=SHARE, test_share=0, seed=seed)
    except InputError:
        return docs, []
    pairs = list(zip(docs, parts, strict=True))
    return [d for d, p in pairs if p != "dev"], [d for d, p in pairs if p == "dev"]


@dataclass(frozen=True)
class Unlabelled:
    """The unlabelled files, each with the settings to read it by."""

    files: list[tuple[Source, Settings]]

    @classmethod
    def find(cls, paths: Sequence[Path], settings: Settings) -> "Unlabelled":
        """The settings' columns are those of tables; plain text is not made one."""
        settings = replace(settings, labelled=False)
        plain = replace(settings, text_column=None, label_column=None, header=None)
        files = []
        for path in paths:
            try:
                sources = find_sources(path, plain)
            except InputError:
                # The columns may settle what the file alone leaves open.
                sources = find_sources(path, settings)
            files += [
                (source, settings if FORMATS[source.kind].has_columns else plain)
                for source in sources
            ]
        return cls(files)

    @property
    def paths(self) -> list[Path]:
        return [source.path for source, _ in self.files]

    @property
    def is_all_spacy(self) -> bool:
        return all(source.kind == "spacy" for source, _ in self.files)

    def read(self, summary: Summary) -> Iterator[Passage]:
        """Every passage that is not blank, in order."""
        passages: Iterable[Passage]
        for source, settings in self.files:
            if source.kind == "spacy":
                source.report(summary, [])
                passages = _counted(read_docbin(source.path, Vocab()), summary)
            else:
                passages = map(_passage, read_source(source, settings, summary))
            yield from (passage for passage in passages if text_of(passage).strip())


def _counted(docs: Iterable[Doc], summary: Summary) -> Iterator[Doc]:
    for doc in docs:
        summary.n_texts += 1
        yield doc


def _passage(item: Text | Sentence) -> Passage:
    if isinstance(item, Text):
        return item.text
    return Sentence(
        item.words,
        item.spaces,
        multiwords=item.multiwords,
        starts_document=item.starts_document,
        is_sentence=item.is_sentence,
    )


def text_of(passage: Passage) -> str:
    if isinstance(passage, Sentence):
        return " ".join(passage.words)
    return passage if isinstance(passage, str) else passage.text


def has_user_data(passage: Passage) -> bool:
    if isinstance(passage, Sentence):
        return bool(passage.multiwords)
    return isinstance(passage, Doc) and bool(passage.user_data)


def keys_of(passage: Passage) -> set[str]:
    """What to know a passage, and each of its sentences, by.

    Letter case, spacing and tokenization make no difference.
    """
    texts = [text_of(passage)]
    if isinstance(passage, Sentence):
        texts.append("".join(_as_written(passage.words, passage.multiwords)))
    elif isinstance(passage, Doc):
        words = [token.text for token in passage]
        written = _as_written(words, passage.user_data.get(MULTIWORDS, ()))
        for span in passage.sents if has_field(passage, "sents") else [passage[:]]:
            texts += [span.text, "".join(written[span.start : span.end])]
    return {"".join(normalize("NFKC", t).casefold().split()) for t in texts} - {""}


def _as_written(
    words: list[str], multiwords: Iterable[tuple[int, int, str]]
) -> list[str]:
    """French "de le" is written "du"; the list keeps its length."""
    written = list(words)
    for start, end, form in multiwords:
        written[start:end] = [form] + [""] * (end - start - 1)
    return written


def in_chunks(passages: Iterable[P]) -> Iterator[list[P]]:
    chunk: list[P] = []
    size = 0
    for passage in passages:
        chunk.append(passage)
        size += len(text_of(passage))
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def make_docs(passages: list[Passage], nlp: Language, *, sentences: bool) -> list[Doc]:
    """Docs with no labels.

    With `sentences`, tokenized text keeps its sentence breaks, and its sentences are
    joined into documents, from which a student can learn those breaks.
    """
    groups: list[str | Doc | list[Sentence]] = []
    for passage in passages:
        last = groups[-1] if groups and sentences else None
        if not isinstance(passage, Sentence):
            groups.append(passage)
        elif (
            isinstance(last, list)
            and len(last) < SENTENCES_PER_DOC
            and not passage.starts_document
            and passage.is_sentence
            and last[0].is_sentence
            and (passage.spaces is None) == (last[0].spaces is None)
        ):
            last.append(passage)
        else:
            groups.append([passage])
    return [_make_doc(group, nlp, sentences) for group in groups]


def _make_doc(group: str | Doc | list[Sentence], nlp: Language, sentences: bool) -> Doc:
    if isinstance(group, str):
        return nlp.tokenizer(group)
    source = make_doc(nlp.vocab, group) if isinstance(group, list) else group
    doc = unlabelled_copy(source, nlp.vocab, sentences=sentences)
    if MULTIWORDS in source.user_data:
        doc.user_data[MULTIWORDS] = source.user_data[MULTIWORDS]
    return doc
