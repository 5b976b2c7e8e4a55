"""What the encoder knows of a word from its spelling alone."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from ..arrays import Floats, Ints
from .lookups import N_LOOKUPS, count_rows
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
