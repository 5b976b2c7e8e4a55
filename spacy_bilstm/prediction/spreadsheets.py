"""Write predictions as CSV or xlsx, with every text as text."""

import csv
import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, NamedTuple

from ..errors import InputError
from .records import Columns, Predictions, own_columns, predicted_names
from .writers import as_string, write_text

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
# What XML can't hold, and text that Excel would take for the escape of a character.
NEEDS_ESCAPE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
)
# Excel's limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL, MAX_EXACT = 1_048_576, 16_384, 32_767, 10**15


class Sheet(NamedTuple):
    """The cells of some rows, by column."""

    own: Columns
    predicted: Columns

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.own.values())))


def format_csv(predictions: Predictions) -> Sheet:
    return _sheet(predictions, _csv_cell)


def format_xlsx(predictions: Predictions) -> Sheet:
    return _sheet(predictions, _xlsx_value)


def with_all_columns(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    """Any row may bring a new column, so the rows wait on disk for the last one."""
    names: dict[str, None] = {}
    with tempfile.TemporaryFile() as spool:
        n_sheets = 0
        for sheet in sheets:
            names |= dict.fromkeys(sheet.own)
            pickle.dump(sheet, spool)
            n_sheets += 1
        spool.seek(0)
        for _ in range(n_sheets):
            sheet = pickle.load(spool)
            blank = [None] * sheet.n_rows
            yield sheet._replace(own={k: sheet.own.get(k, blank) for k in names})


def write_csv(sheets: Iterable[Sheet], file: BinaryIO) -> None:
    write_text(map(_csv_lines, _with_header(sheets, _csv_cell)), file)


def write_xlsx(sheets: Iterable[Sheet], file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    worksheet = workbook.create_sheet("predictions")

    def cell(value: Any) -> Any:
        # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
        if isinstance(value, str) and value.startswith(("=", "#")):
            value = WriteOnlyCell(worksheet, value)
            value.data_type = "s"
        return value

    n_rows = 0
    with ExitStack() as on_failure:
        on_failure.callback(_abandon, worksheet)
        for rows in _with_header(sheets, _xlsx_value):
            n_rows += len(rows)
            if n_rows > MAX_ROWS or len(rows[0]) > MAX_COLUMNS:
                raise _over_limit(f"{MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns")
            for row in rows:
                worksheet.append(list(map(cell, row)))
        on_failure.pop_all()
    # In memory first, as a ZipFile whose disk fills up fails again when collected.
    workbook.save(zipped := io.BytesIO())
    file.write(zipped.getbuffer())


def _sheet(predictions: Predictions, convert: Callable[[Any], Any]) -> Sheet:
    rows = list(map(own_columns, predictions.items))
    names = dict.fromkeys(name for row in rows for name in row)
    return Sheet(
        {name: [convert(row.get(name)) for row in rows] for name in names},
        {name: list(map(convert, v)) for name, v in predictions.for_items().items()},
    )


def _with_header(
    sheets: Iterable[Sheet], convert: Callable[[Any], Any]
) -> Iterator[list[tuple[Any, ...]]]:
    names = None
    for own, predicted in sheets:
        if names is None:
            names = own.keys()
            yield [tuple(map(convert, [*own, *predicted_names(predicted, own)]))]
        assert own.keys() == names, "These rows need with_all_columns."
        yield list(zip(*map(own.__getitem__, names), *predicted.values(), strict=True))


def _csv_lines(rows: list[tuple[Any, ...]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _csv_cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = as_string(value)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def _xlsx_value(value: Any) -> str | float | None:
    # Excel would round a long number, such as an id.
    if isinstance(value, int | float) and abs(value) < MAX_EXACT:
        return value
    text = NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_string(value))
    if len(text) > MAX_CELL:
        raise _over_limit(
            f"{MAX_CELL:,} characters in a cell, and the one that starts with "
            f"{text[:40]!r} has {len(text):,}"
        )
    return text or None


def _over_limit(limit: str) -> InputError:
    return InputError(f"An xlsx file holds at most {limit}. Write CSV or JSON Lines.")


def _abandon(worksheet: Any) -> None:
    """A worksheet that is left open prints a traceback when it is collected."""
    with suppress(OSError):
        worksheet.close()
