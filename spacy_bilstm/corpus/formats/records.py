"""Records with named fields, whether they come from a table, JSON or Parquet."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

from ...errors import InputError
from ..cells import as_collection, as_string
from ..items import Label, Sentence, Summary, Text, option, shorten
from ..names import LABEL_NAMES, describe_columns, plain, usual_columns
from ..offsets import is_span, read_spans
from ..text_file import File
from . import label_studio, prodigy, token_lists
from .fields import Fields, Record

SAMPLE_ROWS = 200
SPAN_NAMES = {"spans", "entities", "ents"}
ZERO_OR_ONE = re.compile(r"[01]([.,]0*)?(e[+-]?0+)?")
TRUTH: dict[str, float | None] = {
    **dict.fromkeys(["1", "true", "yes", "y", "x", "✓", "✔"], 1.0),
    **dict.fromkeys(["0", "false", "no", "n"], 0.0),
    **dict.fromkeys(["", "nan"], None),
}


def read_records(
    records: Iterable[Record],
    file: File,
    summary: Summary,
    names: list[str] | None = None,
) -> Iterator[Sentence | Text]:
    """Labels are looked for in all the records; without labels, records stream."""
    records = iter(records)
    sample = list(records if file.settings.labelled else islice(records, SAMPLE_ROWS))
    if not sample and names is None:
        raise InputError(f"{file.name} is empty.")
    fields = Fields(file, sample, names)
    records = chain(sample, records)
    if label_studio.recognize(fields):
        return label_studio.read(fields, records, summary)
    if file.settings.labelled:
        if prodigy.recognize(fields):
            return prodigy.read(fields, summary)
        records = iter(prodigy.drop_refused(fields, summary))
    if token_lists.recognize(fields):
        return token_lists.read(fields, records, summary)
    if not file.settings.labelled:
        return _read_unlabelled(fields, records)
    return _read_labelled(fields)


def _read_unlabelled(fields: Fields, records: Iterable[Record]) -> Iterator[Text]:
    column = fields.text_column()
    fields.file.details += describe_columns(fields.names, {"text": [column]})
    for number, record in records:
        yield Text(fields.text(record, column, number), number, row=record)


def _read_labelled(fields: Fields) -> Iterator[Text]:
    """Classes, entities by offsets, or both: from doccano, or in users' own files."""
    file, text_column = fields.file, fields.text_column()
    spans = _span_columns(fields, text_column)
    classes, are_marks = _class_columns(fields, text_column, spans)
    roles = {"text": [text_column], "label": classes, "entities": spans}
    file.details += describe_columns(fields.names, roles)
    get_label = _label_getter(fields, classes, are_marks)
    for number, record in fields.sample:
        text = Text(fields.text(record, text_column, number), number)
        if classes:
            text.label = get_label(record, number)
        if spans:
            values = (as_collection(record.get(fields.keys[i])) for i in spans)
            text.entities = [
                entity
                for value in values
                if value and as_string(value).strip()
                for entity in read_spans(value, text.text, file, number)
            ]
        yield text


def _span_columns(fields: Fields, text_column: int) -> list[int]:
    def holds_spans(i: int) -> bool:
        lists = (as_collection(x) for x in fields.values(i) if x and _may_nest(x))
        if any(isinstance(x, list) and any(map(is_span, x)) for x in lists):
            return True
        is_named = plain(fields.names[i]) in SPAN_NAMES
        return is_named and all(x in ([], "[]") for x in fields.values(i))

    if wanted := fields.file.settings.label_column:
        return list(filter(holds_spans, fields.given_labels(wanted)))
    others = [i for i in range(len(fields.names)) if i != text_column]
    usual = SPAN_NAMES.union(*LABEL_NAMES)
    named = [i for i in others if plain(fields.names[i]) in usual]
    found = list(filter(holds_spans, named or others))
    if len(found) > 1:
        titles = " and ".join(repr(fields.names[i]) for i in found)
        raise InputError(
            f"{fields.file.name} has entities under {titles}. Choose one with "
            f"{option('label_column')}."
        )
    return found


