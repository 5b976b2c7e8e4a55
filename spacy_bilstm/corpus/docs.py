"""Read a file or a folder as Docs with gold annotation."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import InputError
from .files import place
from .formats import read_items
from .items import Sentence, Settings, Summary, Text
from .labels import Cats, cats_maker
from .sources import find_sources

# The key in `doc.user_data` for the (start, end, form) of multi-word tokens.
MULTIWORDS = "spacy_bilstm.multiwords"
# Sentences a Doc, where a file marks its documents and where it does not.
MAX_MARKED, MAX_UNMARKED = 1000, 10


def read_docs(
    path: Path, nlp: Language, settings: Settings, summary: Summary
) -> Iterator[Doc]:
    texts: list[Text] = []
    origins: list[Path] = []
    for source in find_sources(path, settings):
        if source.kind == "spacy":
            yield from _counted(read_docbin(source.path, nlp.vocab), summary)
            continue
        items: list[Any] = list(read_items(source.path, source.kind, settings, summary))
        if source.kind in ("conllu", "columns"):
            _settle_columns(items, source.kind)
            docs = (make_doc(nlp.vocab, group) for group in _documents(items))
            yield from _counted(docs, summary)
            continue
        for text in items if source.label else ():
            text.label = [source.label]
        texts += items
        origins += [source.path] * len(items)
    yield from _counted(_text_docs(texts, origins, nlp, settings, summary), summary)
    if not summary.n_words:
        raise InputError(f"{path} is empty, or has nothing with a label: {summary}")


def read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        yield from DocBin(store_user_data=True).from_disk(path).get_docs(vocab)
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not a .spacy file.") from error


def make_doc(vocab: Vocab, sentences: list[Sentence]) -> Doc:
    words = [word for sentence in sentences for word in sentence.words]
    spaces = [space for sentence in sentences for space in sentence.spaces or ()]
    doc = Doc(vocab, words=words, spaces=spaces or None)
    names = dict.fromkeys(name for sentence in sentences for name in sentence.columns)
    columns = {name: _hashes(vocab, sentences, name) for name in names}
    if "DEP" in columns:
        columns["HEAD"] = [
            (head - i) % 2**64
            for sentence in sentences
            for i, head in enumerate(sentence.heads or range(len(sentence.words)))
        ]
    if any(sentence.entities is not None for sentence in sentences):
        columns["ENT_IOB"], columns["ENT_TYPE"] = [2] * len(doc), [0] * len(doc)
    starts = np.full(len(doc), -1)
    offset, multiwords = 0, []
    for sentence in sentences:
        starts[offset] = 1
        for start, end, form in sentence.multiwords:
            multiwords.append((offset + start, offset + end, form))
        for start, end, label in sentence.entities or ():
            span, n_more = slice(offset + start, offset + end), end - start - 1
            columns["ENT_IOB"][span] = [3 if label else 0] + [1] * n_more
            columns["ENT_TYPE"][span] = [vocab.strings.add(label)] * (n_more + 1)
        offset += len(sentence.words)
    if columns:
        doc.from_array([*columns], np.array([*columns.values()], np.uint64).T)  # type: ignore[arg-type]
    doc.from_array(["SENT_START"], starts.astype(np.uint64))  # type: ignore[arg-type]
    if multiwords:
        doc.user_data[MULTIWORDS] = multiwords
    return doc


def _hashes(vocab: Vocab, sentences: list[Sentence], name: str) -> list[int]:
    values = list(
        chain.from_iterable(
            s.columns.get(name) or [""] * len(s.words) for s in sentences
        )
    )
    add = vocab.morphology.add if name == "MORPH" else vocab.strings.add
    keys = {value: add(value) if value else 0 for value in dict.fromkeys(values)}
    return [keys[value] for value in values]


def _settle_columns(sentences: list[Sentence], kind: str) -> None:
    """Decide what only a whole file can tell."""
    column = "MORPH" if kind == "conllu" else "TAG"
    values = {v for s in sentences for v in s.columns.get(column, ())} - {""}
    for sentence in sentences:
        if kind == "conllu" and values <= {"_"}:
            del sentence.columns["MORPH"]
        elif kind == "columns" and values and values <= POS_IDS.keys():
            sentence.columns["POS"] = sentence.columns["TAG"]


def _documents(sentences: list[Sentence]) -> Iterator[list[Sentence]]:
    is_marked = any(sentence.starts_document for sentence in sentences)
    limit = MAX_MARKED if is_marked else MAX_UNMARKED
    group: list[Sentence] = []
    for sentence in sentences:
        # spaCy takes a Doc's sentences from its parse, so a Doc has all or none.
        if group and (
            sentence.starts_document
            or len(group) == limit
            or bool(sentence.heads) != bool(group[0].heads)
        ):
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group


def _text_docs(
    texts: list[Text],
    origins: list[Path],
    nlp: Language,
    settings: Settings,
    summary: Summary,
) -> Iterator[Doc]:
    make_cats = cats_maker(texts, settings)
    for text, origin in zip(texts, origins, strict=True):
        cats: Cats | None = make_cats(text)
        if not text.text.strip():
            summary.skip("no text", place(origin, text.line))
        elif cats is None:
            summary.skip("no label", place(origin, text.line))
        else:
            doc = nlp.make_doc(text.text)
            doc.cats = cats
            yield doc


def _counted(docs: Iterable[Doc], summary: Summary) -> Iterator[Doc]:
    for doc in docs:
        summary.n_words += len(doc)
        if doc.cats:
            summary.n_texts += 1
            summary.labels.update(label for label, value in doc.cats.items() if value)
        else:
            summary.n_sentences += int((doc.to_array("SENT_START") == 1).sum())
            summary.labels.update(entity.label_ for entity in doc.ents)
        yield doc
