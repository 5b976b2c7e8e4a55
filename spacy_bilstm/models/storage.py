"""The saved form of one module: plain data and arrays, with a format version."""

import zlib
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray

from ..errors import InputError

FORMAT_NAME = "spacy_bilstm"
FORMAT_VERSION = 2

# Plain data and arrays. Each kind of module reads them into a dataclass of its own.
SavedTables = dict[str, Any]
Weights = dict[str, NDArray[Any]]


def pack(tables: SavedTables | None, weights: Weights) -> bytes:
    """`tables` is None for a module that has not been initialized."""
    compact = {name: _compact(array) for name, array in weights.items()}
    content = srsly.msgpack_dumps({"tables": tables, "weights": compact})
    header = {"format": FORMAT_NAME, "version": FORMAT_VERSION}
    data: bytes = srsly.msgpack_dumps(
        {**header, "checksum": zlib.crc32(content), "content": content}
    )
    return data


def unpack(data: bytes) -> tuple[SavedTables | None, Weights]:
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
    weights = {k: _expand(v) for k, v in content["weights"].items()}
    return content["tables"], weights


def round_to_bytes(table: NDArray[Any]) -> NDArray[Any]:
    """The nearest table that is saved in a byte a value, with a scale for each row."""
    levels, scales = _quantize(table)
    return _expand([levels, scales])


def _compact(array: NDArray[Any]) -> Any:
    """Use int8 or float16 where that loses nothing."""
    with np.errstate(all="ignore"):
        for shrink in [_quantize] * (array.ndim == 2) + [_halve]:
            # A few rows mostly settle the matter.
            parts = (array[:4], array)
            if all(np.array_equal(_expand(shrink(part)), part) for part in parts):
                return shrink(array)
    return array


def _halve(array: NDArray[Any]) -> Any:
    return array.astype(np.float16)


def _quantize(table: NDArray[Any]) -> Any:
    scales = (np.abs(table).max(1, keepdims=True) / 127).astype(np.float16)
    levels = np.rint(table / np.where(scales, scales, 1)).clip(-127, 127)
    return [levels.astype(np.int8), scales]


def _expand(saved: Any) -> NDArray[Any]:
    if isinstance(saved, np.ndarray):
        return saved.astype(np.float32)
    levels, scales = saved
    table: NDArray[Any] = levels * scales.astype(np.float32)
    return table
