"""The parts of a classifier that are linear in the words."""

from typing import Any

import numpy as np
from torch import Tensor

from ..arrays import Doubles, Floats
from ..features.words import Words
from ..nn.classifier import Classifier
from .kernels.bags import average_words, ngram_keys, sum_distinct
from .kernels.index import Index


class CompiledClassifier:
    def __init__(self, module: Classifier, ngrams: dict[str, Any] | None) -> None:
        self._module = module
        self._word_logits: tuple[Index, Floats] | None = None
        if ngrams is not None:
            self._index = Index.of(ngrams["keys"])
            self._weights = ngrams["weights"].astype(np.float32)
            self._bias = ngrams["bias"]

    def score_bags(self, words: Words, table: Tensor, index: Index) -> Doubles:
        """CBOW's logits (texts, labels), from a table of each word's own.

        `index` finds the words of `table`, and is a new one when that has changed.
        """
        kept = self._word_logits
        if kept is None or kept[0] is not index:
            logits = self._module.output(table).numpy(force=True)
            kept = self._word_logits = index, logits
        found = index.find(np.ascontiguousarray(words.lowers))
        return average_words(kept[1], found, words.lengths)

    def score_ngrams(self, words: Words) -> Floats:
        """Logits (texts, labels)."""
        keys = ngram_keys(np.ascontiguousarray(words.lowers), words.lengths)
        found = self._index.find(keys)
        logits: Floats = self._bias + sum_distinct(found, words.lengths, self._weights)
        # Two exclusive classes share one regression.
        is_shared = logits.shape[1] < self._module.output.out_features
        return np.hstack([logits, -logits]) / np.float32(2) if is_shared else logits
