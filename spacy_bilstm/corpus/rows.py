"""CSV, TSV and xlsx files as numbered rows of strings."""

import csv
import datetime
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import MAX_TEXT, bad_line, read_lines
from .names import is_header

Row = tuple[int, list[str]]

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 200
MAX_XLSX_BYTES = 2**30
MAX_COLUMNS = 2000


def read_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    """Each row, with the line on which it starts."""
    if path.suffix.lower() == ".xlsx":
        return _read_xlsx(path)
    # The module's own limit, 131,072, is below the length of real texts.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    sample = list(islice(read_lines(path, encoding), SAMPLE_ROWS))
    separator = _choose_separator(
        sample, "\t" if path.suffix.lower() == ".tsv" else ","
    )
    if separator == "\t" and not quotes_are_markup(path, encoding):
        lines = enumerate(read_lines(path, encoding), 1)
        return ((number, line.rstrip("\n").split("\t")) for number, line in lines)
    return _read_csv(read_lines(path, encoding), separator, path)


def _read_csv(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise bad_line(
            path,
            start,
            f"{error}. Expected a cell that opens with a quote to close with one, "
            f'to double the quotes in it (""), and to be at most {MAX_TEXT:,} long.',
        ) from None


def _choose_separator(sample: list[str], usual: str) -> str:
    if sample and (declared := re.match(r'"?sep=(.)', sample[0])):
        return declared[1]

    def fit(separator: str) -> tuple[bool, float, bool]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(filter(any, csv.reader(sample, delimiter=separator)))
        width, count = max(
            Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0)
        )
        named = any(len(row) > 1 and is_header(row) for row in rows[:20])
        return named, count / len(rows) if width > 1 else 0, separator == usual

    best = max(SEPARATORS, key=fit)
    # Under a header of one name, a stray separator is part of a text.
    alone = any(is_header([line]) for line in sample[:5])
    return usual if alone and not fit(best)[0] else best


def quotes_are_markup(path: Path, encoding: str | None) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV; scripts write quotes as they come."""
    try:
        rows = csv.reader(read_lines(path, encoding), delimiter="\t", strict=True)
        return not any("\t" in c and "\n" in c for cells in rows for c in cells)
    except csv.Error:
        return False


def _read_xlsx(path: Path) -> Iterator[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_XLSX_BYTES:
            raise InputError(
                f"{path} unpacks to {size:,} bytes, over the limit of "
                f"{MAX_XLSX_BYTES:,}. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        try:
            yield from _sheet_rows(_choose_sheet(book.worksheets, path), path)
        finally:
            book.close()
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for this.
        raise InputError(f"{path} is not a readable xlsx file: {error}") from None


def _choose_sheet(sheets: list[Any], path: Path) -> Any:
    samples = {s: [row for _, row in islice(_sheet_rows(s, path), 50)] for s in sheets}
    filled = [
        s for s in sheets if s.sheet_state == "visible" and any(map(any, samples[s]))
    ]
    named = [sheet for sheet in filled if any(map(is_header, samples[sheet]))]
    candidates = named or filled or sheets[:1]
    if len(candidates) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in candidates)
        raise InputError(
            f"{path} has data on several sheets ({titles}). Save each as its own file."
        )
    return candidates[0]


def _sheet_rows(sheet: Any, path: Path) -> Iterator[Row]:
    # The size that a sheet declares is often wrong, and would cut rows off.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if len(row) > MAX_COLUMNS:
            raise bad_line(path, number, f"over the limit of {MAX_COLUMNS:,} columns.")
        yield number, [_as_typed(cell) for cell in row]


def _as_typed(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        digits = cell.number_format if set(cell.number_format) == {"0"} else ""
        return str(int(value)).zfill(len(digits))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")
