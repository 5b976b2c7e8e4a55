"""A hash table that numbers 64-bit keys. A dict would cost more than a CBOW model."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ...arrays import Hashes, Ints
from .compiler import kernel

MULTIPLIER = uint64(0x9E3779B97F4A7C15)
FREE = -1

Slots = NDArray[np.int32]


class Index:
    """Numbers up to `capacity` keys in the order they are added.

    A slot holds only a number, and the keys lie in the order of their numbers. So
    common keys, which come early, share their place in the processor's cache.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._slots = np.full(2 ** (3 * capacity).bit_length(), FREE, np.int32)
        # A free slot reads the last key, which is spare.
        self._keys = np.zeros(capacity + 1, uint64)

    @classmethod
    def of(cls, keys: Hashes) -> "Index":
        index = cls(len(keys))
        index.add(keys)
        return index

    def add(self, keys: Hashes) -> tuple[Ints, Hashes]:
        """Each key's number, and the keys that were new."""
        assert self.size + len(keys) <= self.capacity
        keys, start = np.ascontiguousarray(keys), self.size
        numbers, self.size = _add(keys, self._slots, self._keys, start)
        return numbers, self._keys[start : self.size]

    def find(self, keys: Hashes) -> Ints:
        """Each key's number, or -1."""
        return _find(keys, self._slots, self._keys)


@kernel
def _first_slot(key: uint64, slots: Slots) -> int:
    return int(np.int64(key * MULTIPLIER >> uint64(32)) & (len(slots) - 1))


@kernel
def _slot(key: uint64, slots: Slots, known: Hashes) -> int:
    """Where a key is, or belongs."""
    slot = _first_slot(key, slots)
    while slots[slot] != FREE and known[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _find(keys: Hashes, slots: Slots, known: Hashes) -> Ints:
    found = np.empty(len(keys), np.int64)
    collided, n_collided = np.empty(len(keys), np.int32), 0
    # With no branch to mispredict, the processor fetches for many keys at once.
    for i in range(len(keys)):
        found[i] = slots[_first_slot(keys[i], slots)]
    for i in range(len(keys)):
        collided[n_collided] = i
        n_collided += (found[i] != FREE) & (known[found[i]] != keys[i])
    for i in collided[:n_collided]:
        found[i] = slots[_slot(keys[i], slots, known)]
    return found


@kernel
def _add(keys: Hashes, slots: Slots, known: Hashes, size: int) -> tuple[Ints, int]:
    found = _find(keys, slots, known)
    for i in range(len(keys)):
        if found[i] == FREE:
            slot = _slot(keys[i], slots, known)
            if slots[slot] == FREE:
                slots[slot], known[size] = size, keys[i]
                size += 1
            found[i] = slots[slot]
    return found, size
