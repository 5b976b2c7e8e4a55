"""What the encoder knows of a word from its spelling alone."""

import weakref
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from spacy.strings import get_string_id
from spacy.vectors import Vectors

from ..arrays import Floats, Ints
from ..errors import InputError
from .lookups import N_LOOKUPS, count_rows, look_up
from .vectors import describe_vectors, look_up_vectors
from .vocabulary import Vocabulary

# A long word keeps both its ends.
HEAD, TAIL = 6, 10
PADDING, UNKNOWN_CHARACTER, WORD_START, WORD_END, FIRST_CHARACTER = range(5)
N_POSITIONS = HEAD + TAIL + 2
# A word's row, its number of characters, its lookups and its characters.
N_COLUMNS = 2 + N_LOOKUPS + N_POSITIONS


@dataclass
class WordFeatures:
    """Features of distinct words. Those that the model has no use for are 0."""

    words: Ints  # (words,), 0 if unknown
    n_characters: Ints  # (words,)
    lookups: Ints  # (words, N_LOOKUPS)
    characters: Ints  # (words, N_POSITIONS), padded on the right
    vectors: Floats | None = None  # (words, vector width)

    @classmethod
    def from_table(cls, table: NDArray[Any], vectors: Floats | None) -> Self:
        lookups, characters = table[:, 2:-N_POSITIONS], table[:, -N_POSITIONS:]
        return cls(table[:, 0], table[:, 1], lookups, characters, vectors)


class _CharacterRows(dict[int, int]):
    def __missing__(self, point: int) -> int:
        return UNKNOWN_CHARACTER


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._word_rows = dict(zip(vocabulary.words.tolist(), count(1)))
        points = [] if vocabulary.characters is None else vocabulary.characters.tolist()
        self._character_rows = _CharacterRows(zip(points, count(FIRST_CHARACTER)))
        self._checked_vectors: Any = lambda: None

    def describe(self, words: list[str], vectors: Vectors) -> WordFeatures:
        return WordFeatures.from_table(
            self.tabulate(words), self.find_vectors(words, vectors)
        )

    def tabulate(self, words: list[str]) -> Ints:
        """All the features but the vectors, (words, N_COLUMNS)."""
        table = np.zeros((len(words), N_COLUMNS), np.int64)
        features = WordFeatures.from_table(table, None)
        keys = map(get_string_id, map(str.lower, words))
        features.words[:] = list(map(self._word_rows.get, keys, repeat(0)))
        if self.vocabulary.characters is not None:
            features.characters[:], features.n_characters[:] = self._characters(words)
        if self.vocabulary.lookups is not None:
            features.lookups[:] = look_up(self.vocabulary.lookups, words)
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

    def _characters(self, words: list[str]) -> tuple[NDArray[np.uint32], list[int]]:
        cut = [w if len(w) <= HEAD + TAIL else w[:HEAD] + w[-TAIL:] for w in words]
        # Each character becomes the one whose code point is its row.
        table, start, end = self._character_rows, chr(WORD_START), chr(WORD_END)
        marked = [start + word.translate(table) + end for word in cut]
        rows = np.array(marked, f"U{N_POSITIONS}").view(np.uint32)
        return rows.reshape(-1, N_POSITIONS), list(map(len, marked))


def table_sizes(vocabulary: Vocabulary) -> dict[str, int]:
    """The sizes of the network's tables; 0 for a feature that is not there."""
    sizes = {"n_characters": 0, "n_lookups": 0, "vector_width": 0}
    if vocabulary.characters is not None:
        sizes["n_characters"] = len(vocabulary.characters) + FIRST_CHARACTER
    if vocabulary.lookups is not None:
        sizes["n_lookups"] = count_rows(vocabulary.lookups)
    if vocabulary.vectors is not None:
        sizes["vector_width"] = vocabulary.vectors["width"]
    return sizes
