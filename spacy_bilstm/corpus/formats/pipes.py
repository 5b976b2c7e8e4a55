"""spaCy's IOB lines: a sentence a line, of `word|tag` or `word|tag|entity`."""

from collections import Counter
from collections.abc import Iterator

from ..items import Sentence, Summary, option, shorten
from ..tags import SPAN_TAG, Block, TagColumns
from ..text_file import File
from . import Evidence


def recognize(file: File) -> Evidence:
    lines = [line.split() for line in file.head[:200] if line.strip()]
    tokens = [token.rpartition("|") for line in lines for token in line]
    tags = [tag for word, _, tag in tokens if word and tag]
    n_whole = sum(all("|" in token for token in line) for line in lines)
    if not tags or 2 * n_whole < len(lines) or len(tags) < 0.7 * len(tokens):
        return Evidence.NONE
    if 2 * sum(bool(SPAN_TAG.fullmatch(tag)) for tag in tags) > len(tags):
        # With one word a line, it is a column file that has bars between its cells.
        return Evidence.SIGNATURE if len(tokens) > len(lines) else Evidence.HINT
    # One pair a line is more likely a table, with bars between its cells.
    if len(tokens) < 2 * len(lines):
        return Evidence.NONE
    are_words = 2 * sum(map(str.islower, tags)) > len(tags) < 3 * len(set(tags))
    return Evidence.DOUBTFUL if are_words else Evidence.SIGNATURE


def read(file: File, summary: Summary) -> Iterator[Sentence]:
    bars = Counter(token.count("|") for line in file.head for token in line.split())
    n_tags = max(max(bars, key=lambda n: (bars[n], -n), default=1), 1)
    blocks = _blocks(file, n_tags)
    if not file.settings.labelled:
        for _, words, columns in blocks:
            cells = {f"column_{i}": list(x) for i, x in enumerate(columns, 2)}
            yield Sentence(words, columns=cells)
    elif whole := list(blocks):
        tags = TagColumns(whole, [""] * n_tags, list(range(n_tags)), file)
        yield from map(tags.sentence, whole)


def _blocks(file: File, n_tags: int) -> Iterator[Block]:
    for number, line in enumerate(file.lines(), 1):
        # A word may have a bar in it; a tag does not.
        tokens = [token.rsplit("|", n_tags) for token in line.split()]
        for parts in tokens:
            if len(parts) <= n_tags or not parts[0]:
                raise file.error(
                    number,
                    f"expected word{'|tag' * n_tags}, found {shorten('|'.join(parts))}"
                    f". If the file has another format, pass {option('format')}.",
                )
        if tokens:
            words, *columns = zip(*tokens, strict=True)
            yield [number] * len(words), list(words), columns
