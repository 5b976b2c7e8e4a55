"""Stream the inputs in chunks."""

import io
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from spacy.vocab import Vocab

from ..corpus.docs import read_docbin
from ..corpus.files import check_encoding, check_text, checked_lines
from ..corpus.formats import parse_lines, read_items
from ..corpus.items import Sentence, Settings, Summary, Text
from ..corpus.sources import Source
from .records import Item

CHUNK_ITEMS, CHUNK_CHARACTERS = 1000, 100_000


class Document(Sentence):
    """The words of a Doc, which may be several sentences."""


@dataclass(frozen=True)
class File:
    source: Source
    settings: Settings

    @property
    def name(self) -> str:
        return str(self.source.path)

    @property
    def kind(self) -> str:
        return self.source.kind

    def read(self, summary: Summary) -> Iterator[Item]:
        return read_sources([self.source], self.settings, summary)


@dataclass(frozen=True)
class StandardInput:
    settings: Settings
    name = "standard input"

    @property
    def kind(self) -> str:
        return self.settings.format or "lines"

    def read(self, summary: Summary) -> Iterator[Item]:
        encoding = check_encoding(self.settings.encoding or "utf-8")
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=encoding, errors="strict", newline=None)
        lines = checked_lines(sys.stdin, self.name)
        return parse_lines(lines, self.name, self.kind, self.settings, summary)


@dataclass(frozen=True)
class Arguments:
    """The texts on the command line."""

    texts: tuple[str, ...]
    name = "--text"
    kind = "lines"

    def read(self, summary: Summary) -> Iterator[Item]:
        for number, text in enumerate(self.texts, 1):
            # Bytes that are not valid on the command line arrive as surrogates.
            valid = text.encode(errors="replace").decode()
            yield Text(check_text(valid, self.name, number), number)


Input = File | StandardInput | Arguments


def read_sources(
    sources: list[Source], settings: Settings, summary: Summary
) -> Iterator[Item]:
    for source in sources:
        if source.kind == "spacy":
            for doc in read_docbin(source.path, Vocab()):
                spaces = [bool(token.whitespace_) for token in doc]
                yield Document([token.text for token in doc], spaces)
        else:
            yield from read_items(source.path, source.kind, settings, summary)


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += len(item.text) if isinstance(item, Text) else 6 * len(item.words)
        if len(chunk) == CHUNK_ITEMS or size > CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
