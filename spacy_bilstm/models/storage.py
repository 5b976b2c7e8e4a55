"""The saved form of one module: plain data and arrays, with a format version."""

import zlib
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray

from ..errors import InputError

FORMAT_NAME = "spacy_bilstm"
FORMAT_VERSION = 1

Tables = dict[str, Any]
Weights = dict[str, NDArray[Any]]


def pack(tables: Tables | None, weights: Weights) -> bytes:
    """`tables` is None for a module that has not been initialized."""
    compact = {name: _compact(array) for name, array in weights.items()}
    content = srsly.msgpack_dumps({"tables": tables, "weights": compact})
    header = {"format": FORMAT_NAME, "version": FORMAT_VERSION}
    data: bytes = srsly.msgpack_dumps(
        {**header, "checksum": zlib.crc32(content), "content": content}
    )
    return data


def unpack(data: bytes) -> tuple[Tables | None, Weights]:
    saved = srsly.msgpack_loads(data)
    if not isinstance(saved, dict) or saved.get("format") != FORMAT_NAME:
        raise InputError("it is not a spacy-bilstm model.")
    if saved["version"] > FORMAT_VERSION:
        raise InputError(
            f"it has the newer format {saved['version']}, and this release reads "
            f"up to format {FORMAT_VERSION}. Upgrade spacy-bilstm."
        )
    if zlib.crc32(saved["content"]) != saved["checksum"]:
        raise InputError("it is damaged (wrong checksum). Copy or save it again.")
    content = srsly.msgpack_loads(saved["content"])
    weights = {k: v.astype(np.float32) for k, v in content["weights"].items()}
    return content["tables"], weights


def _compact(array: NDArray[Any]) -> NDArray[Any]:
    """Use float16 where that loses nothing."""
    with np.errstate(over="ignore"):
        if not np.array_equal(array.flat[:8].astype(np.float16), array.flat[:8]):
            return array
        half = array.astype(np.float16)
    return half if np.array_equal(half, array) else array
