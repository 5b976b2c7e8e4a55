"""Files with a word and its tags on each line, and a blank line after a sentence."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...errors import InputError
from ..items import Row, Sentence, Summary, option
from ..names import choose_column, describe_columns, given_columns, unique_names
from ..tags import Block, TagColumns
from ..text_file import HEAD_LINES, File
from . import Evidence, delimited, table
from .word_layout import DOCUMENT_START, Layout, find_layout, weigh

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".biluo")
# "#" alone, and a hashtag, are words.
COMMENT = re.compile(r"# *(newdoc|newpar)\b[^\t]*|# +[\w.-]+ +=( .*)?")
# A file that is one longer run of words marks no sentences.
MAX_SENTENCE = 300


def recognize(file: File) -> Evidence:
    if file.suffix in SUFFIXES:
        return Evidence.LAYOUT
    is_table = _is_table(file)
    rows = table.first_rows(file) if is_table else list(_split(file.head))
    has_tabs = not is_table and any("\t" in line.strip() for line in file.head)
    separator = "," if is_table else "\t" if has_tabs else " "
    return weigh(find_layout(rows, file.settings), file.settings, separator)


def read(file: File, summary: Summary) -> Iterator[Sentence]:
    settings = file.settings
    if _is_table(file):
        rows = table.read_rows(file, summary)
        head = list(islice(rows, HEAD_LINES))
        layout, rows = find_layout(head, settings), chain(head, rows)
    else:
        has_quotes = _quotes_are_markup(file)
        layout = find_layout(list(_split(file.head, has_quotes)), settings)
        rows = _split(file.lines(), has_quotes, len(layout.names))
    for number, cells in list(islice(rows, layout.start))[:-1]:
        if any(cells):
            summary.skip("above the table", file.place(number))
    if not layout.blocks:
        raise InputError(f"{file.name} is empty, or has no line with a word and tags.")
    word = layout.word
    if word is None:
        word = choose_column(layout.names, settings.text_column, "text", file.name)
    blocks = _blocks(rows, layout, word, file, summary)
    if settings.labelled:
        return _tagged(list(blocks), layout, word, file)
    file.details += describe_columns(layout.names, {"words": [word]})
    return _untagged(blocks, layout, word)


def _is_table(file: File) -> bool:
    """Whether it has commas or the like between its columns, or is a workbook."""
    if table.is_workbook(file) or file.suffix == ".csv":
        return True
    lines = [line.strip() for line in file.head[:50] if line.strip()]
    has_gaps = 2 * sum("\t" in line or " " in line for line in lines) >= len(lines)
    separator = "" if has_gaps else delimited.choose_separator(file)
    return not has_gaps and all(separator in line for line in lines[1:])


def _quotes_are_markup(file: File) -> bool:
    '''A spreadsheet saves the word " as """", and a comma as ",".'''
    if file.settings.quotes is not None:
        return file.settings.quotes
    lines = (line for line in file.preview() if '"' in line)
    try:
        return all([*csv.reader([x], delimiter="\t", strict=True)] for x in lines)
    except csv.Error:
        return False


def _split(
    lines: Iterable[str], has_quotes: bool = True, width: int = 0
) -> Iterator[Row]:
    for number, raw in enumerate(lines, 1):
        line = raw.strip(" \t\n")
        if line[:1] == "#" and COMMENT.fullmatch(line):
            if "newdoc" in line.split("=")[0]:
                yield number, [DOCUMENT_START]
            continue
        cells = line.split("\t" if "\t" in line else " ")
        # Several tabs or spaces in a row only line the columns up.
        if line and ("" in cells or "\t " in line):
            cells = [cell for cell in cells if cell.strip(" ")]
        if line and (len(cells) < width or not width):
            # The word may be a space, or a cell may be empty.
            exact = raw.rstrip("\n").split("\t")
            is_space = exact[0].isspace() and len(exact) > 1
            if (len(exact) == width or is_space) and any(map(str.strip, exact[1:])):
                cells = exact
            elif raw[0] == " " and len(cells) == width - 1:
                cells = [" ", *cells]
        if has_quotes and '"' in line and "\t" in line:
            cells = [delimited.unquote(x.strip(" ") or x) for x in cells]
        yield number, cells


