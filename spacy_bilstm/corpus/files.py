"""Find files, and read them as lines of text."""

import codecs
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from ..errors import InputError

MAX_LINE = 10_000_000
MAX_TEXT = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_DATA = re.compile(
    r"[.~].*|__MACOSX|thumbs\.db|desktop\.ini|(readme|licen[cs]e)([._-].*)?",
    re.IGNORECASE,
)


def place(path: Path | str, line: int) -> str:
    return f"{path}, line {line}"


def bad_line(path: Path | str, line: int, problem: str) -> InputError:
    return InputError(f"{place(path, line)}: {problem}")


def list_files(path: Path) -> list[Path]:
    """The file itself, or the data files under a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is not a regular file or a folder.")
    files = list(_walk(path))
    if not files:
        raise InputError(f"The folder {path} is empty.")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not NOT_DATA.fullmatch(entry.name):
            yield from _walk(entry) if entry.is_dir() else [entry]


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Stream a file's lines, with their ends."""
    encoding = encoding or _detect_encoding(path)
    with path.open(encoding=check_encoding(encoding)) as file:
        yield from checked_lines(file, path)


def check_encoding(encoding: str) -> str:
    try:
        codecs.lookup(encoding)
        "".encode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252."
        ) from None
    return encoding


def checked_lines(file: TextIO, name: Path | str) -> Iterator[str]:
    try:
        for number, line in enumerate(
            iter(partial(file.readline, MAX_LINE + 1), ""), 1
        ):
            if len(line) > MAX_LINE:
                raise bad_line(
                    name, number, f"over the limit of {MAX_LINE:,} characters."
                )
            if "\0" in line:
                raise bad_line(
                    name,
                    number,
                    "expected text, found a NUL byte. The file is binary, damaged, "
                    "or needs --encoding utf-16-le.",
                )
            # Files that were joined with `cat` have a byte order mark each.
            yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(
            f"{name} is not valid {file.encoding} ({error}). Name its encoding with "
            "--encoding, or save it as UTF-8."
        ) from None


def check_text(text: str, path: Path | str, line: int) -> str:
    if len(text) > MAX_TEXT:
        raise bad_line(
            path, line, f"the text is over the limit of {MAX_TEXT:,} characters."
        )
    return text


def _detect_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    # Only a part with other characters than ASCII tells the encodings apart.
    with path.open("rb") as file:
        chunks = iter(lambda: file.read(2**20) + file.readline(MAX_LINE), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii()), b"")
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    # However odd the text looks, the first encoding that decodes it is taken.
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return min(possible & {*ENCODINGS}, key=ENCODINGS.index, default="utf_8")
