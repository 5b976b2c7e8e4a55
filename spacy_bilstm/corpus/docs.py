"""Read a file or a folder as Docs with gold annotation."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import IDS as ATTRIBUTE_IDS
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import InputError
from .formats.docbin import read_docbin
from .items import Sentence, Settings, Summary, Text, listed, shorten
from .labels import cats_maker, settle_names
from .offsets import with_entities
from .sources import find_sources, read_source
from .text_file import place

# The key in `doc.user_data` for the (start, end, form) of multi-word tokens.
MULTIWORDS = "spacy_bilstm.multiwords"
# Sentences a Doc, where a file marks its documents and where it does not.
MAX_MARKED, MAX_UNMARKED = 1000, 10
# The values of ENT_IOB, and that of SENT_START within a sentence.
UNKNOWN, INSIDE, OUTSIDE, BEGIN = range(4)
NO_START = 2**64 - 1

# The hash of each value, by the name of its attribute.
Hashes = dict[str, dict[str, int]]


def read_docs(
    path: Path, nlp: Language, settings: Settings, summary: Summary
) -> Iterator[Doc]:
    """Tagged words come first, a file at a time; then the texts of all the files."""
    settings = replace(settings, lang=nlp.lang or settings.lang)
    n_words = summary.n_words
    texts: list[tuple[Path, Text]] = []
    for source in find_sources(path, settings):
        if source.kind == "spacy":
            source.report(summary, [])
            summary.labels_words = True
            yield from _counted(read_docbin(source.path, nlp.vocab), summary)
            continue
        items: Iterator[Any] = read_source(source, settings, summary)
        first = next(items, None)
        items = chain([first], items)
        if isinstance(first, Text):
            texts += ((source.path, text) for text in items)
        elif first:
            summary.labels_words = True
            if source.kind != "conllu":
                items = _with_settled_names(list(items), settings, summary)
            yield from _sentence_docs(items, nlp.vocab, summary)
    yield from _counted(_text_docs(texts, nlp, settings, summary), summary)
    if summary.n_words == n_words:
        raise InputError(f"{path} is empty, or has nothing with a label: {summary}")


def make_doc(
    vocab: Vocab, sentences: list[Sentence], known: Hashes | None = None
) -> Doc:
    """`known` keeps the hashes of tags from one call to the next."""
    known = {} if known is None else known
    words: list[str] = []
    spaces: list[bool] = []
    starts: list[int] = []
    multiwords = []
    for sentence in sentences:
        offset = len(words)
        multiwords += [(offset + i, offset + j, x) for i, j, x in sentence.multiwords]
        words += sentence.words
        spaces += sentence.spaces or ()
        starts += [1] + [NO_START * sentence.is_sentence] * (len(sentence.words) - 1)
    doc = Doc(vocab, words=words, spaces=spaces or None)
    names = dict.fromkeys(name for sentence in sentences for name in sentence.columns)
    columns = {name: _hashes(vocab, sentences, name, known) for name in names}
    if any(sentence.entities is not None for sentence in sentences):
        columns["ENT_IOB"], columns["ENT_TYPE"] = _entity_columns(vocab, sentences)
    if "DEP" in columns:
        columns["HEAD"] = [
            (head - i) % 2**64
            for sentence in sentences
            for i, head in enumerate(sentence.heads or range(len(sentence.words)))
        ]
        # spaCy derives sentences from a parse, and would split one with two roots.
        _set_columns(doc, columns)
        columns = {}
    _set_columns(doc, columns | {"SENT_START": starts})
    if multiwords:
        doc.user_data[MULTIWORDS] = multiwords
    return doc


def _set_columns(doc: Doc, columns: dict[str, list[int]]) -> None:
    attributes = [ATTRIBUTE_IDS[name] for name in columns]
    doc.from_array(attributes, np.array([*columns.values()], np.uint64).T)  # type: ignore[arg-type]


def _hashes(
    vocab: Vocab, sentences: list[Sentence], name: str, known: Hashes
) -> list[int]:
    values: list[str] = []
    for sentence in sentences:
        values += sentence.columns.get(name) or [""] * len(sentence.words)
    keys = known.setdefault(name, {"": 0})
    add = vocab.morphology.add if name == "MORPH" else vocab.strings.add
    for value in set(values).difference(keys):
        keys[value] = add(value)
    return list(map(keys.__getitem__, values))


def _entity_columns(
    vocab: Vocab, sentences: list[Sentence]
) -> tuple[list[int], list[int]]:
    prefixes: list[int] = []
    labels: list[int] = []
    for sentence in sentences:
        offset, length = len(labels), len(sentence.words)
        prefixes += [UNKNOWN if sentence.entities is None else OUTSIDE] * length
        labels += [0] * length
        for start, end, label in sentence.entities or ():
            span, n_more = slice(offset + start, offset + end), end - start - 1
            prefixes[span] = [BEGIN if label else UNKNOWN] + [INSIDE] * n_more
            labels[span] = [vocab.strings.add(label)] * (n_more + 1)
    return prefixes, labels


def _with_settled_names(
    sentences: list[Sentence], settings: Settings, summary: Summary
) -> Iterator[Sentence]:
    counts = Counter(label for s in sentences for *_, label in s.entities or ())
    names = settle_names(counts, settings, summary)
    for sentence in sentences:
        if sentence.entities:
            sentence.entities = [(i, j, names[x]) for i, j, x in sentence.entities]
        yield sentence


def _sentence_docs(
    sentences: Iterable[Sentence], vocab: Vocab, summary: Summary
) -> Iterator[Doc]:
    known: Hashes = {}
    for group in _documents(sentences):
        doc = make_doc(vocab, group, known)
        summary.n_words += len(doc)
        for sentence in group:
            summary.n_sentences += sentence.is_sentence
            summary.n_texts += not sentence.is_sentence
            for _, _, label in sentence.entities or ():
                if label:
                    summary.labels[label] += 1
        summary.first_example = summary.first_example or _describe(doc)
        yield doc


def _documents(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    limit = MAX_UNMARKED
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
        if sentence.starts_document:
            limit = MAX_MARKED
        group.append(sentence)
    if group:
        yield group


def _text_docs(
    texts: list[tuple[Path, Text]], nlp: Language, settings: Settings, summary: Summary
) -> Iterator[Doc]:
    labels = [text.label for _, text in texts if text.label is not None]
    make_cats = cats_maker(labels, settings, summary)
    counts = Counter(x.label for _, text in texts for x in text.entities or ())
    names = settle_names(counts, settings, summary)
    summary.labels_words |= any(text.entities is not None for _, text in texts)
    for path, text in texts:
        cats = {} if text.label is None else make_cats(text.label)
        if not text.text.strip():
            summary.skip("no text", place(path, text.line))
        elif not cats and text.entities is None:
            summary.skip("no label", place(path, text.line))
        else:
            doc = nlp.make_doc(text.text)
            if text.entities is not None:
                doc = with_entities(doc, text, names, place(path, text.line), summary)
            doc.cats = cats
            yield doc


def _counted(docs: Iterable[Doc], summary: Summary) -> Iterator[Doc]:
    for doc in docs:
        summary.n_words += len(doc)
        if doc.cats or len(doc) < 2 or not doc.has_annotation("SENT_START"):
            summary.n_texts += 1
        else:
            summary.n_sentences += int((doc.to_array("SENT_START") == 1).sum())
        for label, value in doc.cats.items():
            if value and value >= 0.5:
                summary.labels[label] += 1
        if summary.labels_words:
            summary.labels.update(entity.label_ for entity in doc.ents)
        summary.first_example = summary.first_example or _describe(doc)
        yield doc


def _describe(doc: Doc) -> str:
    """The start of a Doc and of its annotation."""
    facts = [label for label, value in doc.cats.items() if value]
    facts = facts or [f"not {label}" for label in doc.cats]
    facts += [f"{shorten(span.text, 30)} {span.label_}" for span in doc.ents[:3]]
    if tags := " ".join(token.tag_ or token.pos_ for token in doc[:6]).strip():
        facts.append(tags)
    return shorten(doc.text) + (f" ({listed(facts, 5)})" if facts else "")
