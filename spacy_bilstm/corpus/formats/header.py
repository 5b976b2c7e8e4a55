"""Find where a table starts, below any title, and whether it has a header."""

from collections import Counter
from itertools import chain

from ...errors import InputError
from ..items import Row, option
from ..labels import parts_of
from ..names import (
    LABEL_NAMES,
    TEXT_NAMES,
    WORD_NAMES,
    given_columns,
    is_header,
    is_number,
    numbered,
    plain,
    usual_columns,
)
from ..text_file import File

MAX_TITLE_ROWS = 20


def column_options(file: File) -> str:
    roles = ["text_column", "label_column"][: 1 + file.settings.labelled]
    return " and ".join(map(option, roles))


def find_start(rows: list[Row], file: File) -> tuple[int, bool]:
    """The place of the table's first row among `rows`, and whether it is a header."""
    settings = file.settings
    if settings.header is False:
        return 0, False
    if (found := find_header(rows, file)) is not None:
        return found, True
    start = _first_full_row(rows)
    cells, wanted, label = rows[start][1], settings.text_column, settings.label_column
    has_label_name = label is not None and not is_number(label.split(",")[0])
    if settings.header or has_label_name or (wanted and not is_number(wanted)):
        return start, True
    if wanted:
        has_label = usual_columns(cells, LABEL_NAMES[:1])
        if has_label or _labels_show_header(rows[start:], file):
            return start, True
        # Without labels to go by, a short first row may be data, and must not be lost.
        return (start if settings.labelled else 0), False
    if usual_columns(cells, LABEL_NAMES) and not usual_columns(cells, TEXT_NAMES):
        return start, True
    advice = f"Choose columns by name or number, with {column_options(file)}."
    if file.suffix == ".txt":
        advice += f" For a text a line, pass {option('format', 'lines')}."
    raise InputError(
        f"{file.name} has no header with usual names such as 'text' and 'label'. "
        f"{advice} The first row is: {numbered(cells)}."
    )


def find_header(rows: list[Row], file: File) -> int | None:
    """The place of the row that names the column of texts, if one does."""
    wanted = file.settings.text_column
    by_name = wanted is not None and not is_number(wanted)
    start, widest, likely = _first_full_row(rows), 0, []
    last_resort = None
    for i, (number, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if wanted is None:
            found = usual_columns(cells, [*TEXT_NAMES, WORD_NAMES])
        else:
            found = given_columns(cells, wanted)
            found = [j for j in found if by_name or is_header([cells[j]])]
        width = _count_filled(cells)
        if found and i == start - 1:
            # A header that names only the texts looks like a title.
            if by_name or plain(cells[found[0]]) == "text" or not cells[0]:
                last_resort = i
        elif found and i >= start:
            is_plain = plain(cells[found[0]]) == "text"
            has_label = bool(usual_columns(cells, LABEL_NAMES))
            # What stands above a header is narrower than it, or is set apart.
            is_on_top = width > widest or number > rows[i - 1][0] + 1 + _breaks(
                rows[i - 1]
            )
            if by_name or (is_plain and (has_label or width == 1)):
                return i
            if (file.settings.header and i == start) or (
                is_on_top and not _is_data(rows[i:], found[0], has_label)
            ):
                likely.append(i)
        widest = max(widest, width)
    return min(likely, default=last_resort)


def _breaks(row: Row) -> int:
    return sum(cell.count("\n") for cell in row[1])


def _count_filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _first_full_row(rows: list[Row]) -> int:
    """A title has one cell, where most of the rows below it have more."""
    counts = [_count_filled(cells) for _, cells in rows]
    wide = [i for i, count in enumerate(counts) if count > 1]
    return wide[0] if wide and 2 * len(wide) >= len(counts) else 0


def _is_data(rows: list[Row], column: int, has_label: bool) -> bool:
    """Whether a usual name in the first row is only a value, as "question" may be."""
    first = rows[0][1]
    below = [cells for _, cells in rows[1:] if cells != first and len(cells) > column]
    values = [cells[column].strip() for cells in below]
    if has_label or any(" " in value for value in values):
        return False
    has_sentence = any(len(cell.split()) > 2 for cell in first)
    has_number = any(cell.strip().isdecimal() for cell in first)
    recurs = len(first) > 1 and first[column].strip() in values
    return has_sentence or has_number or recurs


def _labels_show_header(rows: list[Row], file: File) -> bool:
    """A first label that is unlike the others may be a column's name."""
    settings = file.settings
    column = int((settings.label_column or "0").split(",")[0]) - 1
    labels = [parts_of(cells[column]) for _, cells in rows if 0 <= column < len(cells)]
    counts = Counter(chain.from_iterable(labels[1:]))
    if not counts or not labels[0] or any(part in counts for part in labels[0]):
        return False
    recur = sum(n for n in counts.values() if n > 1) >= 0.98 * counts.total()
    if recur and is_header(labels[0]):
        return True
    text = int(settings.text_column or 1) - 1
    lengths = [len("".join(cells[text : text + 1]).split()) for _, cells in rows]
    are_numbers = [all(map(str.isdecimal, x)) for x in (labels[0], counts)]
    if are_numbers[0] or lengths[0] > 3:
        return False
    is_short = lengths[0] == 1 < min(lengths[1:])
    if are_numbers[1] or (recur and (len(labels) >= 10 or is_short)):
        raise file.error(
            rows[0][0],
            f"{labels[0][0]!r} could be a label or a column's name. Pass "
            f"{option('header', 'true/false')}.",
        )
    return False
