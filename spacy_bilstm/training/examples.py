"""Cut gold Docs into the Examples that a model trains on.

A model is used on sentences and on documents, and on gold words and on what the
tokenizer makes of real text. So it trains on a mixture of all four.
"""

import random
import sys
import zlib
from collections.abc import Iterator
from enum import Enum
from typing import Any

import numpy as np
from spacy.attrs import (
    DEP,
    ENT_IOB,
    ENT_TYPE,
    HEAD,
    LEMMA,
    LOWER,
    MORPH,
    POS,
    SENT_START,
    TAG,
)
from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.docs import MULTIWORDS
from ..corpus.items import Summary
from ..run import RunExample

RAW_TEXT_SHARE = 0.25
ATTRIBUTES = [HEAD, DEP, TAG, POS, MORPH, LEMMA, ENT_IOB, ENT_TYPE, SENT_START]


class Cut(Enum):
    """The numbers of sentences that an example may have. Only runs get raw text."""

    SENTENCES = (1,)
    DOCUMENTS = (sys.maxsize,)
    RUNS = (1, 1, 1, 2, 3, 5)
    LONG_RUNS = (1, 1, 2, 3, 5, 8)


def make_examples(
    doc: Doc, nlp: Language, cut: Cut, generator: random.Random, summary: Summary
) -> Iterator[RunExample]:
    text_id = identify_text(doc)
    for example in _cut(doc, nlp, cut, generator, summary):
        example.text_id = text_id
        yield example


def identify_text(doc: Doc) -> int:
    """32 bits, which are the same for texts that differ only in letter case."""
    return zlib.crc32(doc.to_array(LOWER).tobytes())


def _cut(
    doc: Doc, nlp: Language, cut: Cut, generator: random.Random, summary: Summary
) -> Iterator[RunExample]:
    # Labels of a whole Doc, and spans, would not survive cutting it.
    if doc.cats or doc.spans:
        yield RunExample(_bare(doc), doc)
        return
    gold, is_run = _GoldDoc(doc), len(cut.value) > 1
    bounds = [0, *np.flatnonzero(gold.table[1:, -1] == 1) + 1, len(doc)]
    while len(bounds) > 1:
        n_sentences = generator.choice(cut.value)
        start, end = int(bounds[0]), int(bounds[min(n_sentences, len(bounds) - 1)])
        del bounds[:n_sentences]
        if is_run and generator.random() < RAW_TEXT_SHARE:
            yield gold.as_raw_text(start, end, nlp, summary)
        else:
            reference = gold.cut(start, end)
            yield RunExample(_bare(reference), reference)


def _bare(doc: Doc) -> Doc:
    spaces = doc.to_array("SPACY").astype(bool).tolist()
    return Doc(doc.vocab, words=doc.to_array("ORTH").tolist(), spaces=spaces)


class _GoldDoc:
    def __init__(self, doc: Doc) -> None:
        self.vocab = doc.vocab
        self.words = [token.text for token in doc]
        self.spaces: list[bool] = doc.to_array("SPACY").astype(bool).tolist()
        self.table = doc.to_array(ATTRIBUTES)
        self.heads = self.table[:, 0].astype(np.int64) + np.arange(len(doc))
        self.multiwords = {
            start: (end, form) for start, end, form in doc.user_data.get(MULTIWORDS, ())
        }

    def cut(self, start: int, end: int) -> Doc:
        words, spaces = self.words[start:end], self.spaces[start:end]
        return self._doc(words, spaces, self.table[start:end].copy())

    def as_raw_text(
        self, start: int, end: int, nlp: Language, summary: Summary
    ) -> RunExample:
        """A multi-word token that the tokenizer leaves whole gets one word's tags."""
        tokens = list(self._surface_tokens(start, end))
        predicted = nlp.make_doc(
            "".join(form + " " * self.spaces[last - 1] for _, last, form in tokens)
        )
        token_starts = set(predicted.to_array("IDX").tolist())
        words: list[str] = []
        spaces: list[bool] = []
        rows: list[int] = []
        new_places: list[int] = []
        offset = 0
        for first, last, form in tokens:
            parts = self.words[first:last]
            if "".join(parts) == form and (
                len(parts) == 1 or offset + len(parts[0]) in token_starts
            ):
                new_places += range(len(words), len(words) + len(parts))
                words += parts
                rows += range(first, last)
                spaces += self.spaces[first:last]
            else:
                new_places += [len(words)] * len(parts)
                words.append(form)
                rows.append(self._main_word(first, last))
                spaces.append(self.spaces[last - 1])
            offset += len(form) + self.spaces[last - 1]
        table = self.table[rows]
        heads = np.take(new_places, self.heads[rows] - start, mode="clip")
        table[:, 0] = heads - np.arange(len(rows))
        reference = self._doc(words, spaces, table)
        spans = [
            set(map(tuple, doc.to_array(["IDX", "LENGTH"]).tolist()))
            for doc in (predicted, reference)
        ]
        summary.n_tokens += len(predicted)
        summary.n_unaligned += len(spans[0] - spans[1])
        return RunExample(predicted, reference)

    def _surface_tokens(self, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        while start < end:
            last, form = self.multiwords.get(start, (start + 1, self.words[start]))
            yield start, last, form
            start = last

    def _main_word(self, first: int, last: int) -> int:
        """The first word that depends on none of the others: "de" in "du"."""
        heads = enumerate(self.heads[first:last], first)
        return next((i for i, h in heads if h == i or not first <= h < last), first)

    def _doc(self, words: list[str], spaces: list[bool], table: Any) -> Doc:
        if table[0, ATTRIBUTES.index(ENT_IOB)] == 1:
            # The cut went through an entity, and spaCy needs each to have a start.
            table[0, ATTRIBUTES.index(ENT_IOB)] = 3
        table[0, -1] = 1
        return Doc(self.vocab, words=words, spaces=spaces).from_array(ATTRIBUTES, table)
