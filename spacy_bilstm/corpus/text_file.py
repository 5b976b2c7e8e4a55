"""A file, or standard input, as checked text."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TextIO

from ..errors import InputError
from .encoding import check_encoding, detect_encoding
from .items import Settings, option

MAX_LINE = 10_000_000
MAX_TEXT = 1_000_000
CHUNK_SIZE = 2**16
# A format is recognized by the start of a file, up to these sizes.
HEAD_LINES, HEAD_SIZE = 2000, 2_000_000
OPENERS: dict[str, Callable[..., IO[Any]]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
UNPACKING_ERRORS = (EOFError, OSError, lzma.LZMAError, zlib.error)
# Python decodes a byte that is not valid as one of these.
BAD_BYTE = re.compile("[\udc80-\udcff]")


def place(path: Path | str, line: int) -> str:
    return f"{path}, line {line}"


def bad_line(path: Path | str, line: int, problem: str) -> InputError:
    return InputError(f"{place(path, line)}: {problem}")


def check_text(text: str, path: Path | str, line: int) -> str:
    if len(text) > MAX_TEXT:
        raise bad_line(
            path, line, f"the text is over the limit of {MAX_TEXT:,} characters."
        )
    return text


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


class File:
    """A file, the settings to read it with, and what its format finds out about it.

    details: how the file is read, for the summary
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.name, self.settings = path, str(path), settings
        self.suffix = unpacked_name(path).suffix.lower()
        self.details: list[str] = []
        self._open = OPENERS.get(path.suffix.lower(), open)

    @cached_property
    def encoding(self) -> str:
        given, lang = self.settings.encoding, self.settings.lang
        name = given or detect_encoding(self._bytes(), lang, self.name)
        if check_encoding(name).lower() not in ("utf-8", "utf8"):
            self.details.append(f"encoding {name}")
        return name

    @cached_property
    def head(self) -> list[str]:
        """The first lines."""
        return _head(self.lines())

    def chunks(self, *, exact: bool = False, limit: int | None = None) -> Iterator[str]:
        """Stream runs of whole lines. Unless `exact`, each line ends with "\\n"."""
        with self._open(
            self.path,
            "rt",
            encoding=self.encoding,
            errors="surrogateescape",
            newline="" if exact else None,
        ) as stream:
            yield from self._checked(stream, CHUNK_SIZE, limit or MAX_LINE)

    def lines(self) -> Iterator[str]:
        """Stream the lines, with their ends."""
        return chain.from_iterable(map(io.StringIO, self.chunks()))

    def preview(self) -> Iterator[str]:
        """As many of the lines as can be read without using them up."""
        return self.lines()

    def opening(self) -> str:
        """The first characters, however long the first line is."""
        with self._open(self.path, "rb") as stream:
            try:
                data = stream.read(CHUNK_SIZE)
            except UNPACKING_ERRORS as error:
                raise self._damaged(error) from None
        text = data.decode(self.encoding, "ignore")
        return text.removeprefix("\ufeff").replace("\r", "\n")

    def whole_text(self, limit: int, *, exact: bool = False) -> str:
        parts, size = [], 0
        for chunk in self.chunks(exact=exact, limit=limit):
            parts.append(chunk)
            if (size := size + len(chunk)) > limit:
                raise InputError(
                    f"{self.name} is over the limit of {limit:,} characters."
                )
        return "".join(parts)

    def place(self, line: int) -> str:
        return place(self.name, line)

    def error(self, line: int, problem: str) -> InputError:
        return bad_line(self.name, line, problem)

    def _bytes(self) -> Iterator[bytes]:
        with self._open(self.path, "rb") as stream:
            try:
                while chunk := stream.read(CHUNK_SIZE):
                    rest = stream.readline(4 * MAX_LINE)
                    yield chunk + rest
                    if len(rest) == 4 * MAX_LINE:
                        return
            except UNPACKING_ERRORS as error:
                raise self._damaged(error) from None

    def _checked(self, stream: IO[str], size: int, limit: int) -> Iterator[str]:
        line = 1
        try:
            while chunk := stream.read(size) + stream.readline(limit + 1):
                self._check(chunk, line, limit)
                line += chunk.count("\n")
                # Files that were joined with `cat` have a byte order mark each.
                yield chunk.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not valid {self.encoding} ({error}). Name its "
                f"encoding with {option('encoding')}, or save it as UTF-8."
            ) from None
        except UNPACKING_ERRORS as error:
            raise self._damaged(error) from None

    def _check(self, chunk: str, line: int, limit: int) -> None:
        at = chunk.rfind("\n", 0, -1) + 1
        if len(chunk) - at > limit:
            problem = f"over the limit of {limit:,} characters."
        elif (at := chunk.find("\0")) >= 0:
            problem = (
                "expected text, found a NUL byte. The file is binary or damaged, or "
                f"needs {option('encoding', 'utf-16-le')}."
            )
        elif not chunk.isascii() and (bad := BAD_BYTE.search(chunk)):
            at = bad.start()
            problem = (
                f"the byte {ord(bad[0]) - 0xDC00:#x} is not valid {self.encoding}. "
                "Mend the line or, if the whole file has another encoding, name that "
                f"with {option('encoding')}."
            )
        else:
            return
        raise self.error(line + chunk.count("\n", 0, at), problem)

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.name} is damaged, or can't be read: {error}")


class StandardInput(File):
    """It can be read only once, and its encoding is not detected."""

    def __init__(self, stream: TextIO, settings: Settings) -> None:
        super().__init__(Path("standard input"), settings)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=self.encoding, errors="surrogateescape", newline=None
            )
        self._rest = self._checked(stream, 0, MAX_LINE)

    @cached_property
    def head(self) -> list[str]:
        head = _head(self._rest)
        self._rest = chain(head, self._rest)
        return head

    def chunks(self, *, exact: bool = False, limit: int | None = None) -> Iterator[str]:
        return self._rest

    def preview(self) -> Iterator[str]:
        return iter(self.head)

    def opening(self) -> str:
        return "".join(self.head)

    def _bytes(self) -> Iterator[bytes]:
        return iter(())


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > HEAD_SIZE:
            break
    return head
