"""A pipeline's static vectors: looking words up, and telling tables apart."""

import zlib
from typing import Any

import numpy as np
from spacy.strings import get_string_id
from spacy.vectors import Vectors
from thinc.api import to_numpy

from ..arrays import Floats


def look_up_vectors(vectors: Vectors, words: list[str]) -> Floats:
    """Each word's vector, else that of its lower case, else zeros."""
    if vectors.mode == "floret":
        return to_numpy(vectors.get_batch(words))
    get = vectors.key2row.get
    rows = np.array([get(get_string_id(word), -1) for word in words])
    for place in np.flatnonzero(rows < 0).tolist():
        rows[place] = get(get_string_id(words[place].lower()), -1)
    found: Floats = to_numpy(vectors.data[rows]).astype(np.float32, copy=False)
    found[rows < 0] = 0
    return found


def describe_vectors(vectors: Vectors) -> dict[str, Any]:
    """What a model remembers of the table that it was trained with."""
    data = np.ascontiguousarray(to_numpy(vectors.data), "<f4")
    keys = np.fromiter(vectors.key2row.keys(), np.uint64)
    rows = np.fromiter(vectors.key2row.values(), np.uint64)
    pairing = int((keys * (rows + np.uint64(1))).sum())
    return {
        "rows": data.shape[0],
        "width": data.shape[1],
        "checksum": f"{zlib.crc32(data.data):08x}-{pairing:016x}",
    }


def typical_size(vectors: Vectors) -> float:
    """The root mean square of the values, which differs widely between tables."""
    sample = to_numpy(vectors.data[:10_000])
    used = sample[sample.any(axis=1)]
    return float(np.sqrt(np.square(used).mean())) if len(used) else 1.0
