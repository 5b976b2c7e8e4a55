"""The CoNLL-U format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from spacy.parts_of_speech import IDS as POS_IDS

from ..items import Sentence, Summary, option
from ..tags import SPAN_TAG, entities_of
from ..text_file import File
from . import Evidence

N_COLUMNS = 10
FIRST_WORD = re.compile(
    r"1(-\d+)?(\t[^\t]*){2}\t([A-Z]+|_)(\t[^\t]*){2}\t(\d+|_)(\t[^\t]*){3}"
)
RANGE = re.compile(r"(\d{1,6})-(\d{1,6})", re.ASCII)
EMPTY_NODE = re.compile(r"\d+\.\d+")
FEATURES = re.compile(r"_|[^|=]+=[^|=]+(\|[^|=]+=[^|=]+)*")
UNIVERSAL_TAGS = {*POS_IDS, "_"}
# Our key for an entity's tag in MISC, and those of Stanza and the Nordic treebanks.
ENTITY_KEYS = ("NE", "NER", "ner", "name")
_ENTITY = rf"[\t|](?:{'|'.join(ENTITY_KEYS)})="
PATTERNS = {
    "has_features": re.compile(r"\n\d+\t(?:[^\t\n]*+\t){4}[^\t\n=]*+="),
    "has_entities": re.compile(rf"{_ENTITY}(?:O\b|[BILUES]-)"),
    "writes_outside": re.compile(rf"{_ENTITY}O\b"),
}

# The line of a multi-word token, the start and end of its words, and its cells.
Token = tuple[int, int, int, list[str]]


class Contents(NamedTuple):
    """What only the whole file can tell: whether a blank is a value or is missing."""

    has_features: bool = False
    has_entities: bool = False
    writes_outside: bool = False


def recognize(file: File) -> Evidence:
    first = next((line for line in file.head if line.strip() and line[0] != "#"), "")
    return Evidence.SIGNATURE if FIRST_WORD.fullmatch(first) else Evidence.NONE


def read(file: File, summary: Summary) -> Iterator[Sentence]:
    contents = _scan(file) if file.settings.labelled else Contents(has_features=True)
    if contents.has_entities:
        file.details.append("entities: MISC")
    comments: list[str] = []
    for first, lines in _blocks(file):
        words = [line for line in lines if line[0] != "#"]
        if not words:
            comments += lines
            continue
        n_comments = len(lines) - len(words)
        numbers: Sequence[int] = range(first + n_comments, first + len(lines))
        if lines[n_comments:] != words:
            numbers = [n for n, line in enumerate(lines, first) if line[0] != "#"]
        sentence = _parse(words, numbers, file, contents)
        sentence.lines, comments = comments + lines, []
        if len(sentence.lines) > len(words):
            sentence.starts_document = "\n# newdoc" in "\n".join(["", *sentence.lines])
        yield sentence


def _scan(file: File) -> Contents:
    found: set[str] = set()
    for chunk in file.chunks():
        chunk = f"\n{chunk}"
        found.update([x for x in PATTERNS.keys() - found if PATTERNS[x].search(chunk)])
        if len(found) == len(PATTERNS):
            break
    return Contents(**dict.fromkeys(found, True))


def _blocks(file: File) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines that are not blank, with the number of its first."""
    number = 1
    block: list[str] = []
    for chunk in chain(file.chunks(), ["\n"]):
        lines = list(map(str.strip, chunk.removesuffix("\n").split("\n")))
        start = 0
        for _ in range(lines.count("")):
            end = lines.index("", start)
            block += lines[start:end]
            if block:
                yield number, block
            number, block, start = number + len(block) + 1, [], end + 1
        block += lines[start:]


