"""A hash table that numbers 64-bit keys. A dict would cost more than a CBOW model."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..arrays import Hashes, Ints
from .compiler import kernel

MULTIPLIER = uint64(0x9E3779B97F4A7C15)


class Index:
    """Numbers up to `capacity` keys, other than 0, in the order they are added."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._keys = np.zeros(2 ** (2 * capacity).bit_length(), uint64)
        self._numbers = np.full(len(self._keys), -1, np.int32)

    def add(self, keys: Hashes) -> tuple[Ints, Hashes]:
        """Each key's number, and the keys that were new."""
        assert self.size + len(keys) <= self.capacity
        numbers, new = _add(keys.copy(), self._keys, self._numbers, self.size)
        self.size += len(new)
        return numbers, new

    def find(self, keys: Hashes) -> Ints:
        """Each key's number, or -1."""
        return _find(keys, self._keys, self._numbers)


@kernel
def _slot(table: Hashes, key: uint64) -> int:
    """Where a key is, or belongs. 0 marks a free slot."""
    slot = np.int64(key * MULTIPLIER >> uint64(32)) & (len(table) - 1)
    while table[slot] != key and table[slot] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel
def _add(
    keys: Hashes, table: Hashes, numbers: NDArray[np.int32], size: int
) -> tuple[Ints, Hashes]:
    """The new keys are moved to the front of `keys`."""
    found = np.zeros(len(keys), np.int64)
    n_new = 0
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        if numbers[slot] < 0:
            table[slot] = keys[n_new] = keys[i]
            numbers[slot] = size + n_new
            n_new += 1
        found[i] = numbers[slot]
    return found, keys[:n_new]


@kernel
def _find(keys: Hashes, table: Hashes, numbers: NDArray[np.int32]) -> Ints:
    found = np.zeros(len(keys), np.int64)
    for i in range(len(keys)):
        found[i] = numbers[_slot(table, keys[i])]
    return found
