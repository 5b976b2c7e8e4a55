"""A task is one output and the inputs that go into it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from ..corpus.items import Summary, Text
from ..output import explain_no_room, open_output
from .formats import FORMATS
from .inputs import Input
from .records import Item, is_blank
from .spreadsheets import with_all_columns

# The kinds of input in which every item has the same columns.
SAME_COLUMNS = ("lines", "text", "table", "conllu", "spacy")
STANDARD_OUTPUT = "standard output"

# Takes the summary of an input, once it has been read.
OnRead = Callable[[Input, Summary], object]


@dataclass(frozen=True)
class Task:
    """With no `output`, it writes to standard output."""

    inputs: tuple[Input, ...]
    output: Path | None

    def __str__(self) -> str:
        names = ", ".join(each.name for each in self.inputs[:3])
        more = f" and {len(self.inputs) - 3:,} more" if self.inputs[3:] else ""
        return f"{self.output or STANDARD_OUTPUT} from {names}{more}"

    def read(self, format: str, on_read: OnRead) -> Iterator[Item]:
        for each in self.inputs:
            summary = Summary()
            for number, item in enumerate(each.read(summary), 1):
                if isinstance(item, Text) and item.row is None and len(self.inputs) > 1:
                    item.row = {"file": each.name, "text": item.text}
                if format == "conllu" and is_blank(item):
                    where = (
                        f"line {item.line}"
                        if isinstance(item, Text)
                        else f"text {number}"
                    )
                    reason = "an empty text, which CoNLL-U can't hold"
                    summary.skip(reason, f"{each.name}, {where}")
                else:
                    yield item
            on_read(each, summary)

    def write(self, format: str, parts: Iterable[Any]) -> None:
        is_uniform = len(self.inputs) == 1 and self.inputs[0].kind in SAME_COLUMNS
        if FORMATS[format].has_header and not is_uniform:
            parts = with_all_columns(parts)
        with open_output(self.output) if self.output else _standard_output() as file:
            FORMATS[format].write(parts, file)


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    with explain_no_room(STANDARD_OUTPUT):
        try:
            yield sys.stdout.buffer
            sys.stdout.flush()
        finally:
            _drop_what_does_not_fit()


def _drop_what_does_not_fit() -> None:
    """Python would try again as it exits, and print an error of its own."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
