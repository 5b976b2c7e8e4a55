"""Format records as CoNLL-U."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from ..corpus.items import Sentence
from .records import Record
from .writers import as_string

COLUMNS = {"lemma": 2, "pos": 3, "tag": 4, "morph": 5}
MISC_NAMES = {
    "entity": "NE",
    "tag_probability": "TagProb",
    "entity_probability": "NEProb",
    "unknown": "Unknown",
}


def format_conllu(records: list[Record]) -> str:
    return "".join(line + "\n" for record in records for line in _lines(record))


def _lines(record: Record) -> Iterator[str]:
    item = record.item
    comments = [
        _comment(f"predicted_{name}", value)
        for name, value in record.whole.items()
        if name != "entities"
    ]
    if isinstance(item, Sentence) and item.lines:
        yield from (line for line in item.lines if line.startswith("#"))
        yield from comments
        for cells in (line.split("\t") for line in item.lines if line[0] != "#"):
            if cells[0].isdecimal():
                _fill(cells, record.words, int(cells[0]) - 1)
            yield "\t".join(cells)
        yield ""
        return
    given = item.columns if isinstance(item, Sentence) else {}
    if not isinstance(item, Sentence) and item.row:
        kept = [(k, v) for k, v in item.row.items() if v != item.text]
        comments = [_comment(name, value) for name, value in kept] + comments
    table: Any = record.doc.to_array(["IS_SPACE", "ORTH", "SPACY", "SENT_START"])
    is_word = table[:, 0] == 0
    has_space = ((table[:, 2] == 1) | np.append(~is_word[1:], True))[is_word].tolist()
    forms: list[Any] = list(
        map(record.doc.vocab.strings.__getitem__, table[is_word, 1].tolist())
    )
    sentences = np.cumsum((table[:, 3] == 1) & (not isinstance(item, Sentence)))
    firsts = np.flatnonzero(np.diff(sentences[is_word], prepend=-1)).tolist()
    for start, end in pairwise([*firsts, len(forms)]):
        yield from comments
        text = "".join(forms[i] + " " * has_space[i] for i in range(start, end))
        yield _comment("text", text)
        for i in range(start, end):
            misc = [
                f"{_cell(name)}={_cell(values[i])}" for name, values in given.items()
            ]
            misc += [] if has_space[i] else ["SpaceAfter=No"]
            cells = [str(i - start + 1), forms[i], *["_"] * 7, "|".join(misc) or "_"]
            _fill(cells, record.words, i)
            yield "\t".join(cells)
        yield ""


def _fill(cells: list[str], words: dict[str, list[Any]], i: int) -> None:
    for name, values in words.items():
        if name in COLUMNS:
            cells[COLUMNS[name]] = values[i] or "_"
        elif name in MISC_NAMES and values[i] is not False:
            key = MISC_NAMES[name] + "="
            kept = [
                p for p in cells[9].split("|") if p != "_" and not p.startswith(key)
            ]
            value = "Yes" if values[i] is True else _cell(values[i])
            cells[9] = "|".join([*kept, key + value])


def _comment(name: str, value: Any) -> str:
    return " ".join(f"# {name} = {as_string(value)}".split())


def _cell(value: Any) -> str:
    return "_".join(as_string(value).replace("|", "/").split())
