"""Tables and JSON Lines, with a text on each row."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import bad_line, check_text, place
from .items import Settings, Summary, Text
from .labels import parts_of
from .names import (
    LABEL_NAMES,
    TEXT_NAMES,
    choose_column,
    flag_for,
    is_header,
    is_number,
    named_columns,
    plain,
    unique_names,
    usual_columns,
)
from .rows import SAMPLE_ROWS, Row

MAX_TITLE_ROWS = 20
TRUTH: dict[str, float | None] = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "x"], 1.0),
    **dict.fromkeys(["0", "0.0", "false", "no"], 0.0),
    "": None,
}


def read_table(
    rows: Iterable[Row], path: Path | str, settings: Settings, summary: Summary
) -> Iterator[Text]:
    filled = _without_empty_rows(rows, path, summary)
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{path} is empty.")
    start, has_header = _find_start(sample, path, settings)
    for number, _ in sample[:start]:
        summary.skip("above the table", place(path, number))
    first, sample = sample[start][1], sample[start + has_header :]
    if has_header:
        names = [cell.strip() for cell in first]
    else:
        names = [""] * max(len(cells) for _, cells in sample)
    if Path(path).suffix.lower() == ".xlsx":
        # Cells can't spill over there, so one beyond the header is a nameless column.
        names += [""] * (max((len(c) for _, c in sample), default=0) - len(names))
    text_column = choose_column(names, settings.text_column, "text", path)
    keys = unique_names(names)
    get_label = None
    if settings.labelled:
        get_label = _label_getter(names, text_column, sample, path, settings)
    for number, cells in chain(sample, filled):
        if any(map(str.strip, cells[len(names) :])):
            raise bad_line(
                path,
                number,
                f"expected {len(names)} columns, found {len(cells)}. A text with the "
                "separator in it needs quotes around it.",
            )
        if has_header and cells == first:
            summary.skip("the header again", place(path, number))
            continue
        cells += [""] * (len(names) - len(cells))
        text = Text(check_text(cells[text_column], path, number), number)
        if get_label:
            text.label = get_label(cells, number)
        else:
            text.row = dict(zip(keys, cells, strict=False))
        yield text


def read_jsonl(
    lines: Iterable[str], path: Path | str, settings: Settings, summary: Summary
) -> Iterator[Text]:
    records = _parse_records(lines, path)
    head = list(islice(records, SAMPLE_ROWS))
    if not head:
        raise InputError(f"{path} is empty.")
    names = list(dict.fromkeys(key for _, record in head for key in record))
    text_column = choose_column(names, settings.text_column, "text", path)
    get_label = None
    if settings.labelled:
        sample = [(n, [record.get(k) for k in names]) for n, record in head]
        get_label = _label_getter(names, text_column, sample, path, settings)
    for number, record in chain(head, records):
        value = record.get(names[text_column], ...)
        if value is ... or isinstance(value, list | dict):
            raise bad_line(
                path, number, f"expected a text under {names[text_column]!r}."
            )
        text = Text(check_text(_as_string(value), path, number), number)
        if get_label:
            text.label = get_label([record.get(name) for name in names], number)
        else:
            text.row = record
        yield text


def _parse_records(
    lines: Iterable[str], path: Path | str
) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                record = json.loads(line)
                if "\\ud" in line or "\\uD" in line:
                    # Half of a surrogate pair can't be encoded, nor be in a Doc.
                    json.dumps(record, ensure_ascii=False).encode()
            except (ValueError, RecursionError) as error:
                raise bad_line(
                    path, number, f"expected one JSON object a line ({error})."
                ) from None
            if not isinstance(record, dict):
                raise bad_line(path, number, "expected one JSON object a line.")
            yield number, record


def _without_empty_rows(
    rows: Iterable[Row], path: Path | str, summary: Summary
) -> Iterator[Row]:
    for number, cells in rows:
        if any(map(str.strip, cells)):
            yield number, cells
        else:
            summary.skip("empty row", place(path, number))


def _find_start(
    sample: list[Row], path: Path | str, settings: Settings
) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether that row is a header."""
    rows = [cells for _, cells in sample]
    counts = [sum(map(bool, map(str.strip, cells))) for cells in rows]
    # A title has one cell, where the rows below it have more.
    is_wide = sum(count > 1 for count in counts) * 2 >= len(counts)
    candidates = [i for i, n in enumerate(counts) if n > 1 or not is_wide]
    wanted = settings.text_column
    if settings.header is not False:
        for i in candidates[:MAX_TITLE_ROWS]:
            if wanted is None:
                if usual_columns(rows[i], TEXT_NAMES):
                    return i, True
            elif not is_number(wanted) and named_columns(rows[i], wanted):
                return i, True
    start = candidates[0]
    if settings.header is not None:
        return (start if settings.header else 0), settings.header
    if wanted is None and not is_header(rows[start]):
        shown = ", ".join(f"{i} {c[:30]!r}" for i, c in enumerate(rows[start][:30], 1))
        raise InputError(
            f"{path} has no header with usual names such as 'text' and 'label'. "
            f"Choose columns by name or number, with {flag_for('text')} and "
            f"{flag_for('label')}. The first row is: {shown}."
        )
    label = settings.label_column
    by_name = label is not None and not is_number(label.split(",")[0])
    if wanted is None or not is_number(wanted) or by_name:
        return start, True
    return _start_by_numbers(sample, start, path, settings)


