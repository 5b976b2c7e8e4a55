"""Files with a word and its tags on each line, and a blank line after a sentence."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path

from ..errors import InputError
from .files import bad_line, place
from .items import Sentence, Settings, Summary
from .names import TAG_NAMES, WORD_NAMES, choose_column, plain, unique_names
from .rows import Row

# "#" alone, and a hashtag, are words.
COMMENT = re.compile(r"# *(newdoc|newpar)\b[^\t]*|# +[\w.-]+ += .*")
SPAN_TAG = re.compile(r"O|[BILUES]-.+")
PROSE = re.compile(r"[^a-z-]*[a-z]|.*[^\x00-\u024f]")
SAMPLE_ROWS = 2000
DOCUMENT_START = "-DOCSTART-"


def split_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, raw in enumerate(lines, 1):
        line = raw.strip(" \t\n")
        if not COMMENT.fullmatch(line):
            yield number, re.split(r" *\t[ \t]*" if "\t" in line else " +", line)
        elif "newdoc" in line.split("=")[0]:
            yield number, [DOCUMENT_START]


def has_word_header(rows: Iterable[Row]) -> bool:
    return any(_is_header(cells) for _, cells in islice(rows, 20))


def looks_like_columns(lines: list[str]) -> bool:
    """Whether lines are sentences of tagged words, rather than a text each."""
    rows = [cells for _, cells in split_lines(lines)]
    filled = [cells for cells in rows if len(cells) > 1]
    if not filled:
        return False
    width = Counter(map(len, filled)).most_common(1)[0][0]
    regular = [cells for cells in filled if len(cells) == width and " " not in cells[0]]
    n_lines = sum(map(any, rows))
    is_regular = len(regular) >= min(0.9 * n_lines, max(n_lines - 2, 0.6 * n_lines))
    n_sentences = sum(is_filled for is_filled, _ in groupby(rows, any))
    has_tabs = any("\t" in line for line in lines)
    has_spaces = any(" " in cell for cells in regular for cell in cells)
    has_breaks = n_sentences > 1 or has_tabs or not any(rows[-1])
    # With only spaces between the columns, the last must not look like prose.
    n_prose = sum(bool(PROSE.match(cells[-1])) for cells in regular)
    is_tagged = has_tabs or 10 * n_prose < len(regular)
    return is_regular and has_breaks and is_tagged and width <= 6 and not has_spaces


def read_columns(
    rows: Iterable[Row], path: Path | str, settings: Settings, summary: Summary
) -> Iterator[Sentence]:
    rows = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    names, sample = _take_header(sample, path, summary)
    words = [cells for _, cells in sample if any(cells) and DOCUMENT_START not in cells]
    if not words:
        raise InputError(f"{path} is empty.")
    width = len(names) or Counter(map(len, words)).most_common(1)[0][0]
    regular = [cells for cells in words if len(cells) == width]
    parse = _sentence_parser(names or [""] * width, regular, path, settings)
    starts_document = False
    for is_filled, group in groupby(chain(sample, rows), lambda row: any(row[1])):
        block = []
        for number, cells in group if is_filled else ():
            if cells[0] == DOCUMENT_START:
                starts_document = True
                continue
            # A spreadsheet leaves out the empty cells at the end of a row.
            if any(cells[width:]) or (len(cells) < width and not names):
                raise bad_line(
                    path,
                    number,
                    f"expected {width} columns, as on the other lines, found "
                    f"{len(cells)}. Write _ for a missing tag.",
                )
            block.append((number, cells + [""] * (width - len(cells))))
        if block:
            sentence = parse(block)
            sentence.starts_document, starts_document = starts_document, False
            yield sentence


def _is_header(cells: list[str]) -> bool:
    names = set(map(plain, cells))
    return bool(names & WORD_NAMES and names & TAG_NAMES)


def _take_header(
    sample: list[Row], path: Path | str, summary: Summary
) -> tuple[list[str], list[Row]]:
    for i, (_, cells) in enumerate(sample[:20]):
        if _is_header(cells):
            for number, _ in filter(lambda row: any(row[1]), sample[:i]):
                summary.skip("above the table", place(path, number))
            return cells, sample[i + 1 :]
    return [], sample


def _sentence_parser(
    names: list[str], sample: list[list[str]], path: Path | str, settings: Settings
) -> Callable[[list[Row]], Sentence]:
    word = next((i for i, name in enumerate(names) if plain(name) in WORD_NAMES), 0)
    if settings.text_column:
        word = choose_column(names, settings.text_column, "text", path)
    others = list(range(word + 1, len(names)))
    if settings.label_column:
        others = [choose_column(names, settings.label_column, "label", path)]
    if not settings.labelled:
        others = []
    elif not others:
        raise InputError(f"{path}: expected a tag after each word, found one column.")
    spans = [i for i in others if _holds_spans([cells[i] for cells in sample])]
    tags = [i for i in others if i not in spans]
    tags.sort(key=lambda i: plain(names[i]) not in TAG_NAMES)

    def parse(rows: list[Row]) -> Sentence:
        for number, cells in rows:
            if not cells[word]:
                raise bad_line(path, number, f"expected a word in column {word + 1}.")
        sentence = Sentence([cells[word] for _, cells in rows])
        if not settings.labelled:
            for i, name in enumerate(unique_names(names)):
                if i != word:
                    sentence.columns[name] = [cells[i] for _, cells in rows]
        if tags:
            values = (cells[tags[0]] for _, cells in rows)
            sentence.columns["TAG"] = ["" if tag == "_" else tag for tag in values]
        if spans:
            sentence.entities = _entities([(n, c[spans[-1]]) for n, c in rows], path)
        return sentence

    return parse


def _holds_spans(tags: list[str]) -> bool:
    tags = [tag for tag in tags if tag not in ("_", "")]
    return 2 * sum(bool(SPAN_TAG.fullmatch(tag)) for tag in tags) > len(tags)


def _entities(
    tags: list[tuple[int, str]], path: Path | str
) -> list[tuple[int, int, str]]:
    """Read IOB1, IOB2, BILUO and BIOES alike. A missing tag gives the label ""."""
    entities: list[tuple[int, int, str]] = []
    is_open = False
    for i, (number, tag) in enumerate(tags):
        if tag in ("_", "-", ""):
            tag = "U-"
        elif not SPAN_TAG.fullmatch(tag):
            raise bad_line(
                path, number, f"expected O or a tag such as B-PER or I-PER: {tag!r}."
            )
        if is_open and tag[0] in "ILE" and entities[-1][2] == tag[2:]:
            entities[-1] = (entities[-1][0], i + 1, tag[2:])
        elif tag != "O":
            entities.append((i, i + 1, tag[2:]))
        is_open = tag[0] in "BI"
    return entities
