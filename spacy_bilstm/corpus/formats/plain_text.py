"""Plain text: a text on each line, or one in the whole file."""

from collections.abc import Iterator

from ..items import Summary, Text
from ..text_file import MAX_TEXT, File, check_text


def read_lines(file: File, summary: Summary) -> Iterator[Text]:
    for number, line in enumerate(file.lines(), 1):
        yield Text(check_text(line.rstrip("\n"), file.name, number), number)


def read_whole(file: File, summary: Summary) -> Iterator[Text]:
    yield Text(file.whole_text(MAX_TEXT), 1)
