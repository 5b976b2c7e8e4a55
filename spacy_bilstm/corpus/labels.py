"""Turn the labels of a set of texts, as typed, into `doc.cats`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain

from ..errors import InputError
from .cells import as_collection, as_string
from .items import Label, Settings, Summary, fold, option

SEPARATORS = re.compile("[,;|]")
WHOLE_NUMBER = re.compile(r"(-?\d+)(?:\.0*)?", re.ASCII)
MAX_LABELS = 5000

Cats = dict[str, float]


def parts_of(cell: str, separator: str | None = None) -> list[str]:
    parts = cell.split(separator) if separator else SEPARATORS.split(cell)
    return [part.strip() for part in parts if part.strip()]


def name_numbers(labels: Iterable[str], settings: Settings) -> dict[str, str]:
    """The name of each label that is a number. -1 is no label, as on Hugging Face."""
    names = parts_of(settings.label_names or "", ",")
    found = {}
    for label in labels if names else ():
        if label not in names and (number := WHOLE_NUMBER.fullmatch(label[:20])):
            if not -1 <= int(number[1]) < len(names):
                raise InputError(
                    f"The label {label} has no name: {option('label_names')} lists "
                    f"{len(names)}, which stand for 0 to {len(names) - 1}."
                )
            found[label] = [*names, ""][int(number[1])]
    return found


def settle_names(
    counts: Counter[str], settings: Settings, summary: Summary
) -> dict[str, str]:
    """Each label's name. `Spam` and `spam`, or `1` and `1.0`, get the same one."""
    names = {label: label for label in counts} | name_numbers(counts, settings)
    given = {*parts_of(settings.label_names or "", ","), *settings.known_labels}
    spellings = defaultdict(list)
    for label in given.union(names.values()):
        number = WHOLE_NUMBER.fullmatch(label)
        spellings[number[1] if number else fold(label)].append(label)
    for key, alike in spellings.items():
        best = max(alike, key=lambda x: (x in given, counts[x], x == key, -len(x), x))
        if WHOLE_NUMBER.fullmatch(key) and best not in given:
            best = min(alike, key=len)
        for label in sorted(set(alike) - given - {best}):
            names[label] = best
            summary.notes[f"{label!r} read as the label {best!r}"] += counts[label]
    if len(spellings) > MAX_LABELS:
        raise InputError(
            f"Found {len(spellings):,} different labels, over the limit of "
            f"{MAX_LABELS:,}. Check {option('label_column')}."
        )
    return names


def cats_maker(
    labels: list[Label], settings: Settings, summary: Summary
) -> Callable[[Label], Cats]:
    """Look at all the labels, and return what gives a text's cats: none if unknown."""
    cells = Counter(label for label in labels if isinstance(label, str))
    parsed = _parse_cells(set(cells), settings)
    counts = Counter(chain.from_iterable(x for x in labels if isinstance(x, list)))
    for cell, n in cells.items():
        counts.update(dict.fromkeys(parsed[cell], n))
    dicts = [label for label in labels if isinstance(label, dict)]
    names = settle_names(
        counts + Counter(chain.from_iterable(dicts)), settings, summary
    )
    none_true = dict.fromkeys(sorted({names[label] for label in counts} - {""}), 0.0)
    several = settings.multilabel or any(len(p) > 1 for p in parsed.values())
    # A sheet that marks only the true labels leaves the false ones blank.
    blank_is_false = not any(0 in values.values() for values in dicts)

    def make_cats(label: Label) -> Cats:
        if isinstance(label, dict):
            cats: Cats = {}
            for name, value in label.items():
                if names[name] and (value is not None or blank_is_false):
                    cats[names[name]] = max(value or 0.0, cats.get(names[name], 0.0))
            return cats
        true = [names[x] for x in (parsed[label] if isinstance(label, str) else label)]
        if (label == "" and not several) or true == [""]:
            return {}
        return none_true | dict.fromkeys(filter(None, true), 1.0)

    return make_cats


def _parse_cells(cells: set[str], settings: Settings) -> dict[str, list[str]]:
    """The labels in each distinct cell."""
    if settings.label_separator == "":
        return {cell: [cell] if cell else [] for cell in cells}
    lists = {
        cell: [as_string(label).strip() for label in value]
        for cell in cells
        if isinstance(value := as_collection(cell), list)
    }
    rest = cells - lists.keys()
    if all(c[0] + c[-1] in ("[]", "{}") for c in rest if c) and "," in "".join(rest):
        return lists | {cell: parts_of(cell[1:-1], ",") for cell in rest}
    return lists | _split_cells(rest, settings)


def _split_cells(cells: set[str], settings: Settings) -> dict[str, list[str]]:
    separator = settings.label_separator
    # doccano joins labels with "#", which is also common within a label.
    joined = (parts_of(cell, "#") for cell in cells)
    if separator is None and any(len(x) > 1 and set(x) <= cells for x in joined):
        separator = "#"
    split = {cell: parts_of(cell, separator) for cell in cells}
    compound = sorted(cell for cell in cells if len(split[cell]) > 1)
    if separator or settings.multilabel or any({*split[c]} <= cells for c in compound):
        return split
    shared = Counter(part for cell in compound for part in set(split[cell]))
    if any(count > 1 or part in cells for part, count in shared.items()):
        raise InputError(
            f"{compound[0]!r} could be one label or several. Give "
            f"{option('label_separator')} the character to split on, or '' to keep "
            "labels whole."
        )
    return {cell: [cell] if cell else [] for cell in cells}
