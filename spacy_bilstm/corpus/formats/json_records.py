"""JSON: an object on each line, or an array of objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..items import Sentence, Summary, Text, option
from ..names import TEXT_NAMES, is_header, usual_columns
from ..offsets import is_span
from ..text_file import File
from . import Evidence
from .fields import Record
from .records import read_records

SUFFIXES = (".jsonl", ".ndjson", ".json")
# An array is held in memory; JSON Lines has no such limit.
MAX_ARRAY = 250_000_000
OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
ARRAY_START = re.compile(r'\s*(\[(?!\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{)|\{[ \t]*\n)')
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
GAP = re.compile(r"\s*")


def recognize(file: File) -> Evidence:
    lines = [line.strip() for line in file.head[:20] if line.strip()]
    if not OPENING.match("\n".join(lines)):
        return Evidence.NONE
    is_json = lines[0][0] == "[" or all(x[0] + x[-1] == "{}" for x in lines[:2])
    return Evidence.SIGNATURE if is_json else Evidence.NONE


def read(file: File, summary: Summary) -> Iterator[Sentence | Text]:
    values = _whole(file) if ARRAY_START.match(file.opening()) else _lines(file)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0][1], dict):
        first = [(first[0][0], value) for value in _unwrap(first[0][1])]
    records = (_record(*value, file) for value in chain(first, values))
    return read_records(records, file, summary)


def _unwrap(whole: dict[str, Any]) -> list[Any]:
    """The records in a file's only object, which may also be one itself."""
    parts = list(whole.values())
    if any(isinstance(parts[i], str) for i in usual_columns(list(whole), TEXT_NAMES)):
        return [whole]
    # pandas writes a table a column at a time, unless told otherwise.
    if parts and all(
        isinstance(x, dict) and x.keys() == parts[0].keys() for x in parts
    ):
        return [{key: x[row] for key, x in whole.items()} for row in parts[0]]
    lists = [x for x in parts if isinstance(x, list) and x and isinstance(x[0], dict)]
    is_wrapper = (
        len(lists) == 1 and is_header([*lists[0][0]]) and not is_span(lists[0][0])
    )
    return lists[0] if is_wrapper else [whole]


def _lines(file: File) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise file.error(
                    number,
                    f"expected one JSON object a line ({error}). If the file has "
                    f"another format, name it with {option('format')}.",
                ) from None
            if "\\u" in line and SURROGATE.search(line):
                _check_characters(value, file, number)
            yield number, value


def _whole(file: File) -> Iterator[tuple[int, Any]]:
    """The items of an array, or objects that take several lines each."""
    text, decoder = file.whole_text(MAX_ARRAY), json.JSONDecoder()

    def skip_space(at: int) -> int:
        return GAP.match(text, at).end()  # type: ignore[union-attr]

    at, line, counted = skip_space(0), 1, 0
    in_array = text[at] == "["
    at = skip_space(at + in_array)
    while text[at : at + 1] not in ("", "]"):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line)
            raise file.error(line, f"expected JSON ({error}).") from None
        if SURROGATE.search(text, at, end):
            _check_characters(value, file, line)
        yield line, value
        at = skip_space(end)
        if text[at : at + 1] == ",":
            at = skip_space(at + 1)
    if text[at:].strip() != "]" * in_array:
        line += text.count("\n", counted, at)
        raise file.error(line, "expected the file to end with the end of one array.")


def _check_characters(value: Any, file: File, line: int) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeError:
        raise file.error(
            line, "a \\u escape here is half of a character, such as a cut emoji."
        ) from None


def _record(line: int, value: Any, file: File) -> Record:
    match value:
        case dict():
            return line, value
        case str():
            return line, {"text": value}
        # spaCy 2 was trained on such pairs, and many tools still write them.
        case [str(text), dict(annotation)]:
            return line, {"text": text, **annotation}
    raise file.error(line, "expected one JSON object for each text.")