def _start_by_numbers(
    sample: list[Row], start: int, path: Path | str, settings: Settings
) -> tuple[int, bool]:
    """Numbered columns leave open whether the first row is a header."""
    for i, (_, cells) in enumerate(sample[start:MAX_TITLE_ROWS], start):
        text = cells[int(settings.text_column or 0) - 1 :][:1]
        if is_header(text) or (i == start and usual_columns(cells, LABEL_NAMES[:1])):
            return i, True
    column = int((settings.label_column or "0").split(",")[0]) - 1
    labels = [parts_of(c[column]) for _, c in sample[start:] if 0 <= column < len(c)]
    counts = Counter(chain.from_iterable(labels[1:]))
    recurs = sum(n for n in counts.values() if n > 1) >= 0.98 * counts.total() > 0
    if recurs and labels[0] and not any(part in counts for part in labels[0]):
        if is_header(labels[0]):
            return start, True
        numbers = all(part.isdecimal() for part in chain(labels[0], counts))
        if len(labels) >= 10 and not numbers:
            raise bad_line(
                path,
                sample[start][0],
                f"{sample[start][1][column]!r} could be a label or a column's name. "
                "Pass --header or --no-header (in a config, the reader's header).",
            )
    # Without labels to go by, a short first row may be data, and must not be lost.
    return (start if settings.labelled else 0), False


def _label_getter(
    names: list[str],
    text_column: int,
    sample: Sequence[tuple[int, list[Any]]],
    path: Path | str,
    settings: Settings,
) -> Callable[[list[Any], int], Any]:
    wanted = settings.label_column
    columns: list[int] = []
    if wanted and "," in wanted and not named_columns(names, wanted):
        columns = [choose_column(names, w, "label", path) for w in wanted.split(",")]
    elif wanted is None and not usual_columns(names, LABEL_NAMES[:1]):
        columns = [
            i
            for i, name in enumerate(names)
            if i != text_column and name and plain(name) not in ("id", "index")
            if (values := {_truth_key(row[i]) for _, row in sample if i < len(row)})
            if values <= TRUTH.keys() and values != {""}
        ]
        usual = usual_columns(names, LABEL_NAMES)
        if usual and (len(columns) < 2 or not {*usual} <= {*columns}):
            columns = []
    if not columns:
        column = choose_column(names, wanted, "label", path)
        if column == text_column:
            raise InputError(f"{path}: the text and the label are the same column.")
        return lambda cells, line: _label(cells[column], path, line)
    keys = unique_names(names)
    return lambda cells, line: {keys[i]: _truth(cells[i], path, line) for i in columns}


def _label(value: Any, path: Path | str, line: int) -> Any:
    if isinstance(value, list):
        return [_as_string(part).strip() for part in value]
    if isinstance(value, dict):
        return {key.strip(): _truth(v, path, line) for key, v in value.items()}
    return _as_string(value).strip()


def _truth_key(value: Any) -> str:
    return _as_string(value).strip().lower()


def _truth(value: Any, path: Path | str, line: int) -> float | None:
    if isinstance(value, float) and 0 <= value <= 1:
        return value
    if _truth_key(value) not in TRUTH:
        raise bad_line(path, line, f"expected 0, 1 or nothing for a label: {value!r}.")
    return TRUTH[_truth_key(value)]


def _as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value)
