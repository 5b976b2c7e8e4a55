"""The kinds of annotation that a teacher gives, and how to move them between Docs."""

from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from .task import has_sentences

# The token attributes of each field. The first tells whether a Doc has the field.
ATTRIBUTES = {
    "tag": ["TAG"],
    "pos": ["POS"],
    "morph": ["MORPH"],
    "lemma": ["LEMMA"],
    "sents": ["SENT_START"],
    "dep": ["DEP", "HEAD"],
    "ents": ["ENT_IOB", "ENT_TYPE"],
}
FIELDS = ("cats", *ATTRIBUTES)
NUMERIC = ("POS", "SENT_START", "HEAD", "ENT_IOB")


def has_field(doc: Doc, field: str) -> bool:
    if field == "cats":
        return bool(doc.cats)
    if field == "sents":
        return has_sentences(doc)
    return doc.has_annotation(ATTRIBUTES[field][0])


def attributes_of(fields: Iterable[str]) -> list[str]:
    return [name for field in fields for name in ATTRIBUTES.get(field, ())]


def unlabelled_copy(doc: Doc, vocab: Vocab, *, sentences: bool) -> Doc:
    words = [token.text for token in doc]
    copy = Doc(vocab, words=words, spaces=[bool(token.whitespace_) for token in doc])
    add_fields(copy, doc, ["sents"] if sentences else [])
    return copy


def add_fields(doc: Doc, source: Doc, fields: Iterable[str]) -> None:
    """Give a Doc those of the fields that it lacks, from one with the same words."""
    for field in fields:
        if has_field(doc, field) or not has_field(source, field):
            continue
        if field == "cats":
            doc.cats = source.cats
            continue
        names = ATTRIBUTES[field]
        values = source.to_array([*names]).reshape(len(doc), len(names))
        for name, column in zip(names, values.T, strict=True):
            for key in () if name in NUMERIC else np.unique(column).tolist():
                doc.vocab.strings.add(source.vocab.strings[key])
        doc.from_array([*names], values)  # type: ignore[arg-type]
