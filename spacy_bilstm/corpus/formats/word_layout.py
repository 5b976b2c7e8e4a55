"""Where the words stand in a file with a word a line, and what shows that it is one."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise

from spacy.parts_of_speech import IDS as POS_IDS

from ..items import Row, Settings
from ..names import (
    TAG_NAMES,
    TEXT_NAMES,
    WORD_NAMES,
    given_columns,
    plain,
    usual_columns,
)
from ..tags import MISSING, SPAN_TAG, holds_spans
from . import Evidence

DOCUMENT_START = "-DOCSTART-"
NUMBER = re.compile(r"\d{1,9}([-.]\d{1,9})?", re.ASCII)
SENTENCE_NAME = re.compile(r"sent(ence)?(#|id|idx|no|num|number)?")
PUNCTUATION = re.compile(r"[^\w\s]{1,3}")
PROSE = re.compile(r"[^a-z-]*[a-z]|.*[^\x00-\u024f]")
PENN_TAGS = """CC CD DT EX FW IN JJ JJR JJS MD NN NNS NNP NNPS PDT PRP PRP$ RB RBR RBS
RP TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB PRT . , : `` ''"""
KNOWN_TAGS = {*POS_IDS, *PENN_TAGS.split()} - {""}
MAX_HEADER_ROW = 20
# Wider lines are prose or a table, and looking at each of their columns takes long.
MAX_WIDTH = 50


@dataclass
class Layout:
    """What the first rows of a file show.

    start: the number of rows down to the header, or 0
    blocks: the runs of rows that have the usual width
    word: the column of words; None if it was not found
    counter: the column that numbers the words
    sentence: the column that names each word's sentence
    """

    start: int
    names: list[str]
    blocks: list[list[list[str]]]
    is_regular: bool
    word: int | None = None
    counter: int | None = None
    sentence: int | None = None

    def column(self, i: int) -> list[str]:
        return [cells[i] for block in self.blocks for cells in block]


def find_layout(rows: list[Row], settings: Settings) -> Layout:
    cells = [[cell.strip() for cell in row] for _, row in rows]
    start = _find_header(cells, settings)
    names = cells[start - 1] if start else []
    body = [row for row in cells[start:] if row[:1] != [DOCUMENT_START]]
    filled = [row for row in body if any(row) and not row[0].startswith("#")]
    widths = Counter(map(len, filled or filter(any, body)))
    width = len(names) or max(widths, key=lambda n: (widths[n], n), default=1)
    if names:
        # A spreadsheet leaves out the empty cells at the end of a row.
        body = [row + [""] * (width - len(row)) for row in body]
    blocks = [
        block
        for is_filled, group in groupby(body, any)
        if is_filled and (block := [row for row in group if len(row) == width])
    ]
    n_rows, n_regular = len(filled), sum(map(len, blocks))
    is_regular = n_regular >= min(0.9 * n_rows, max(n_rows - 2, 0.6 * n_rows))
    layout = Layout(start, names or [""] * width, blocks, is_regular and bool(blocks))
    if width <= MAX_WIDTH or settings.text_column:
        _find_columns(layout, settings)
    return layout


def _find_header(rows: list[list[str]], settings: Settings) -> int:
    if settings.header is False:
        return 0
    words, tags = WORD_NAMES | TEXT_NAMES[0], set(TAG_NAMES)
    words.add(plain(settings.text_column or "word"))
    tags.add(plain(settings.label_column or "tag"))
    for i, cells in enumerate(rows[:MAX_HEADER_ROW]):
        names = {name for name in map(plain, cells[:MAX_WIDTH]) if not name.isdecimal()}
        # Further down, the word "text" with the tag NE is no header.
        if names & words and names & tags and not (i > 1 and _is_tagged(cells)):
            return i + 1
    if settings.header:
        return next((i + 1 for i, cells in enumerate(rows) if len(cells) > 1), 0)
    return 0


def _is_tagged(cells: list[str]) -> bool:
    return cells[0].islower() and cells[-1].isupper()


def _find_columns(layout: Layout, settings: Settings) -> None:
    names, width = layout.names, len(layout.names)
    if settings.text_column:
        layout.word = next(iter(given_columns(names, settings.text_column)), None)
    elif found := usual_columns(names, [WORD_NAMES, TEXT_NAMES[0]]):
        layout.word = found[0]
    else:
        # Numbers and tags may come before the words.
        others = [i for i in range(width) if not _holds_ids(layout, i)] or [0]
        words = [i for i in others if not _are_known_tags(Counter(layout.column(i)))]
        layout.word = (words or others)[0]
        if others == [width - 1] and (settings.labelled or not words):
            # The last column has the tags, so the numbers before it are words.
            layout.word = max(width - 2, 0)
    for i, name in enumerate(names):
        if i == layout.word:
            continue
        if SENTENCE_NAME.fullmatch(plain(name)):
            layout.sentence = i
        elif i < (layout.word or 0) and _holds_ids(layout, i):
            pairs = [
                x for block in layout.blocks for x in pairwise(r[i] for r in block)
            ]
            if 2 * sum(a == b for a, b in pairs) <= len(pairs):
                layout.counter = i
            elif layout.sentence is None:
                layout.sentence = i


def _holds_ids(layout: Layout, i: int) -> bool:
    """Whether a column has numbers, or the same name all through each sentence."""
    cells = [cell for cell in layout.column(i) if not cell.startswith("#")]
    if cells and all(map(NUMBER.fullmatch, cells)):
        return True
    n_names = sum(len({row[i] for row in block}) for block in layout.blocks)
    is_constant = 3 * n_names <= len(cells) or n_names == len(layout.blocks) < len(
        cells
    )
    return (
        len(layout.names) > 2
        and is_constant
        and all(re.search(r"\d", x) for x in cells)
    )


def weigh(layout: Layout, settings: Settings, *, has_cells: bool) -> Evidence:
    """How surely the rows are tagged words.

    has_cells: whether tabs or commas part the columns; spaces part words of prose too
    """
    if layout.word is None or not layout.is_regular:
        return Evidence.NONE
    if not 2 <= len(layout.names) <= MAX_WIDTH:
        return Evidence.NONE
    words = layout.column(layout.word)
    n_phrases = sum(" " in word for word in words)
    if 2 * n_phrases > len(words):
        return Evidence.NONE
    skipped = (layout.word, layout.counter, layout.sentence)
    columns = [
        Counter(layout.column(i)) for i in range(len(layout.names)) if i not in skipped
    ]
    has_breaks = len(layout.blocks) > 1 or layout.sentence is not None
    if any(_are_known_tags(x, is_sure=has_cells or has_breaks) for x in columns):
        return Evidence.LAYOUT
    is_text_column = plain(layout.names[layout.word]) in TEXT_NAMES[0]
    has_texts = any(" " in cell for counts in columns for cell in counts)
    if has_texts or is_text_column or 10 * n_phrases > len(words):
        return Evidence.NONE
    if not columns or all(map(NUMBER.fullmatch, words)):
        return Evidence.NONE
    tags = columns[0 if layout.start else -1]
    n_capitals = sum(n for tag, n in tags.items() if tag.isupper())
    n_prose = sum(n for tag, n in tags.items() if PROSE.match(tag))
    are_capitals = 10 * n_prose < tags.total() and 2 * n_capitals >= tags.total()
    ends = [block[-1][layout.word] for block in layout.blocks]
    is_punctuated = 3 * sum(bool(PUNCTUATION.fullmatch(x)) for x in ends) >= len(ends)
    # A few empty rows in a long table are not the ends of sentences.
    has_sentences = has_breaks and (
        layout.sentence is not None or len(words) < 100 * len(layout.blocks)
    )
    if has_cells:
        is_headed = plain(layout.names[layout.word]) in WORD_NAMES
        has_many = len(layout.blocks) > 2 and 1 < len(words) / len(layout.blocks) < 40
        if is_punctuated or has_many or (has_sentences and (are_capitals or is_headed)):
            return Evidence.LAYOUT
        is_chosen = settings.text_column and not has_sentences
        return Evidence.NONE if is_chosen else Evidence.DOUBTFUL
    if len(layout.names) > 6 or not has_sentences:
        return Evidence.LAYOUT if layout.start else Evidence.NONE
    if layout.start or (
        is_punctuated and (are_capitals or 2 * len(tags) <= len(words))
    ):
        return Evidence.LAYOUT
    if not are_capitals or any(char.isdigit() for tag in tags for char in tag):
        return Evidence.NONE
    return Evidence.LAYOUT if settings.labelled else Evidence.DOUBTFUL


def _are_known_tags(counts: Counter[str], *, is_sure: bool = False) -> bool:
    """Whether tags mark entities, or are those of Universal Dependencies or Penn.

    is_sure: whether the layout also speaks for tags, so that "Plan B" is ruled out
    """
    tags = counts.keys() - MISSING
    if holds_spans(counts):
        has_prefixes = any(tag != "O" and SPAN_TAG.fullmatch(tag) for tag in tags)
        if has_prefixes:
            return "O" in tags or is_sure or not any(x[-1].isdigit() for x in tags)
        return is_sure or {"B", "I"} <= tags or 2 * counts["O"] > counts.total() > 2
    known = tags & KNOWN_TAGS
    if is_sure:
        known |= {tag for tag in tags if len(tag) > 2 and tag.upper() in KNOWN_TAGS}
    n_known = sum(counts[tag] for tag in known)
    has_enough = len(known) > (not is_sure) and any(map(str.isalpha, known))
    return has_enough and n_known >= 0.8 * counts.total()
