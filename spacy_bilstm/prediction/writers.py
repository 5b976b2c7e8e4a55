"""Format records as a table, CSV or JSON Lines. `conllu` has the fourth format."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from wasabi import table

from ..corpus.items import Sentence
from .records import Record

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


def flatten(record: Record) -> dict[str, Any]:
    """The input's columns, then the predictions under names that are still free."""
    row = dict(record.row)
    if isinstance(record.item, Sentence):
        if record.item.lines:
            row["conllu"] = "\n".join(record.item.lines)
        else:
            row |= record.item.columns
    for name, value in {**record.words, **record.whole}.items():
        key = f"predicted_{name}"
        while key in row:
            key += "_new"
        row[key] = value
    return row


def format_jsonl(records: list[Record]) -> str:
    return "".join(json.dumps(flatten(r), ensure_ascii=False) + "\n" for r in records)


def format_csv(records: list[Record]) -> tuple[list[str], str]:
    """The columns' names, and the rows. Every record must have the same columns."""
    rows = [flatten(record) for record in records]
    return list(rows[0]), csv_lines(row.values() for row in rows)


def csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_spreadsheet_text, row) for row in rows)
    return buffer.getvalue()


def format_table(records: list[Record]) -> str:
    parts = []
    for record in records:
        lines = []
        if record.words:
            rows = [
                list(map(printable, r))
                for r in zip(*record.words.values(), strict=True)
            ]
            names = [name.upper() for name in record.words]
            shown = table(rows, header=names, divider=True, max_col=200) if rows else ""
            lines = [line.rstrip() for line in shown.strip("\n").split("\n")]
        whole = {k: v for k, v in record.whole.items() if k != "entities"}
        if not record.words:
            whole = {**record.row, **{k.upper(): v for k, v in whole.items()}}
        lines += [f"{printable(name)}: {printable(v)}" for name, v in whole.items()]
        parts.append("\n".join(lines) + "\n\n")
    return "".join(parts)


def as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        # Spaces read best, but only JSON can hold a part that has one.
        joined = " ".join(value)
        if joined.split(" ") == value or not value:
            return joined
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def printable(value: Any) -> str:
    """A terminal would obey the escape codes in a text."""
    return CONTROL.sub(" ", as_string(value))


def _spreadsheet_text(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = as_string(value)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text
