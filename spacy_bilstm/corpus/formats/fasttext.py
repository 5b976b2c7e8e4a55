"""fastText's lines, in which any word that starts with `__label__` is a label."""

import re
from collections.abc import Iterator

from ..items import Summary, Text
from ..text_file import File, check_text
from . import Evidence

LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
# With a comma or a semicolon right after it, it is the cell of a table.
CLEAR_LABEL = re.compile(r"^\s*__label__[^\s,;]+\s|\s__label__\S+\s*$")


def recognize(file: File) -> Evidence:
    has_label = [bool(CLEAR_LABEL.search(x)) for x in file.head if x.strip()]
    # A header makes it a table, and that is for the table to recognize.
    if 2 * sum(has_label) >= len(has_label) > 0:
        return Evidence.SIGNATURE if has_label[0] else Evidence.HINT
    return Evidence.NONE


def read(file: File, summary: Summary) -> Iterator[Text]:
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            summary.skip("empty row", file.place(number))
            continue
        labels = LABEL.findall(line)
        text = Text(check_text(LABEL.sub("", line).strip(), file.name, number), number)
        if file.settings.labelled:
            text.label = labels or None
        else:
            text.row = {"text": text.text, "label": " ".join(labels)}
        yield text
