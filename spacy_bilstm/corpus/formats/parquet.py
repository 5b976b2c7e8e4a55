"""Parquet files, with the names that Hugging Face stores for numbered labels."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...errors import InputError
from ..items import Sentence, Summary, Text
from ..text_file import File
from .fields import Record
from .records import read_records

BATCH_ROWS = 256


def read(file: File, summary: Summary) -> Iterator[Sentence | Text]:
    return read_records(_records(file), file, summary)


def _records(file: File) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    settings = file.settings
    try:
        with open(file.path, "rb") as stream:
            table = pyarrow.parquet.ParquetFile(stream)
            needs_names = settings.labelled and not settings.label_names
            names = _label_names(table.schema_arrow.metadata) if needs_names else {}
            batches = table.iter_batches(BATCH_ROWS, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                record = _as_json(row, whole_numbers=settings.labelled)
                for key in names.keys() & record.keys():
                    record[key] = _named(record[key], names[key])
                yield number, record
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{file.name} is not a readable Parquet file: {error}"
        ) from None


def _label_names(metadata: dict[bytes, bytes] | None) -> dict[str, list[str]]:
    names = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        for key, feature in features.items():
            inner = feature[0] if isinstance(feature, list) else feature
            if found := inner.get("feature", inner).get("names"):
                names[key] = found
    return names


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(part, names) for part in value]
    if type(value) is not int or value >= len(names):
        return value
    return names[value] if value >= 0 else None


def _as_json(value: Any, *, whole_numbers: bool) -> Any:
    """pandas turns whole numbers into floats where a column has a missing value."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return int(value) if whole_numbers and value.is_integer() else value
    if isinstance(value, dict):
        return {k: _as_json(x, whole_numbers=whole_numbers) for k, x in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(x, whole_numbers=whole_numbers) for x in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)
