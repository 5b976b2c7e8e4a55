"""Read the gold `cats` of examples into the arrays that a classifier learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from spacy.training import Example
from spacy.util import minibatch

from ..arrays import Flags, Floats, Hashes, Ints
from ..errors import InputError, check_choice, check_range
from ..features.words import Words
from ..models.ngrams.texts import LabelledTexts
from ..run import GOLD_SHARE, MAX_GOLD_COPIES, Taught

# The n-gram model is solved in memory, on at most so many of a teacher's words.
MAX_TAUGHT_WORDS = 4_000_000
TAUGHT_BATCH = 2000

ClassWeights = dict[str, float] | str | None


@dataclass(frozen=True)
class CatsReader:
    """It has the name and the settings of a classifier."""

    name: str
    labels: Sequence[str]
    exclusive: bool
    class_weights: ClassWeights

    def read_gold(self, examples: list[Example]) -> Floats:
        """(texts, labels), NaN where a label is missing."""
        rows = [[*map(example.reference.cats.get, self.labels)] for example in examples]
        gold = np.array(rows, np.float32).reshape(len(examples), len(self.labels))
        for row, column in np.argwhere((gold < 0) | (gold > 1))[:1]:
            check_range(f"cats[{self.labels[column]}]", rows[row][column], 0, 1)
        if not self.exclusive:
            return gold
        totals = np.nansum(gold, axis=1, keepdims=True)
        for row in np.flatnonzero(totals > 1.001)[:1]:
            reference = examples[row].reference
            true = [label for label, value in reference.cats.items() if value]
            raise InputError(
                f"'{self.name}' needs exclusive classes, but {reference.text[:50]!r} "
                f"has several true labels: {true}. "
                "Use bilstm_textcat_multilabel (textcat_multilabel.cfg)."
            )
        return np.where(totals > 0, np.nan_to_num(gold), np.nan)

    def read_texts(
        self,
        examples: list[Example],
        corrected: Flags | None = None,
        taught: Taught | None = None,
    ) -> LabelledTexts:
        """Those that have labels. `corrected` has a flag for each of the examples."""
        parts: list[tuple[Hashes, Ints, Floats]] = []
        if corrected is None:
            corrected = np.zeros(len(examples), bool)
        for batch in chain([examples], _sample(taught) if taught else []):
            gold = self.read_gold(batch)
            words = Words([example.predicted for example in batch])
            has_label = ~np.isnan(gold).all(1)
            if not parts:
                strings, corrected = words.strings, corrected[has_label]
            lowers = words.lowers[has_label.repeat(words.lengths)]
            parts.append((lowers, words.lengths[has_label], gold[has_label]))
        lowers, lengths, gold = map(np.concatenate, zip(*parts, strict=True))
        n_gold, n_taught = len(corrected), len(gold) - len(corrected)
        importance = np.ones(len(gold), np.float32)
        importance[:n_gold] = np.clip(
            GOLD_SHARE * n_taught / max(n_gold, 1), 1, MAX_GOLD_COPIES
        )
        return LabelledTexts(
            lowers=lowers,
            lengths=lengths,
            strings=strings,
            gold=gold,
            importance=importance,
            corrected=np.pad(corrected, (0, n_taught)),
            class_weights=self._weigh_classes(gold),
            exclusive=self.exclusive,
        )

    def _weigh_classes(self, gold: Floats) -> Floats:
        labels = self.labels
        if isinstance(self.class_weights, dict):
            for label in self.class_weights:
                check_choice("class_weights", label, *labels)
            return np.array([self.class_weights.get(k, 1) for k in labels], np.float32)
        if self.class_weights is None:
            return np.ones(len(labels), np.float32)
        true, false = (np.nansum(g, axis=0).clip(1) for g in (gold, 1 - gold))
        balanced: Floats = (true.mean() if self.exclusive else false) / true
        return np.sqrt(balanced) if self.class_weights == "sqrt" else balanced


def _sample(taught: Taught) -> Iterator[list[Example]]:
    """Batches of a fixed random sample of the texts."""
    order = np.random.default_rng(0).permutation(len(taught))
    chosen = order[np.take(taught.lengths, order).cumsum() <= MAX_TAUGHT_WORDS]
    if taught.cat_labels:
        yield from map(taught.read, minibatch(sorted(chosen.tolist()), TAUGHT_BATCH))
