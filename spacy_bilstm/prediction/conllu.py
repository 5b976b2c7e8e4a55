"""Format records as CoNLL-U."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from spacy.attrs import IS_SPACE, ORTH, SENT_START, SPACY
from spacy.tokens import Doc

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
    lines: list[str] = []
    for record in records:
        comments = [
            _comment(f"predicted_{name}", value)
            for name, value in record.whole.items()
            if name != "entities"
        ]
        if isinstance(record.item, Sentence) and record.item.lines:
            lines += _fill_in(record.item.lines, record, comments)
        else:
            lines += _write_anew(record, comments)
    return "\n".join([*lines, ""])


def _fill_in(lines: list[str], record: Record, comments: list[str]) -> Iterator[str]:
    """The input's own lines, with the predictions in their columns."""
    yield from (line for line in lines if line[0] == "#")
    yield from comments
    rows = [line.split("\t") for line in lines if line[0] != "#"]
    words = [cells for cells in rows if cells[0].isdecimal()]
    filled = zip(*_with_predictions([*zip(*words, strict=True)], record), strict=True)
    for cells in rows:
        yield "\t".join(next(filled) if cells[0].isdecimal() else cells)
    yield ""


def _write_anew(record: Record, comments: list[str]) -> Iterator[str]:
    item = record.item
    forms, has_space, firsts = _words_of(record.doc)
    extras = ["_"] * len(forms)
    if isinstance(item, Sentence):
        firsts = firsts[:1]
        for name, values in item.columns.items():
            extras = list(map(partial(_add_extra, _cell(name)), extras, values))
    elif item.row:
        kept = [(k, v) for k, v in item.row.items() if v != item.text]
        comments = [_comment(name, value) for name, value in kept] + comments
    extras = [
        cell if space else _add_extra("SpaceAfter", cell, "No")
        for cell, space in zip(extras, has_space, strict=True)
    ]
    bounds = list(pairwise([*firsts, len(forms)]))
    ids = [str(i + 1) for start, end in bounds for i in range(end - start)]
    blank = ["_"] * len(forms)
    columns = _with_predictions([ids, forms, *[blank] * 7, extras], record)
    lines = list(map("\t".join, zip(*columns, strict=True)))
    spaced = [f + " " * space for f, space in zip(forms, has_space, strict=True)]
    for start, end in bounds:
        yield from comments
        yield _comment("text", "".join(spaced[start:end]))
        yield from lines[start:end]
        yield ""


def _words_of(doc: Doc) -> tuple[list[str], list[bool], list[int]]:
    """The words, whether space follows each, and the places where sentences start."""
    forms: list[str] = []
    has_space: list[bool] = []
    firsts, starts = [], True
    table = doc.to_array([IS_SPACE, ORTH, SPACY, SENT_START]).tolist()
    for is_space, orth, space, sentence_start in table:
        starts |= sentence_start == 1
        if is_space:
            has_space[-1:] = [True] if forms else []
            continue
        if starts:
            firsts.append(len(forms))
        forms.append(doc.vocab.strings[orth])
        has_space.append(space == 1)
        starts = False
    if forms:
        has_space[-1] = True
    return forms, has_space, firsts


def _with_predictions(
    columns: list[Sequence[str]], record: Record
) -> list[Sequence[str]]:
    for name, values in record.words.items():
        if name in COLUMNS:
            columns[COLUMNS[name]] = [value or "_" for value in values]
        elif name in MISC_NAMES:
            add = partial(_add_extra, MISC_NAMES[name])
            columns[-1] = list(map(add, columns[-1], values))
    return columns


def _add_extra(key: str, cell: str, value: Any) -> str:
    """Set a key in the last column."""
    if value is False:
        return cell
    kept = [p for p in cell.split("|") if p != "_" and not p.startswith(f"{key}=")]
    return "|".join([*kept, f"{key}={'Yes' if value is True else _cell(value)}"])


def _comment(name: str, value: Any) -> str:
    return " ".join(f"# {name} = {as_string(value)}".split())


def _cell(value: Any) -> str:
    return "_".join(as_string(value).replace("|", "/").split())
