"""A bounded store for what depends on a word's spelling alone."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..arrays import Hashes, Ints
from .kernels.index import Index

CACHE_BYTES = 96 * 2**20
CACHE_WORDS = 2**18
_EMPTY = Index(0)


class WordCache:
    """A row of `width` values for each word. When it is full, it starts afresh."""

    def __init__(self, width: int, dtype: DTypeLike = np.float32) -> None:
        self._table: NDArray[Any] = np.empty((0, width), dtype)
        self._capacity = min(CACHE_BYTES // (self._table.itemsize * width), CACHE_WORDS)
        self._index = _EMPTY
        self._lock = threading.Lock()

    def look_up(
        self, keys: Hashes, fill: Callable[[list[int], NDArray[Any]], Any]
    ) -> tuple[NDArray[Any], Ints]:
        """A table, and each key's row. `fill(keys, out)` works out the new rows."""
        with self._lock:
            index = self._index
            if index.size + len(keys) > index.capacity:
                # Start a new table: other threads may still be reading the full one.
                index = Index(max(self._capacity, len(keys)))
                shape = (index.capacity, self._table.shape[1])
                self._table = np.empty_like(self._table, shape=shape)
            # If this is interrupted, the index has rows that were never filled.
            self._index = _EMPTY
            rows, new = index.add(keys)
            if len(new):
                fill(new.tolist(), self._table[index.size - len(new) : index.size])
            self._index = index
            return self._table, rows