def _blocks(
    rows: Iterable[Row], layout: Layout, word: int, file: File, summary: Summary
) -> Iterator[tuple[bool, Block]]:
    """Each sentence, and whether it starts a document."""
    width, is_numbered = len(layout.names), layout.counter == 0
    has_ids = layout.counter is not None or layout.sentence is not None
    numbers: list[int] = []
    block: list[list[str]] = []
    starts_document = False
    for number, raw in chain(rows, [(0, [])]):
        cells = list(map(str.strip, raw))
        is_word = any(cells) and cells[0] != DOCUMENT_START
        if is_word:
            is_note = cells[0][:1] == "#" and (is_numbered or len(cells) > width)
            if is_note and (is_numbered or cells[0] == "#"):
                summary.skip("a comment", file.place(number))
                continue
            if len(cells) != width:
                cells = _fit(cells, layout, file, number)
            if layout.start and cells == layout.names:
                summary.skip("the header again", file.place(number))
                continue
            if not cells[word]:
                cells[word] = "".join(raw[word : word + 1])
                if not cells[word]:
                    summary.skip("no word", file.place(number))
                    continue
        if block and (not is_word or (has_ids and _starts_anew(block, cells, layout))):
            columns = list(zip(*block, strict=True))
            yield starts_document, (numbers, list(columns[word]), columns)
            numbers, block, starts_document = [], [], False
        if is_word:
            numbers.append(number)
            block.append(cells)
        elif any(cells):
            starts_document = True


def _fit(cells: list[str], layout: Layout, file: File, line: int) -> list[str]:
    width = len(layout.names)
    # A spreadsheet leaves out the empty cells at the end of a row.
    if any(cells[width:]) or (len(cells) < width and not layout.start):
        raise file.error(
            line,
            f"expected {width} columns, as on the other lines, found {len(cells)}. "
            "Write _ for a missing tag. If the file has no tagged words, name its "
            f"format with {option('format')}.",
        )
    return (cells + [""] * width)[:width]


def _starts_anew(block: list[list[str]], cells: list[str], layout: Layout) -> bool:
    """Whether ids show a new sentence, where no blank line does."""
    if (i := layout.sentence) is not None and cells[i] not in ("", block[0][i]):
        return True
    i = layout.counter
    return i is not None and cells[i] == block[0][i] and cells[i] in ("0", "1")


def _tagged(
    marked: list[tuple[bool, Block]], layout: Layout, word: int, file: File
) -> Iterator[Sentence]:
    names, wanted = layout.names, file.settings.label_column
    blocks = [block for _, block in marked]
    if not blocks:
        return
    if wanted:
        parts = [wanted] if given_columns(names, wanted) else wanted.split(",")
        candidates = [choose_column(names, x, "label", file.name) for x in parts]
    else:
        ids = (word, layout.counter, layout.sentence)
        others = [i for i in range(len(names)) if i not in ids]
        candidates = [i for i in others if i > word or names[i]] or others
    is_numbered = layout.counter is not None
    tags = TagColumns(blocks, names, candidates, file, is_numbered=is_numbered)
    file.details += describe_columns(names, {"words": [word], **tags.roles})
    for starts_document, block in marked:
        sentence = tags.sentence(block)
        sentence.starts_document = starts_document
        sentence.is_sentence = len(blocks) > 1 or len(sentence.words) <= MAX_SENTENCE
        yield sentence


def _untagged(
    marked: Iterable[tuple[bool, Block]], layout: Layout, word: int
) -> Iterator[Sentence]:
    keys = unique_names(layout.names)
    for starts_document, (_, words, columns) in marked:
        others = {key: list(columns[i]) for i, key in enumerate(keys) if i != word}
        yield Sentence(words, columns=others, starts_document=starts_document)
