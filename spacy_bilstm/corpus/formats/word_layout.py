"""Where the words stand in a file with a word a line, and what shows that it is one."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise

from spacy.parts_of_speech import IDS as POS_IDS

from ..items import Row, Settings
from ..names import (
    TAG_NAMES,
    TEXT_NAMES,
    WORD_NAMES,
    given_columns,
    is_header,
    plain,
    usual_columns,
)
from ..tags import MISSING, SPAN_TAG, holds_spans
from . import Evidence

DOCUMENT_START = "-DOCSTART-"
NUMBER = re.compile(r"\d{1,9}([-.]\d{1,9})?", re.ASCII)
SENTENCE_NAME = re.compile(r"sent(ence)?(#|id|idx|no|num|number)?")
PUNCTUATION = re.compile(r"[^\w\s]{1,3}")
FULL_STOPS = {".", "!", "?", "。", "।"}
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
    if len(layout.names) < 3 or not all(re.search(r"\d", cell) for cell in cells):
        return False
    n_names = sum(len({row[i] for row in block}) for block in layout.blocks)
    return 3 * n_names <= len(cells) or n_names == len(layout.blocks) < len(cells)


def weigh(layout: Layout, settings: Settings, separator: str) -> Evidence:
    """How surely the rows are tagged words.

    separator: " ", a tab, or "," for any table. Spaces part the words of prose too, and
        a table is more often one of texts.
    """
    if layout.word is None or not layout.is_regular:
        return Evidence.NONE
    words = layout.column(layout.word)
    if not 2 <= len(layout.names) <= MAX_WIDTH or _share(words, _is_phrase) > 0.5:
        return Evidence.NONE
    ids = (layout.word, layout.counter, layout.sentence)
    columns = [layout.column(i) for i in range(len(layout.names)) if i not in ids]
    has_breaks = len(layout.blocks) > 1 or layout.sentence is not None
    # A few empty rows in a long table are not the ends of sentences.
    has_sentences = layout.sentence is not None or (
        has_breaks and len(words) < 100 * len(layout.blocks)
    )
    is_sure = separator != " " or has_breaks
    known = [x for x in map(Counter, columns) if _are_known_tags(x, is_sure=is_sure)]
    if any(map(holds_spans, known)):
        return Evidence.LAYOUT
    if (
        settings.text_column
        and separator != " "
        and not (has_sentences or layout.start)
    ):
        return Evidence.NONE
    if known:
        return Evidence.LAYOUT
    if not columns or _holds_texts(layout, words, columns):
        return Evidence.NONE
    tags = columns[0 if layout.start else -1]
    if separator == " ":
        return _weigh_spaced(layout, words, tags, settings, has_sentences)
    is_headed = plain(layout.names[layout.word]) in WORD_NAMES
    if _is_punctuated(layout, words, has_sentences) or (has_sentences and is_headed):
        return Evidence.LAYOUT
    if separator == "," and not layout.start:
        return Evidence.NONE
    has_many = len(layout.blocks) > 2 and 1 < len(words) / len(layout.blocks) < 40
    if has_many or (has_sentences and _are_capitals(tags)):
        return Evidence.LAYOUT
    is_chosen = settings.text_column and not has_sentences
    return Evidence.NONE if is_chosen else Evidence.DOUBTFUL


def _weigh_spaced(
    layout: Layout,
    words: list[str],
    tags: list[str],
    settings: Settings,
    has_sentences: bool,
) -> Evidence:
    if layout.start:
        return Evidence.LAYOUT
    if len(layout.names) > 6 or not has_sentences:
        return Evidence.NONE
    are_tags = _are_capitals(tags) or 2 * len(set(tags)) <= len(tags)
    if are_tags and _is_punctuated(layout, words, has_sentences):
        return Evidence.LAYOUT
    if not _are_capitals(tags) or any(map(str.isdigit, "".join(tags))):
        return Evidence.NONE
    # Lines such as "Paris FR" have no other use in training, but may be texts to label.
    return Evidence.LAYOUT if settings.labelled else Evidence.DOUBTFUL


def _share(cells: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells)


def _is_phrase(cell: str) -> bool:
    return " " in cell


def _holds_texts(layout: Layout, words: list[str], columns: list[list[str]]) -> bool:
    """Whether there are phrases, only numbers for words, or the header of texts."""
    if any(_share(x, _is_phrase) for x in columns) or _share(words, _is_phrase) > 0.1:
        return True
    if layout.start:
        is_named = plain(layout.names[layout.word or 0]) in TEXT_NAMES[0]
    else:
        # A first word such as "Review" has a tag that other words have too.
        is_alone = (
            columns[-1].count(columns[-1][0]) == 1 and not columns[-1][0].isupper()
        )
        is_named = is_alone and is_header(layout.blocks[0][0])
    return is_named or _share(words, NUMBER.fullmatch) == 1


def _are_capitals(tags: list[str]) -> bool:
    return _share(tags, PROSE.match) < 0.1 and _share(tags, str.isupper) >= 0.5


def _is_punctuated(layout: Layout, words: list[str], has_sentences: bool) -> bool:
    """Whether marks stand as words where sentences end."""
    if not has_sentences:
        return _share(words, FULL_STOPS.__contains__) > 0.025
    ends = [block[-1][layout.word or 0] for block in layout.blocks]
    return _share(ends, PUNCTUATION.fullmatch) >= 1 / 3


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