def _may_nest(value: Any) -> bool:
    return not isinstance(value, str) or value[:2] in ("[[", "[{", "[(")


def _class_columns(
    fields: Fields, text_column: int, spans: list[int]
) -> tuple[list[int], bool]:
    """The columns of classes, and whether each is one class, marked true or false."""
    wanted = fields.file.settings.label_column
    names = ["" if i in spans else name for i, name in enumerate(fields.names)]
    usual = usual_columns(names, LABEL_NAMES)
    if wanted:
        columns = [i for i in fields.given_labels(wanted) if i not in spans]
        if text_column in columns:
            raise InputError(
                f"{fields.file.name}: the text and the label are the same column. "
                f"Choose another with {option('label_column')}."
            )
        return columns, len(columns) > 1
    if spans:
        return (usual if len(usual) == 1 else []), False
    if not usual_columns(names, LABEL_NAMES[:1]):
        marked = [
            i
            for i, name in enumerate(names)
            if i != text_column and name and plain(name) not in ("id", "index")
            if _holds_marks(fields.values(i))
        ]
        if marked and (not usual or (len(marked) > 1 and {*usual} <= {*marked})):
            return marked, True
    column = fields.choose(None, "label")
    if column == text_column:
        raise InputError(
            f"{fields.file.name} has no other column for the label. Choose one with "
            f"{option('label_column')}."
        )
    return [column], False


def _holds_marks(values: Iterable[Any]) -> bool:
    """A stray word among marks is a mistake to report, and no reason to drop them."""
    counts = Counter(map(_truth_key, values))
    del counts[""], counts["nan"]
    strays = counts.keys() - TRUTH.keys()
    n_strays = sum(counts[stray] for stray in strays)
    # A column of small counts is mostly 0 and 1 too.
    has_numbers = any(stray[-1].isdigit() for stray in strays)
    return (50 if has_numbers else 2) * n_strays < counts.total()


def _label_getter(
    fields: Fields, columns: list[int], are_marks: bool
) -> Callable[[dict[str, Any], int], Label | None]:
    keys, file = [fields.keys[i] for i in columns], fields.file
    if are_marks:
        return lambda record, line: {k: _truth(record.get(k), file, line) for k in keys}
    # doccano, which adds "Comments", writes [] for a text that no one has labelled yet.
    skips_empty = (
        "Comments" in fields.names
        and not file.settings.multilabel
        and all(
            len(x) < 2 for i in columns for x in fields.values(i) if type(x) is list
        )
    )

    def get_label(record: dict[str, Any], line: int) -> Label | None:
        value = record.get(keys[0])
        if isinstance(value, str) and not (value[:1] == "{" or _may_nest(value)):
            return value.strip()
        return None if skips_empty and value == [] else _label(value, file, line)

    return get_label


def _label(value: Any, file: File, line: int) -> Label:
    value = as_collection(value)
    # Label Studio's short JSON has this for several classes.
    if isinstance(value, dict) and isinstance(value.get("choices"), list):
        value = value["choices"]
    if isinstance(value, dict):
        return {key.strip(): _truth(x, file, line) for key, x in value.items() if key}
    if not isinstance(value, list):
        return as_string(value).strip()
    if any(isinstance(part, list | dict) for part in value):
        raise file.error(
            line,
            "expected labels, or entities with a start, an end and a label; found "
            f"{shorten(as_string(value))}. Check {option('label_column')}.",
        )
    return [as_string(part).strip() for part in value]


def _truth_key(value: Any) -> str:
    key = normalize("NFKC", as_string(value)).strip().lower()
    return key[0] if ZERO_OR_ONE.fullmatch(key) else key


def _truth(value: Any, file: File, line: int) -> float | None:
    if isinstance(value, float) and 0 <= value <= 1:
        return value
    if _truth_key(value) not in TRUTH:
        raise file.error(
            line,
            f"expected 0, 1 or nothing for a label, found {shorten(as_string(value))}. "
            f"Mend it, or choose the columns of labels with {option('label_column')}.",
        )
    return TRUTH[_truth_key(value)]
