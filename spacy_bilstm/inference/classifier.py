"""The parts of a classifier that are linear in the words."""

from functools import partial

import numpy as np
from spacy.strings import StringStore
from torch import Tensor

from ..arrays import Doubles, Floats, Hashes, Ints
from ..features.ngrams import (
    CharacterWeights,
    NgramModel,
    count_characters,
    mark_present,
    split_shared_column,
)
from ..features.words import Words
from ..nn.classifier import Classifier
from .cache import WordCache
from .kernels.bags import average_words, ngram_keys, sum_distinct
from .kernels.index import Index


class CompiledClassifier:
    def __init__(self, module: Classifier, ngrams: NgramModel | None) -> None:
        self._module = module
        self._word_logits: tuple[Index, Floats] | None = None
        self.ngrams = None if ngrams is None else CompiledNgrams(ngrams)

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


class CompiledNgrams:
    def __init__(self, ngrams: NgramModel) -> None:
        self.labels = ngrams["labels"]
        self._index = Index.of(ngrams["keys"])
        self._weights = ngrams["weights"].astype(np.float32)
        self._bias = ngrams["bias"]
        characters = ngrams["characters"]
        self._characters = characters and _CompiledCharacters(characters)

    def score(self, lowers: Hashes, lengths: Ints, strings: StringStore) -> Floats:
        """Logits (texts, its labels)."""
        found = self._index.find(ngram_keys(np.ascontiguousarray(lowers), lengths))
        logits = self._bias + sum_distinct(found, lengths, self._weights)
        if self._characters:
            logits += self._characters.score(lowers, lengths, strings)
        return split_shared_column(logits, len(self.labels))


class _CompiledCharacters:
    """Each distinct word adds its logits, and its share of the text's squared norm."""

    def __init__(self, characters: CharacterWeights) -> None:
        self._keys = characters["keys"]
        self._table = np.c_[characters["weights"], characters["rarities"] ** 2]
        self._cache = WordCache(self._table.shape[1])

    def score(self, lowers: Hashes, lengths: Ints, strings: StringStore) -> Floats:
        table, rows = self._cache.look_up(lowers, partial(self._fill, strings))
        sums: Floats = mark_present(rows, lengths, len(table)) @ table
        return sums[:, :-1] / np.sqrt(sums[:, -1:].clip(1))

    def _fill(self, strings: StringStore, words: list[int], out: Floats) -> None:
        out[:] = count_characters([strings[w] for w in words], self._keys) @ self._table
