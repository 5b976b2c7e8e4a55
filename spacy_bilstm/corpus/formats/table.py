"""Tables with a text on each row: CSV, TSV and Excel."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from ...errors import InputError
from ..items import Row, Sentence, Summary, Text
from ..names import LABEL_NAMES, TEXT_NAMES, is_number, unique_names, usual_columns
from ..text_file import File
from . import Evidence, delimited, xlsx
from .fields import Record
from .header import find_header, find_start
from .records import SAMPLE_ROWS, read_records

SUFFIXES = (".csv", ".tsv", ".tab", *xlsx.SUFFIXES)


def is_workbook(file: File) -> bool:
    return file.suffix in xlsx.SUFFIXES


def read_rows(file: File, summary: Summary) -> Iterator[Row]:
    if is_workbook(file):
        return xlsx.read_rows(file, summary)
    return delimited.read_rows(file)


# Two formats look at them, and opening a workbook is slow.
@lru_cache(maxsize=1)
def first_rows(file: File) -> list[Row]:
    if is_workbook(file):
        return list(islice(xlsx.read_rows(file, Summary()), SAMPLE_ROWS))
    return delimited.first_rows(file)[:SAMPLE_ROWS]


def recognize(file: File) -> Evidence:
    settings = file.settings
    rows = [row for row in first_rows(file) if any(map(str.strip, row[1]))]
    is_hinted = file.suffix in SUFFIXES or bool(settings.text_column)
    if rows and (start := find_header(rows, file)) is not None:
        names, below = rows[start][1], [cells for _, cells in rows[start + 1 :]]
        texts = usual_columns(names, TEXT_NAMES)
        is_regular = 2 * sum(len(cells) == len(names) for cells in below) > len(below)
        if texts and len(names) > 1 and (is_hinted or is_regular):
            # In a file with a word a line, `sentence` may be the sentence's number.
            cells = [row[texts[0]] for row in below if len(row) > texts[0]]
            is_numbered = all(is_number(x) or not x for x in cells)
            if usual_columns(names, LABEL_NAMES) and not is_numbered:
                return Evidence.LAYOUT
            has_tabs = not is_workbook(file) and "\t" in file.head[rows[start][0] - 1]
            if is_hinted or has_tabs or usual_columns(names, TEXT_NAMES[:1]):
                return Evidence.NAME
    if not is_hinted and settings.labelled:
        # Labels must come from somewhere, and a tab on each line suggests columns.
        lines = [line.strip() for line in file.head if line.strip()]
        is_hinted = len(lines) > 1 and all("\t" in line for line in lines)
    return Evidence.HINT if is_hinted else Evidence.NONE


def read(file: File, summary: Summary) -> Iterator[Sentence | Text]:
    rows = _without_empty_rows(read_rows(file, summary), file, summary)
    sample = list(rows if file.settings.labelled else islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{file.name} is empty.")
    start, has_header = find_start(sample[:SAMPLE_ROWS], file)
    for number, _ in sample[:start]:
        summary.skip("above the table", file.place(number))
    header = sample[start][1] if has_header else None
    sample = sample[start + has_header :]
    names = [cell.strip() for cell in header or ()]
    if not has_header:
        file.details.append("no header")
    if is_workbook(file):
        # Cells can't spill over there, so one beyond the header is a nameless column.
        names += [""] * (max((len(c) for _, c in sample), default=0) - len(names))
    elif not has_header:
        names = [""] * _usual_width(sample)
    records = _records(chain(sample, rows), names, header, file, summary)
    return read_records(records, file, summary, names)


def _usual_width(rows: list[Row]) -> int:
    """The width that most rows reach. Longer rows have a separator in their text."""
    return sorted(len(cells) for _, cells in rows)[len(rows) // 2]


def _without_empty_rows(
    rows: Iterable[Row], file: File, summary: Summary
) -> Iterator[Row]:
    for row in rows:
        if any(map(str.strip, row[1])):
            yield row
        else:
            summary.skip("empty row", file.place(row[0]))


def _records(
    rows: Iterable[Row],
    names: list[str],
    header: list[str] | None,
    file: File,
    summary: Summary,
) -> Iterator[Record]:
    keys = unique_names(names)
    for number, cells in rows:
        if cells == header:
            summary.skip("the header again", file.place(number))
            continue
        if len(cells) < len(keys):
            cells += [""] * (len(keys) - len(cells))
        elif len(cells) > len(keys) and any(map(str.strip, cells[len(keys) :])):
            if not is_workbook(file):
                raise file.error(
                    number,
                    f"expected {len(keys)} columns, found {len(cells)}. A text with "
                    "the separator in it needs quotes around it.",
                )
            summary.skip("cells to the right of the table", file.place(number))
        yield number, dict(zip(keys, cells, strict=False))
