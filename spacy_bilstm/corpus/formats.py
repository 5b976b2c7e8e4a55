"""Tell a file's format, and hand it to its parser."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .columns import has_word_header, looks_like_columns, read_columns, split_lines
from .conllu import read_conllu
from .files import MAX_TEXT, check_text, read_lines
from .items import Sentence, Settings, Summary, Text
from .names import TEXT_NAMES, usual_columns
from .rows import SAMPLE_ROWS, quotes_are_markup, read_rows
from .tables import read_jsonl, read_table

BY_SUFFIX = {
    ".spacy": "spacy",
    ".conllu": "conllu",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
}
SPREADSHEETS = (".csv", ".xlsx")
COLUMN_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".biluo")
UNREADABLE = (".xls", ".ods", ".parquet", ".zip", ".gz", ".pdf", ".docx")
QUOTED_CELL = re.compile(r'(?<![^\t])"([^\t\n]+)"(?![^\t\n])')
CONLLU_WORD = re.compile(r"1(-\d+)?(\t[^\t]*){9}")


def detect_format(path: Path, settings: Settings) -> str:
    suffix = path.suffix.lower()
    if known := settings.format or BY_SUFFIX.get(suffix):
        return known
    if suffix in UNREADABLE:
        raise InputError(
            f"{path}: {suffix} files are not read. Save it as CSV or xlsx."
        )
    if suffix in SPREADSHEETS:
        rows = list(islice(read_rows(path, settings.encoding), 20))
        has_texts = any(usual_columns(cells, TEXT_NAMES[:1]) for _, cells in rows)
        return "columns" if has_word_header(rows) and not has_texts else "table"
    lines = list(islice(read_lines(path, settings.encoding), SAMPLE_ROWS))
    first = next((line for line in lines if line.strip() and line[0] != "#"), "")
    if CONLLU_WORD.fullmatch(first):
        return "conllu"
    if suffix in COLUMN_SUFFIXES:
        return "columns"
    tabbed = [line.split("\t") for line in lines[:20] if "\t" in line]
    if tabbed and usual_columns(tabbed[0], TEXT_NAMES[:1]):
        return "table"
    # One-word texts look like tagged words, but have no sentence breaks.
    is_one_block = settings.text_column and all(map(str.strip, lines))
    if looks_like_columns(lines) and not is_one_block:
        return "columns"
    return "table" if suffix in (".tsv", ".tab") or settings.text_column else "lines"


def read_items(
    path: Path, kind: str, settings: Settings, summary: Summary
) -> Iterator[Sentence] | Iterator[Text]:
    """Stream a file in any format but spaCy's own."""
    if kind == "table":
        return read_table(read_rows(path, settings.encoding), path, settings, summary)
    if kind == "columns" and path.suffix.lower() in SPREADSHEETS:
        return read_columns(read_rows(path, settings.encoding), path, settings, summary)
    lines = read_lines(path, settings.encoding)
    if kind == "columns" and quotes_are_markup(path, settings.encoding):
        # A spreadsheet saves the word " as """", and a comma as ",".
        lines = (QUOTED_CELL.sub(lambda m: m[1].replace('""', '"'), x) for x in lines)
    return parse_lines(lines, path, kind, settings, summary)


def parse_lines(
    lines: Iterable[str],
    name: Path | str,
    kind: str,
    settings: Settings,
    summary: Summary,
) -> Iterator[Sentence] | Iterator[Text]:
    if kind == "conllu":
        return read_conllu(lines, name)
    if kind == "columns":
        return read_columns(split_lines(lines), name, settings, summary)
    if kind == "jsonl":
        return read_jsonl(lines, name, settings, summary)
    if kind == "lines":
        return (
            Text(check_text(line.rstrip("\n"), name, number), number)
            for number, line in enumerate(lines, 1)
        )
    if kind == "text":
        parts: list[str] = []
        size = 0
        for line in lines:
            parts.append(line)
            if (size := size + len(line)) > MAX_TEXT:
                break
        return iter([Text(check_text("".join(parts), name, 1), 1)])
    raise InputError(f"The {kind} format can't be read from {name}. Pass a file.")
