"""Work out words' features from their spelling."""

import weakref
from typing import Any

import numpy as np
from spacy.strings import get_string_id, hash_string  # type: ignore[attr-defined]
from spacy.vectors import Vectors

from ..arrays import Floats, Ints
from ..errors import InputError
from ..features import lookups, spelling
from ..features.spelling import WordFeatures
from ..features.vectors import describe_vectors, look_up_vectors
from ..features.vocabulary import Vocabulary
from .kernels.compiler import kernel
from .kernels.index import Index


class Lexicon:
    """`word_index` numbers the table's lower-cased words, from 0 for row 1."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.word_index = Index.of(vocabulary.words)
        if (points := vocabulary.characters) is not None:
            size = int(points.max(initial=0)) + 2
            self._character_rows = np.full(size, spelling.UNKNOWN_CHARACTER, np.int32)
            self._character_rows[points] = (
                np.arange(len(points)) + spelling.FIRST_CHARACTER
            )
        if (tables := vocabulary.lookups) is not None:
            self._lookup_index = Index.of(tables["keys"].astype(np.uint64))
            # The last row is for words that are not listed.
            listed = np.stack([tables["clusters"], tables["traits"]], axis=1)
            self._lookups = np.pad(listed, [(0, 1), (0, 0)])
        self._checked_vectors: Any = lambda: None

    def describe(self, words: list[str], vectors: Vectors) -> WordFeatures:
        return WordFeatures.from_table(
            self.tabulate(words), self.find_vectors(words, vectors)
        )

    def tabulate(self, words: list[str]) -> Ints:
        """All the features but the vectors, (words, N_COLUMNS)."""
        table = np.zeros((len(words), spelling.N_COLUMNS), np.int64)
        lowered = list(map(str.lower, words))
        keys = np.array(list(map(get_string_id, lowered)), np.uint64)
        np.add(self.word_index.find(keys), 1, out=table[:, 0])
        if self.vocabulary.characters is not None:
            text = "".join(words).encode("utf-32-le", "surrogatepass")
            lengths = np.array(list(map(len, words)), np.int64)
            points = np.frombuffer(text, np.uint32)
            _fill_characters(points, lengths, self._character_rows, table)
        if self.vocabulary.lookups is not None:
            casings = [*words, *lowered, *map(str.title, words)]
            keys = (
                np.array(list(map(hash_string, casings)), np.uint64) & lookups.KEY_BITS
            )
            _fill_lookups(keys, self._lookup_index.find(keys), self._lookups, table)
        return table

    def find_vectors(self, words: list[str], vectors: Vectors) -> Floats | None:
        if self.vocabulary.vectors is None:
            return None
        self.check_vectors(vectors)
        return look_up_vectors(vectors, words) / self.vocabulary.vector_size

    def check_vectors(self, vectors: Vectors) -> None:
        expected = self.vocabulary.vectors
        if expected is None or self._checked_vectors() is vectors.data:
            return
        found = describe_vectors(vectors) if vectors.size else None
        if found != expected:
            raise InputError(
                f"This component was trained with other word vectors ({expected}) "
                f"than the pipeline has ({found or 'none'}). Give the pipeline the "
                "same vectors, with --paths.vectors, or train the component again."
            )
        self._checked_vectors = weakref.ref(vectors.data)


@kernel
def _fill_characters(points: Any, lengths: Ints, rows: Any, table: Ints) -> None:
    """`rows` has each code point's row, and ends with that of all higher ones."""
    start = 0
    for word, length in enumerate(lengths):
        n_kept = min(length, spelling.HEAD + spelling.TAIL)
        out = table[word, -spelling.N_POSITIONS :]
        out[0], out[n_kept + 1] = spelling.WORD_START, spelling.WORD_END
        for i in range(n_kept):
            point = points[start + (i if i < spelling.HEAD else length - n_kept + i)]
            out[i + 1] = rows[min(np.int64(point), len(rows) - 1)]
        table[word, 1] = n_kept + 2
        start += length


@kernel
def _fill_lookups(keys: Any, places: Ints, listed: Any, table: Ints) -> None:
    """The clusters as typed, in lower and in title case, then the three traits.

    `keys` and `places` have all the words in the first casing, then in the next.
    """
    n_words, n_casings = len(table), lookups.N_CASINGS
    for word in range(n_words):
        out = table[word, 2:]
        for casing in range(n_casings):
            cluster = listed[places[casing * n_words + word], 0]
            out[casing] = lookups.FIRST_CLUSTER_ROW + n_casings * cluster + casing
        traits = listed[places[n_words + word], 1]
        for i in range(len(lookups.TRAIT_ROWS)):
            trait = traits >> lookups.TRAIT_SHIFTS[i] & 15
            out[n_casings + i] = lookups.TRAIT_ROWS[i] + trait
        # How often a word is capitalized means something else when this one is.
        out[n_casings] += lookups.CAPITALIZED_ROW * (keys[word] != keys[n_words + word])
