"""A sheet of an Excel workbook as rows of strings."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...errors import InputError
from ..items import Row, Summary, option
from ..names import (
    TEXT_NAMES,
    WORD_NAMES,
    given_columns,
    is_header,
    is_number,
    numbered,
    plain,
)
from ..text_file import File

SUFFIXES = (".xlsx", ".xlsm")
MAX_BYTES = 2**30
MAX_COLUMNS = 2000
SAMPLE_ROWS = 50
# A legend or a page of notes has columns with some of the usual names too.
DATA_NAMES = WORD_NAMES.union(*TEXT_NAMES) - {"description", "title", "comment"}


def read_rows(file: File, summary: Summary) -> Iterator[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(file.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_BYTES:
            raise InputError(
                f"{file.name} unpacks to {size:,} bytes, over the limit of "
                f"{MAX_BYTES:,}. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file.path, read_only=True, data_only=True)
        try:
            yield from _sheet_rows(_choose_sheet(book.worksheets, file, summary), file)
        finally:
            book.close()
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for this.
        raise InputError(f"{file.name} is not a readable xlsx file: {error}") from None


def _choose_sheet(sheets: list[Any], file: File, summary: Summary) -> Any:
    samples = {}
    for sheet in sheets:
        rows = (cells for _, cells in _sheet_rows(sheet, file) if any(cells))
        if sample := list(islice(rows, SAMPLE_ROWS)):
            samples[sheet] = sample
    titles, wanted = [sheet.title for sheet in sheets], file.settings.sheet
    if wanted is None:
        visible = {k: v for k, v in samples.items() if k.sheet_state == "visible"}
        found = _data_sheets(visible or samples, file) or sheets[:1]
        problem = "has data on several sheets"
    else:
        places = [titles.index(wanted)] if wanted in titles else []
        found = [sheets[i] for i in places or given_columns(titles, wanted)]
        problem = f"has no sheet {wanted!r}"
    if len(found) != 1:
        raise InputError(
            f"{file.name} {problem}. Choose one with {option('sheet')}. "
            f"Sheets: {numbered(titles)}."
        )
    for sheet in samples:
        if sheet is not found[0]:
            summary.leave_out("another sheet", f"{sheet.title!r} in {file.name}")
    file.details.append(f"sheet {found[0].title!r}")
    return found[0]


def _data_sheets(samples: dict[Any, list[list[str]]], file: File) -> list[Any]:
    """The sheets that may hold the data."""
    wanted = file.settings.text_column
    by_name = wanted is not None and not is_number(wanted)
    names = {plain(wanted)} if wanted and by_name else DATA_NAMES
    named = [s for s, rows in samples.items() if any(map(is_header, rows[:20]))]
    clear = [
        sheet
        for sheet, rows in samples.items()
        if any(plain(cell) in names for cells in rows[:20] for cell in cells)
    ]
    found = clear or named or list(samples)
    if len(found) != 1 or (clear and by_name):
        return found
    n_rows = len(samples[found[0]])
    # A sheet without usual names may still be the data: if it is longer, or a table.
    return found + [
        sheet
        for sheet, rows in samples.items()
        if sheet not in named and sheet not in found
        if len(rows) > n_rows or (not clear and len(rows) > 1)
    ]


def _sheet_rows(sheet: Any, file: File) -> Iterator[Row]:
    # The size that a sheet declares is often wrong, and would cut rows off.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if len(row) > MAX_COLUMNS:
            raise file.error(number, f"over the limit of {MAX_COLUMNS:,} columns.")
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
