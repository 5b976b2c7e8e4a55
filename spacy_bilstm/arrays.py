"""Names for the array types, and index arithmetic for ragged arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]


def starts_of(lengths: Ints) -> Ints:
    """Where each of several pieces starts when they are laid end to end."""
    return lengths.cumsum() - lengths


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `arange(start, start + length)` for each pair."""
    shifts = (starts - starts_of(lengths)).repeat(lengths)
    return shifts + np.arange(len(shifts))


def find(sorted_keys: NDArray[np.integer], keys: NDArray[np.integer]) -> Ints:
    """Each key's place in `sorted_keys`, or -1."""
    if not len(sorted_keys):
        return np.full(keys.shape, -1)
    places = sorted_keys.searchsorted(keys)
    return np.where(sorted_keys.take(places, mode="clip") == keys, places, -1)
