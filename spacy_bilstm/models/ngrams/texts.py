"""The texts that an n-gram model learns from, and their features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.strings import StringStore

from ...arrays import Flags, Floats, Hashes, Ints
from ...features.ngrams import mark_present

# The rarest n-grams are left out of a table that would be larger.
MAX_WEIGHTS = 4_000_000
# A correction counts as up to so many more texts. Many mistakes are partly noise, so
# together they add at most this share of the texts, or that many again.
CORRECTION_WEIGHT, CORRECTION_SHARE = 20, 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledTexts:
    """Texts as flat arrays, since a teacher's may be too many to hold as Docs.

    lowers, lengths, strings: as in Words
    gold: (texts, labels), probabilities, and NaN where a label is missing
    importance: (texts,), more than 1 for gold texts beside a teacher's
    corrected: (texts,), flags those that an earlier model got wrong
    class_weights: (labels,), what a true label's mistakes count for
    """

    lowers: Hashes
    lengths: Ints
    strings: StringStore
    gold: Floats
    importance: Floats
    corrected: Flags
    class_weights: Floats
    exclusive: bool

    @property
    def labels(self) -> list[int]:
        """The numbers of the labels that some text has."""
        return np.flatnonzero((self.gold > 0).any(0)).tolist()

    @property
    def text_weights(self) -> Floats:
        """What each text counts for, with its class's weight if classes exclude."""
        budget = max(CORRECTION_SHARE * len(self.gold), CORRECTION_WEIGHT)
        extra = min(budget / max(self.corrected.sum(), 1), CORRECTION_WEIGHT)
        weights = (self.importance + extra * self.corrected).astype(np.float32)
        if self.exclusive:
            weights *= self.gold @ self.class_weights
        return weights

    def find_ngrams(self) -> tuple[Hashes, Any]:
        """The keys of the words and pairs, commonest first, and each text's."""
        from ...inference.kernels.bags import ngram_keys

        every_key = ngram_keys(self.lowers, self.lengths)
        keys, columns = np.unique(every_key, return_inverse=True)
        present = mark_present(columns, 2 * self.lengths + 1, len(keys))
        order = np.argsort(-present.getnnz(axis=0), kind="stable")
        return keys[order], present[:, order]

    def spell_out(self, words: Hashes) -> list[str]:
        return [self.strings[word] for word in words.tolist()]
