"""The component that sets sentence starts."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.attrs import ORTH, SENT_START
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..arrays import Flags, Ints, starts_of
from ..features.abbreviations import find_abbreviations
from ..features.sentences import EVENLY_SPACED, Layout
from ..features.words import MISSING, Words, align_batch, read_attributes
from ..models.senter import SentenceStarts, SenterTables
from ..nn.senter import SentenceTargets
from ..run import TrainingData
from .base import GetExamples
from .head import HeadComponent

# Texts that come as lists of words have a space after each, so some train that way.
EVENLY_SPACED_SHARE = 0.2


class BiLSTMSentenceRecognizer(HeadComponent[SenterTables, SentenceStarts]):
    @property
    def labels(self) -> tuple[str, ...]:
        return ()

    @property
    def label_data(self) -> None:
        return None

    @property
    def output_names(self) -> tuple[str, ...]:
        return ("sent_start",)

    def add_label(self, label: str) -> int:
        raise NotImplementedError(f"'{self.name}' has no labels to add to.")

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        base: str | None = None,
    ) -> None:
        self._start(get_examples, nlp, base)

    def set_annotations(
        self, docs: Sequence[Doc], scores: SentenceStarts | None
    ) -> None:
        if scores is None or not len(scores.words.is_word):
            return
        words = scores.words
        relations, existing = words.extra[:, -2], words.extra[:, -1].astype(np.int32)
        starts = words.to_tokens(scores.starts, False).copy()
        if len(words) < len(starts):
            # Whitespace goes with the sentence before it, if there is one.
            firsts = starts_of(words.lengths)[words.lengths > 0]
            starts[np.flatnonzero(words.is_word)[firsts]] = False
        starts[starts_of(words.n_tokens)[words.n_tokens > 0]] = True
        values = np.where(existing, existing, np.where(starts, 1, -1))
        if relations.any():
            # A parse has its own sentences.
            parts = words.split_tokens(relations)
            is_parsed = np.repeat([part.any() for part in parts], words.n_tokens)
            values = np.where(is_parsed, existing, values)
        words.write(docs, [SENT_START], values.astype(np.uint64))

    def _tables_for(
        self, data: TrainingData, old: SenterTables | None, **settings: Any
    ) -> SenterTables:
        docs = [example.reference for example in data.gold]
        n_starts = np.count_nonzero(read_attributes(docs, [SENT_START]) == 1)
        if old is None and data.taught is None and n_starts <= len(docs):
            raise self._no_labels_error("several sentences in a Doc")
        tables = old or SenterTables(width=self._width)
        found = find_abbreviations(data.count_words())
        return replace(tables, abbreviations=np.union1d(tables.abbreviations, found))

    def _targets(self, examples: list[Example], words: Words) -> SentenceTargets:
        layout = Layout(words)
        is_even = [random.random() < EVENLY_SPACED_SHARE for _ in words.lengths]
        spacing = np.where(
            np.repeat(is_even, words.lengths), EVENLY_SPACED, layout.spacing
        )
        starts = self._gold_starts(examples, words)
        starts[layout.is_first] = MISSING
        return SentenceTargets(torch.from_numpy(spacing), torch.from_numpy(starts))

    def _gold_starts(self, examples: list[Example], words: Words) -> Ints:
        references = Words([example.reference for example in examples], [SENT_START])
        marks = references.extra[:, 0]
        # Numbered sentences survive another tokenization, as marks on words don't.
        table = np.stack([(marks == 1).cumsum(), marks != 0], axis=1)
        numbers, is_marked = align_batch(examples, words, references, table).T
        before = np.roll(numbers, 1)
        is_known = (is_marked == 1) & (numbers != MISSING) & (before != MISSING)
        return np.where(is_known, numbers != before, MISSING)

    def _find_mistakes(self, examples: list[Example]) -> Flags:
        docs = [example.predicted for example in examples]
        result = self._predict(docs, probabilities=False)
        gold = self._gold_starts(examples, result.words)
        wrong = (gold != MISSING) & (gold != result.starts)
        return result.words.any_in_text(wrong & ~Layout(result.words).is_first)

    def _gold_bytes(self, reference: Doc) -> bytes:
        return reference.to_array([ORTH, SENT_START]).tobytes()
