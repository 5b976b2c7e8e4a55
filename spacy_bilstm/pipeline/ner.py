"""The component that sets `doc.ents`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import ENT_TYPE
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..arrays import Ints, ranges, starts_of
from ..features import biluo
from ..features.words import MISSING, Words, align_batch
from ..models.labeller import ENTITY_ATTRIBUTES, Labelling, LabelTables
from ..run import TrainingData
from .base import GetExamples
from .labeller import LabellerComponent

# The values of Token.ent_iob.
UNSET, INSIDE, OUTSIDE, BEGIN = range(4)


class BiLSTMEntityRecognizer(LabellerComponent):
    first_field = "ents"

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        base: str | None = None,
    ) -> None:
        self._start(get_examples, nlp, base, given=labels or self._added)

    def set_annotations(self, docs: Sequence[Doc], scores: Labelling | None) -> None:
        if scores is None:
            return
        words = scores.words
        values = words.extra.copy()
        values[values[:, 0] == UNSET, 0] = OUTSIDE
        if scores.labels.any():
            self._mark_entities(scores, values)
        words.write(docs, ENTITY_ATTRIBUTES, values)
        if self.store_scores and scores.probabilities is not None:
            self._register_scores()
            # An entity that was already set is not ours to be sure of.
            is_ours = words.extra[:, 0] % 2 == 0
            tokens = np.where(is_ours, words.to_tokens(scores.confidences, 1), np.nan)
            for doc, confidences in zip(docs, words.split_tokens(tokens), strict=True):
                for entity in doc.ents:
                    if (least := confidences[entity.start : entity.end].min()) >= 0:
                        entity._.confidence = float(least)

    def _mark_entities(self, scores: Labelling, values: Any) -> None:
        firsts, lasts, types = biluo.decode(scores.labels[:, 0])
        self._intern(scores.words, types)
        # An entity takes in the whitespace between its words, unless that is taken.
        [positions] = scores.words.is_word.nonzero()
        firsts, lasts = positions[firsts], positions[lasts]
        n_taken = np.cumsum(values[:, 0] != OUTSIDE)
        free = n_taken[firsts] == n_taken[lasts]
        firsts, lengths, types = firsts[free], (lasts - firsts + 1)[free], types[free]
        covered = ranges(firsts, lengths)
        values[covered, 0], values[firsts, 0] = INSIDE, BEGIN
        values[covered, 1] = self._hashes[types].repeat(lengths)

    def _tables_for(
        self, data: TrainingData, old: LabelTables | None, **settings: Any
    ) -> LabelTables:
        found = data.labels(ENT_TYPE).union(settings.get("given", ()))
        tables = self._merge_labels(old, {"ents": found})
        if not tables.labels:
            raise self._no_labels_error("entities")
        return tables

    def _gold_labels(self, examples: list[Example], words: Words) -> Ints:
        references = Words([eg.reference for eg in examples], ENTITY_ATTRIBUTES)
        states, hashes = references.extra.T
        begins = (states == BEGIN) | (hashes != np.roll(hashes, 1))
        begins[starts_of(references.n_tokens)[references.n_tokens > 0]] = True
        entities = np.where(hashes != 0, begins.cumsum(), 0)
        entities[states == UNSET] = MISSING
        table = np.stack([entities, self._number_labels("ents", hashes, references)], 1)
        return biluo.encode(*align_batch(examples, words, references, table).T)[:, None]

    def _register_scores(self) -> None:
        if not Span.has_extension("confidence"):
            Span.set_extension("confidence", default=None)
