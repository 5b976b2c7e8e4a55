"""CSV and TSV files as rows of strings."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..items import Row
from ..names import is_header
from ..text_file import MAX_TEXT, File

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
SAMPLE_ROWS = 200
NO_QUOTES = "--no-quotes (in a config, quotes = false)"

# The module's own limit, 131,072, is below the length of real texts.
csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))


def first_rows(file: File) -> list[Row]:
    """The start of the file, leniently read, to recognize it by."""
    separator = choose_separator(file)
    if separator == "\t":
        rows = list(_split(file.head, separator))
        return [(n, [unquote(cell) for cell in cells]) for n, cells in rows]
    skips_spaces = _has_spaces(file, separator)
    return list(enumerate(_lenient(file.head, separator, skips_spaces), 1))


def read_rows(file: File) -> Iterator[Row]:
    separator, quotes = choose_separator(file), file.settings.quotes
    if quotes is None:
        quotes = separator != "\t" or _quotes_are_markup(file)
    name = SEPARATORS.get(separator, repr(separator))
    file.details.append(f"{name} between cells" + ", quotes as text" * (not quotes))
    if not quotes:
        return _split(file.lines(), separator)
    return _read_csv(file, separator, _has_spaces(file, separator))


def unquote(cell: str) -> str:
    is_quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def choose_separator(file: File) -> str:
    sample = file.head[:SAMPLE_ROWS]
    if sample and (declared := re.match(r'"?sep=([^\w\n"])', sample[0])):
        return declared[1]
    usual = "\t" if file.suffix in (".tsv", ".tab") else ","

    def fit(separator: str) -> tuple[bool, float, bool]:
        rows = _lenient(sample, separator, _has_spaces(file, separator))
        named = any(len(row) > 1 and is_header(row) for row in rows[:20])
        # Prose has commas, and seldom tabs.
        rank = separator == usual if file.suffix == ".csv" else separator == "\t"
        share = _regularity(rows)
        if separator == "\t":
            share = max(share, _regularity([x for _, x in _split(sample, "\t")]))
        return named, share, rank

    best = max(SEPARATORS, key=fit)
    named, share, _ = fit(best)
    # Under a header of one name, a stray separator is part of a text.
    alone = any(is_header([line.strip().strip('"')]) for line in sample[:5])
    return usual if not named and (alone or share < 0.5) else best


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return ((n, line.rstrip("\n").split(separator)) for n, line in enumerate(lines, 1))


def _lenient(lines: list[str], separator: str, skips_spaces: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(
            csv.reader(lines, delimiter=separator, skipinitialspace=skips_spaces)
        )
    return rows


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows with the commonest number of cells, if that is several."""
    widths = Counter(len(row) for row in rows if any(row))
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return count / widths.total() if width > 1 else 0


def _has_spaces(file: File, separator: str) -> bool:
    """Whether the file has a space after its separators, as in `1, "a, b", pos`."""
    sample = file.head[:SAMPLE_ROWS]
    if not any(f"{separator} " in line for line in sample):
        return False
    rows = [row for row in _lenient(sample, separator, False) if len(row) > 1]
    n_spaced = sum(
        all(cell[:1] in " " for cell in row[1:]) and any(row[1:]) for row in rows
    )
    fits_better = _regularity(_lenient(sample, separator, True)) > _regularity(rows)
    return fits_better or 2 * n_spaced >= len(rows) > 0


def _read_csv(file: File, separator: str, skips_spaces: bool) -> Iterator[Row]:
    reader = csv.reader(
        file.lines(), delimiter=separator, skipinitialspace=skips_spaces, strict=True
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise file.error(
            start,
            f"{error}. Expected a cell that opens with a quote to close with one, to "
            f'double the quotes in it (""), and to be at most {MAX_TEXT:,} long. If '
            f"quotes are only text here, pass {NO_QUOTES}.",
        ) from None


def _quotes_are_markup(file: File) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV; scripts write quotes as they come."""
    reader = csv.reader(file.preview(), delimiter="\t", strict=True)
    start = 1
    single: list[list[str]] = []
    doubtful: list[tuple[int, list[list[str]]]] = []
    try:
        for cells in reader:
            if reader.line_num == start:
                if len(single) < 10 * SAMPLE_ROWS:
                    single.append(cells)
            else:
                lines = [x.split("\t") for x in "\t".join(cells).split("\n") if x]
                # A line that is no whole row can only be part of a cell.
                if any(len(line) != len(cells) for line in lines) or len(lines) < 2:
                    return True
                if len(doubtful) < SAMPLE_ROWS:
                    doubtful.append((start, lines))
            start = reader.line_num + 1
    except csv.Error:
        return False
    if any(_are_rows(lines, single) for _, lines in doubtful):
        return False
    for number, lines in doubtful:
        if len(lines) > 2 or len(lines[0]) == 1:
            raise file.error(
                number,
                f"a quote opens here and closes on line {number + len(lines) - 1}, so "
                "these lines may be one cell or a row each. For a row each, pass "
                f"{NO_QUOTES}; for one cell, --quotes (quotes = true).",
            )
    return True


def _are_rows(lines: list[list[str]], others: list[list[str]]) -> bool:
    """Whether the lines between two quotes have labels or ids, as whole rows do."""
    for i, column in enumerate(zip(*lines, strict=True) if lines[0][1:] else ()):
        seen = Counter([*column, *(row[i] for row in others if len(row) > i)])
        n_known = sum(seen[cell] > 1 or cell.isdecimal() for cell in column)
        if n_known > 0.7 * len(column):
            return True
    return False
