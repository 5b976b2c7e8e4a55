"""The CoNLL-U format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from spacy.parts_of_speech import IDS as POS_IDS

from .files import bad_line
from .items import Sentence

N_COLUMNS = 10
RANGE = re.compile(r"(\d{1,6})-(\d{1,6})", re.ASCII)
EMPTY_NODE = re.compile(r"\d+\.\d+")
FEATURES = re.compile(r"_|[^|=]+=[^|=]+(\|[^|=]+=[^|=]+)*")

Row = tuple[int, list[str]]


def read_conllu(lines: Iterable[str], name: Path | str) -> Iterator[Sentence]:
    block: list[str] = []
    rows: list[Row] = []
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if line:
            block.append(line)
            if not line.startswith("#"):
                rows.append((number, line.split("\t")))
        elif rows:
            yield _parse(rows, block, name)
            block, rows = [], []
    if rows:
        yield _parse(rows, block, name)


def _parse(rows: list[Row], lines: list[str], name: Path | str) -> Sentence:
    words: list[Row] = []
    tokens: list[tuple[int, int, int, list[str]]] = []
    for number, cells in rows:
        if len(cells) != N_COLUMNS:
            raise bad_line(
                name,
                number,
                f"expected {N_COLUMNS} columns separated by tabs, found {len(cells)}.",
            )
        cells = [cell.strip() or "_" for cell in cells]
        expected = str(len(words) + 1)
        if cells[0] == expected:
            _check_word(cells, name, number)
            words.append((number, cells))
        elif (span := RANGE.fullmatch(cells[0])) and span[1] == expected:
            tokens.append((number, len(words), int(span[2]), cells))
        elif not EMPTY_NODE.fullmatch(cells[0]):
            raise bad_line(
                name, number, f"expected the word id {expected}, found {cells[0]!r}."
            )
    if not words:
        raise bad_line(name, rows[0][0], "expected a sentence with at least one word.")
    _, forms, lemmas, upos, xpos, features, _, relations, _, extras = map(
        list, zip(*(cells for _, cells in words), strict=True)
    )
    spaces = ["SpaceAfter=No" not in extra for extra in extras]
    sentence = Sentence(forms, spaces, heads=_heads(words, name), lines=lines)
    sentence.starts_document = any(line.startswith("# newdoc") for line in lines)
    sentence.columns = {
        "LEMMA": _without_blanks(lemmas),
        "POS": _without_blanks(upos),
        "TAG": _without_blanks(xpos),
        # "_" is an empty bundle on a word that is annotated, else a missing one.
        "MORPH": [
            "" if bundle == pos == "_" else bundle
            for bundle, pos in zip(features, upos, strict=True)
        ],
    }
    if sentence.heads:
        sentence.columns["DEP"] = [
            "ROOT" if relation == "root" else relation
            for relation in _without_blanks(relations)
        ]
    done = 0
    for number, start, end, cells in tokens:
        if not done <= start < end - 1 < len(words):
            raise bad_line(
                name, number, f"expected a range of the sentence's words: {cells[0]}."
            )
        # Words that spell their token ("do", "n't") stay joined in the text.
        spelled = "".join(forms[start:end]) == cells[1]
        spaces[start : end - 1] = [not spelled] * (end - start - 1)
        spaces[end - 1] = "SpaceAfter=No" not in cells[9]
        sentence.multiwords.append((start, end, cells[1]))
        done = end
    return sentence


def _check_word(cells: list[str], name: Path | str, number: int) -> None:
    if cells[3] != "_" and cells[3] not in POS_IDS:
        raise bad_line(
            name,
            number,
            f"expected a Universal Dependencies tag or _ in column 4, found "
            f"{cells[3]!r}. Other tags belong in column 5.",
        )
    if not _are_features(cells[5]):
        raise bad_line(
            name,
            number,
            f"expected Name=Value|Name=Value or _ in column 6, found {cells[5]!r}.",
        )


@lru_cache(maxsize=4096)
def _are_features(cell: str) -> bool:
    return bool(FEATURES.fullmatch(cell))


def _heads(words: list[Row], name: Path | str) -> list[int] | None:
    heads = []
    for i, (number, cells) in enumerate(words):
        head = cells[6]
        if head == "_":
            continue
        if not (head.isdecimal() and len(head) < 7 and int(head) <= len(words)):
            raise bad_line(
                name,
                number,
                f"expected a head from 0 to {len(words)} or _ in column 7: {head!r}.",
            )
        heads.append(int(head) - 1 if int(head) else i)
    return heads if len(heads) == len(words) else None


def _without_blanks(cells: list[str]) -> list[str]:
    return ["" if cell == "_" else cell for cell in cells]
