"""The component that sets `doc.ents`."""

from collections.abc import Sequence

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..arrays import Ints, ranges, starts_of
from ..features import biluo
from ..features.words import MISSING, Words, align, read_attributes
from ..models.head import Lesson
from ..models.labeller import Labelling, predict_entities
from .base import GetExamples, HeadComponent

ATTRIBUTES = [ENT_IOB, ENT_TYPE]
# The values of Token.ent_iob.
UNSET, INSIDE, OUTSIDE, BEGIN = range(4)


class BiLSTMEntityRecognizer(HeadComponent):
    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        examples = self._read_examples(get_examples, nlp)
        hashes = read_attributes([eg.reference for eg in examples], [ENT_TYPE])
        found = {self.vocab.strings[key] for key in np.unique(hashes) if key}
        found.update(labels or self._added)
        if not found:
            raise self._no_labels_error("entities")
        self._build(examples, {"labels": sorted(found)})

    def set_annotations(self, docs: Sequence[Doc], scores: Labelling | None) -> None:
        if scores is None:
            return
        values = read_attributes(docs, ATTRIBUTES)
        values[values[:, 0] == UNSET, 0] = OUTSIDE
        firsts, lasts, types = biluo.decode(scores.labels[:, 0])
        # An entity takes in the whitespace between its words, unless that is taken.
        positions = np.flatnonzero(scores.words.is_word)
        firsts, lasts = positions[firsts], positions[lasts]
        n_taken = np.cumsum(values[:, 0] != OUTSIDE)
        free = n_taken[firsts] == n_taken[lasts]
        firsts, lengths, types = firsts[free], (lasts - firsts + 1)[free], types[free]
        covered = ranges(firsts, lengths)
        values[covered, 0], values[firsts, 0] = INSIDE, BEGIN
        values[covered, 1] = self._hashes[types].repeat(lengths)
        for doc, rows in zip(docs, scores.words.split_tokens(values), strict=True):
            doc.from_array(ATTRIBUTES, rows)

    def predict_probabilities(self, docs: list[Doc]) -> Labelling:
        return predict_entities(self.model, docs, probabilities=True)

    def _lesson(self, examples: list[Example], words: Words) -> Lesson:
        references = Words([example.reference for example in examples])
        states, hashes = read_attributes(references.docs, ATTRIBUTES).T
        begins = (states == BEGIN) | (hashes != np.roll(hashes, 1))
        begins[starts_of(references.n_tokens)[references.n_tokens > 0]] = True
        entities = np.where(hashes != 0, begins.cumsum(), 0)
        entities[states == UNSET] = MISSING
        table: Ints = np.stack([entities, self._number_labels(hashes, self.labels)], 1)
        parts = map(align, examples, references.split_tokens(table))
        gold = biluo.encode(*np.concatenate(list(parts))[words.is_word].T)
        return Lesson(words, words.lengths[words.lengths > 0], gold[None])

    def _loaded(self) -> "BiLSTMEntityRecognizer":
        keys = [self.vocab.strings.add(label, False) for label in self.labels]
        self._hashes = np.array(keys, np.uint64)
        return self
