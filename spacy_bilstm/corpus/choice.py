"""Choose a file's format, by the evidence that each format finds for itself."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import InputError
from .formats import (
    Evidence,
    brat,
    columns,
    conllu,
    docbin,
    fasttext,
    json_records,
    parquet,
    pipes,
    plain_text,
    table,
)
from .formats.header import column_options
from .items import Sentence, Summary, Text, option, shorten
from .text_file import File


class Format(NamedTuple):
    """A way to read a file.

    suffixes: those that settle the matter, with no look inside
    recognize: None if only a suffix, the folder or the user can choose the format
    """

    title: str
    read: Callable[[File, Summary], Iterator[Sentence | Text]]
    recognize: Callable[[File], Evidence] | None = None
    suffixes: tuple[str, ...] = ()
    has_columns: bool = False


FORMATS = {
    "table": Format("a table of texts", table.read, table.recognize, (), True),
    "columns": Format("a word a line", columns.read, columns.recognize, (), True),
    "jsonl": Format(
        "JSON", json_records.read, json_records.recognize, json_records.SUFFIXES, True
    ),
    "parquet": Format("Parquet", parquet.read, None, (".parquet", ".pq"), True),
    "conllu": Format("CoNLL-U", conllu.read, conllu.recognize, (".conllu",)),
    "pipes": Format("word|tag sentences", pipes.read, pipes.recognize),
    "fasttext": Format("fastText lines", fasttext.read, fasttext.recognize),
    "brat": Format("brat", brat.read),
    "spacy": Format("spaCy's Docs", docbin.read, None, (".spacy",)),
    "lines": Format("a text a line", plain_text.read_lines),
    "text": Format("a text a file", plain_text.read_whole),
}
BY_SUFFIX = {suffix: name for name, x in FORMATS.items() for suffix in x.suffixes}
UNREADABLE = {
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "Save it as CSV or xlsx"),
    **dict.fromkeys([".zip", ".tar", ".tgz", ".7z", ".rar", ".zst"], "Unpack it"),
    **dict.fromkeys([".pdf", ".doc", ".docx"], "Save it as plain text"),
    **dict.fromkeys([".arrow", ".feather"], "Save it as Parquet"),
}


def choose_format(file: File) -> str:
    """The name of the format; "lines" for text in which no format sees a structure."""
    if known := file.settings.format or BY_SUFFIX.get(file.suffix):
        return known
    if advice := UNREADABLE.get(file.suffix):
        raise InputError(f"{file.name}: {file.suffix} files are not read. {advice}.")
    evidence = {
        name: x.recognize(file)
        for name, x in FORMATS.items()
        if x.recognize and (x.has_columns or not file.settings.text_column)
        if name in ("table", "columns") or not table.is_workbook(file)
    }
    best = max(evidence.values())
    found = [name for name in evidence if evidence[name] == best]
    if best == Evidence.NONE:
        return "lines"
    if best == Evidence.DOUBTFUL:
        found.append(
            "table" if evidence["table"] or file.settings.labelled else "lines"
        )
    if len(found) > 1:
        raise _unclear(file, found, has_header=evidence["table"] > Evidence.DOUBTFUL)
    return found[0]


def _unclear(file: File, found: list[str], *, has_header: bool) -> InputError:
    ways = {name: option("format", name) for name in found}
    if "table" in ways and not has_header and not file.settings.text_column:
        ways["table"] += f" with {column_options(file)}"
    advice = " ".join(f"For {FORMATS[x].title}, pass {ways[x]}." for x in ways)
    start = "" if table.is_workbook(file) else f" {describe_start(file)}"
    return InputError(f"{file.name} can be read in more than one way.{start} {advice}")


def describe_start(file: File) -> str:
    return f"It starts with {shorten(''.join(file.head[:20]).strip(), 80)}."
