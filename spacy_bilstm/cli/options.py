"""The options and the error handling that the commands share."""

import functools
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Annotated, Any

import typer
from typer import Option

from ..errors import InputError

READY_MODEL = "spacy_bilstm"

TextColumn = Annotated[
    str | None, Option(help="The column of texts or words: a name, or a number from 1.")
]
LabelColumn = Annotated[
    str | None, Option(help="The column of labels, or several 0/1 columns with commas.")
]
Encoding = Annotated[str | None, Option(help="The input's encoding, if not detected.")]
InputFormat = Annotated[
    str | None,
    Option(
        help="table, jsonl, parquet, fasttext, brat, lines, text, conllu, columns, "
        "pipes or spacy."
    ),
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a table has a header.")
]
LabelSeparator = Annotated[
    str | None, Option(help="What stands between a text's labels; '' for nothing.")
]
LabelNames = Annotated[
    str | None, Option(help="The names of the labels 0, 1, 2 and so on, with commas.")
]
Sheet = Annotated[
    str | None, Option(help="The sheet of a workbook: a name, or a number from 1.")
]
Quotes = Annotated[
    bool | None,
    Option("--quotes/--no-quotes", help="Whether quotes enclose a table's cells."),
]


def with_clear_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**options: Any) -> None:
        # Being terminated then cleans up as Ctrl-C does.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            command(**options)
        except BrokenPipeError:
            # The reader has had enough, as `head` does. Python would flush again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(1) from None
        except (InputError, OSError, BrokenExecutor) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None
        finally:
            signal.signal(signal.SIGTERM, previous)

    return run
