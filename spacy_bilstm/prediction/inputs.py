"""Stream the inputs in chunks."""

from collections.abc import Iterable, Iterator

from spacy.vocab import Vocab

from ..corpus.docs import read_docbin
from ..corpus.formats import read_items
from ..corpus.items import Sentence, Settings, Summary, Text
from ..corpus.sources import Source
from .records import Item

CHUNK_ITEMS, CHUNK_CHARACTERS = 1000, 100_000


def read_sources(
    sources: list[Source], settings: Settings, summary: Summary
) -> Iterator[Item]:
    for source in sources:
        if source.kind == "spacy":
            for doc in read_docbin(source.path, Vocab()):
                spaces = [bool(token.whitespace_) for token in doc]
                yield Sentence([token.text for token in doc], spaces)
            continue
        for item in read_items(source.path, source.kind, settings, summary):
            if isinstance(item, Text) and item.row is None and len(sources) > 1:
                item.row = {"file": str(source.path), "text": item.text}
            yield item


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The items of a chunk have the same columns."""
    chunk: list[Item] = []
    size, columns = 0, None
    for item in items:
        if isinstance(item, Text):
            length, names = len(item.text), [*(item.row or ())]
        else:
            length, names = 6 * len(item.words), [*item.columns]
        if chunk and (
            names != columns or len(chunk) == CHUNK_ITEMS or size > CHUNK_CHARACTERS
        ):
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size, columns = size + length, names
    if chunk:
        yield chunk
