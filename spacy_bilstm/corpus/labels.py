"""Turn the labels of a set of texts, as typed, into `doc.cats`."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain

from ..errors import InputError
from .items import Settings, Text

SEPARATORS = re.compile("[,;|]")
MAX_LABELS = 5000

Cats = dict[str, float]


def parts_of(cell: str, separator: str | None = None) -> list[str]:
    parts = cell.split(separator) if separator else SEPARATORS.split(cell)
    return [part.strip() for part in parts if part.strip()]


def cats_maker(texts: list[Text], settings: Settings) -> Callable[[Text], Cats | None]:
    """Look at all the labels, and return what gives a text's cats, or None."""
    cells = {text.label for text in texts if isinstance(text.label, str)}
    parsed = _parse_cells(cells, settings)
    lists = [text.label for text in texts if isinstance(text.label, list)]
    labels = sorted({*chain(*parsed.values()), *chain.from_iterable(lists)} - {""})
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"Found {len(labels):,} different labels, over the limit of "
            f"{MAX_LABELS:,}. Check --label-column."
        )
    several = settings.multilabel or any(len(p) > 1 for p in parsed.values())
    # A sheet that marks only the true labels leaves the false ones blank.
    dicts = (text.label for text in texts if isinstance(text.label, dict))
    blank_is_false = not any(0 in values.values() for values in dicts)
    none_true = dict.fromkeys(labels, 0.0)

    def make_cats(text: Text) -> Cats | None:
        if isinstance(text.label, dict):
            cats = {
                label: value or 0.0
                for label, value in text.label.items()
                if value is not None or blank_is_false
            }
            return cats or None
        if not text.label and not several and not isinstance(text.label, list):
            return None
        true = parsed[text.label] if isinstance(text.label, str) else text.label or []
        return none_true | dict.fromkeys(filter(None, true), 1.0)

    return make_cats


def _parse_cells(cells: set[str], settings: Settings) -> dict[str, list[str]]:
    """The labels in each distinct cell."""
    separator = settings.label_separator
    whole = {cell: [cell] if cell else [] for cell in cells}
    if separator == "":
        return whole
    lists = {cell: _as_list(cell) for cell in cells if cell}
    if separator is None and None not in lists.values():
        return whole | {cell: labels or [] for cell, labels in lists.items()}
    split = {cell: parts_of(cell, separator) for cell in cells}
    compound = sorted(cell for cell in cells if len(split[cell]) > 1)
    if separator or settings.multilabel:
        return split
    shared = Counter(part for cell in compound for part in set(split[cell]))
    if any(set(split[cell]) <= cells for cell in compound):
        return split
    if any(count > 1 or part in cells for part, count in shared.items()):
        raise InputError(
            f"{compound[0]!r} could be one label or several. Pass --label-separator "
            "with the character to split on, or '' to keep labels whole (in a "
            "config, the reader's label_separator)."
        )
    return whole


def _as_list(cell: str) -> list[str] | None:
    """A list as JSON or pandas writes it into a cell."""
    if cell.startswith("[") and cell.endswith("]") and len(cell) < 10_000:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return [str(label).strip() for label in ast.literal_eval(cell)]
    return None