def _parse(
    lines: list[str], numbers: Sequence[int], file: File, contents: Contents
) -> Sentence:
    # One list of all the cells is much faster to take apart than a list a line.
    joined = "\t".join(lines)
    cells = joined.split("\t")
    if "\t\t" in joined or (" " in joined and (" \t" in joined or "\t " in joined)):
        cells = [cell.strip() or "_" for cell in cells]
    tokens: list[Token] = []
    if len(cells) != N_COLUMNS * len(lines) or cells[::N_COLUMNS] != _ids(len(lines)):
        cells, numbers, tokens = _separate_words(lines, numbers, file)
    forms, lemmas, upos, xpos, features, heads, relations, _, extras = (
        cells[i::N_COLUMNS] for i in range(1, N_COLUMNS)
    )
    _check_tags(upos, features, numbers, file)
    spaces = ["SpaceAfter=No" not in extra for extra in extras]
    sentence = Sentence(forms, spaces, heads=_heads(heads, numbers, file))
    for name, column in (("LEMMA", lemmas), ("POS", upos), ("TAG", xpos)):
        if column.count("_") < len(column):
            sentence.columns[name] = _without_blanks(column)
    if contents.has_features:
        sentence.columns["MORPH"] = features
        if "_" in upos:
            # "_" is an empty bundle on a word that is annotated, else a missing one.
            pairs = zip(features, upos, strict=True)
            sentence.columns["MORPH"] = ["" if x == y == "_" else x for x, y in pairs]
    if sentence.heads:
        names = _without_blanks(relations)
        sentence.columns["DEP"] = ["ROOT" if x == "root" else x for x in names]
    if contents.has_entities:
        tags = list(map(_entity_tag, extras))
        if "" in tags and not contents.writes_outside:
            tags = [tag or "O" for tag in tags]
        is_empty = tags.count("O") == len(tags)
        sentence.entities = [] if is_empty else entities_of(tags, numbers, file)
    done = 0
    for number, start, end, token in tokens:
        if not done <= start < end - 1 < len(forms):
            raise file.error(
                number, f"expected a range of the sentence's words: {token[0]}."
            )
        # Words that spell their token ("do", "n't") stay joined in the text.
        spelled = "".join(forms[start:end]) == token[1]
        spaces[start : end - 1] = [not spelled] * (end - start - 1)
        spaces[end - 1] = "SpaceAfter=No" not in token[9]
        sentence.multiwords.append((start, end, token[1]))
        done = end
    return sentence


@lru_cache(maxsize=256)
def _ids(length: int) -> list[str]:
    return list(map(str, range(1, length + 1)))


def _separate_words(
    rows: list[str], numbers: Sequence[int], file: File
) -> tuple[list[str], list[int], list[Token]]:
    """The words' cells, their lines, and the multi-word tokens; no empty nodes."""
    words: list[str] = []
    lines: list[int] = []
    tokens = []
    for number, row in zip(numbers, rows, strict=True):
        cells = [cell.strip() or "_" for cell in row.split("\t")]
        if len(cells) != N_COLUMNS:
            raise file.error(
                number,
                f"expected {N_COLUMNS} columns separated by tabs, found {len(cells)}.",
            )
        expected = str(len(lines) + 1)
        if cells[0] == expected:
            words += cells
            lines.append(number)
        elif (span := RANGE.fullmatch(cells[0])) and span[1] == expected:
            tokens.append((number, len(lines), int(span[2]), cells))
        elif not EMPTY_NODE.fullmatch(cells[0]):
            raise file.error(
                number, f"expected the word id {expected}, found {cells[0]!r}."
            )
    if not words:
        raise file.error(numbers[0], "expected a sentence with at least one word.")
    return words, lines, tokens


def _check_tags(
    upos: Sequence[str], features: Sequence[str], numbers: Sequence[int], file: File
) -> None:
    if not UNIVERSAL_TAGS.issuperset(upos):
        i = next(i for i, tag in enumerate(upos) if tag not in UNIVERSAL_TAGS)
        raise file.error(
            numbers[i],
            f"expected a Universal Dependencies tag or _ in column 4, found "
            f"{upos[i]!r}. Other tags belong in column 5. To read only words and tags, "
            f"pass {option('format', 'columns')}.",
        )
    if not all(map(_are_features, features)):
        i = list(map(_are_features, features)).index(False)
        raise file.error(
            numbers[i],
            f"expected Name=Value|Name=Value or _ in column 6, found {features[i]!r}.",
        )


@lru_cache(maxsize=4096)
def _are_features(cell: str) -> bool:
    return bool(FEATURES.fullmatch(cell))


@lru_cache(maxsize=4096)
def _entity_tag(extras: str) -> str:
    for key, _, tag in (part.partition("=") for part in extras.split("|")):
        if key == "NE" or (key in ENTITY_KEYS and SPAN_TAG.fullmatch(tag)):
            return tag
    return ""


def _heads(
    cells: Sequence[str], numbers: Sequence[int], file: File
) -> list[int] | None:
    if cells.count("_") == len(cells):
        return None
    heads = []
    for i, head in enumerate(cells):
        if head == "_":
            continue
        if not (head.isdecimal() and len(head) < 7 and int(head) <= len(cells)):
            raise file.error(
                numbers[i],
                f"expected a head from 0 to {len(cells)} or _ in column 7: {head!r}.",
            )
        heads.append(int(head) - 1 if int(head) else i)
    return heads if len(heads) == len(cells) else None


def _without_blanks(cells: list[str]) -> list[str]:
    return ["" if x == "_" else x for x in cells] if "_" in cells else cells
