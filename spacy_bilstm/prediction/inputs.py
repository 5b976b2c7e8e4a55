"""Stream the inputs in chunks."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..corpus.items import Settings, Summary, Text
from ..corpus.sources import Source, read_source, read_standard_input
from ..corpus.text_file import check_text
from .records import Item

CHUNK_ITEMS, CHUNK_CHARACTERS = 1000, 100_000


@dataclass(frozen=True)
class File:
    """`given` is the file or folder as the user named it."""

    source: Source
    settings: Settings
    given: str = field(compare=False)

    @property
    def name(self) -> str:
        return str(self.source.path)

    @property
    def kind(self) -> str:
        return self.source.kind

    def read(self, summary: Summary) -> Iterator[Item]:
        return read_source(self.source, self.settings, summary)


@dataclass(frozen=True)
class StandardInput:
    settings: Settings
    name = given = "standard input"

    @property
    def kind(self) -> str:
        return self.settings.format or "lines"

    def read(self, summary: Summary) -> Iterator[Item]:
        return read_standard_input(sys.stdin, self.settings, summary)


@dataclass(frozen=True)
class Arguments:
    """The texts on the command line."""

    texts: tuple[str, ...]
    name = given = "--text"
    kind = "lines"

    def read(self, summary: Summary) -> Iterator[Item]:
        summary.n_texts += len(self.texts)
        for number, text in enumerate(self.texts, 1):
            # Bytes that are not valid on the command line arrive as surrogates.
            valid = text.encode(errors="replace").decode()
            yield Text(check_text(valid, self.name, number), number)


Input = File | StandardInput | Arguments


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
