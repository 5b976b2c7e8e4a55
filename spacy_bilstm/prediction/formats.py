"""The formats that predictions are written in."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, NamedTuple

from .conllu import format_conllu
from .records import Predictions
from .spreadsheets import format_csv, format_xlsx, write_csv, write_xlsx
from .writers import format_docs, format_jsonl, format_table, write_docs, write_text


class Format(NamedTuple):
    """Workers turn each chunk into a part, and one process writes the parts."""

    suffix: str
    make_part: Callable[[Predictions], Any]
    write: Callable[[Iterable[Any], BinaryIO], None] = write_text
    has_header: bool = False
    is_binary: bool = False


FORMATS = {
    "table": Format(".txt", format_table),
    "conllu": Format(".conllu", format_conllu),
    "jsonl": Format(".jsonl", format_jsonl),
    "csv": Format(".csv", format_csv, write_csv, has_header=True),
    "xlsx": Format(".xlsx", format_xlsx, write_xlsx, has_header=True, is_binary=True),
    "spacy": Format(".spacy", format_docs, write_docs, is_binary=True),
}
