"""Format predictions as CoNLL-U."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..corpus.items import Sentence, Text
from .records import Columns, Item, Predictions
from .writers import as_string

PLACES = {"lemma": 2, "pos": 3, "tag": 4, "morph": 5}
MISC_NAMES = {
    "entity": "NE",
    "sentence_probability": "SentProb",
    "tag_probability": "TagProb",
    "lemma_probability": "LemmaProb",
    "entity_probability": "NEProb",
    "unknown": "Unknown",
}
# The characters of a text's comments that its later sentences repeat. With no limit,
# the output would grow with the square of a row's length.
MAX_REPEATED = 200


def format_conllu(predictions: Predictions) -> str:
    writer = _Writer(predictions)
    names = [f"predicted_{name}" for name in predictions.for_texts]
    lines: list[str] = []
    for item, (first, last), sentences, *values in zip(
        predictions.items,
        predictions.words.bounds,
        predictions.words.sentences,
        *predictions.for_texts.values(),
        strict=True,
    ):
        comments = list(map(_comment, names, values))
        if isinstance(item, Sentence) and item.lines:
            lines += writer.fill_in(item.lines, first, comments)
        elif sentences:
            is_gold = isinstance(item, Sentence) and item.is_sentence
            spans = [(first, last)] if is_gold else sentences
            lines += writer.write_anew(item, spans, comments)
    return "\n".join([*lines, ""])


class _Writer:
    """Holds the cells of all the words of a chunk."""

    def __init__(self, predictions: Predictions) -> None:
        self.words, columns = predictions.words, predictions.for_words
        self.cells = {
            place: _cells(name, columns[name])
            for name, place in PLACES.items()
            if name in columns
        }
        misc = {key: columns[k] for k, key in MISC_NAMES.items() if k in columns}
        self.misc_keys = tuple(f"{key}=" for key in misc)
        self.misc = _misc(misc, len(self.words.forms))
        self.forms = _cells("word", self.words.forms)

    def fill_in(self, lines: list[str], word: int, comments: list[str]) -> list[str]:
        """The input's own lines, with the predictions in their columns."""
        replaced = tuple(comment.partition("=")[0] + "=" for comment in comments)
        filled = [x for x in lines if x[0] == "#" and not x.startswith(replaced)]
        filled += comments
        for cells in (line.split("\t") for line in lines if line[0] != "#"):
            if cells[0].isdecimal() and not cells[1].isspace():
                for place, values in self.cells.items():
                    cells[place] = values[word]
                if self.misc_keys:
                    kept = (
                        f"{part}|"
                        for part in cells[9].split("|")
                        if part != "_" and not part.startswith(self.misc_keys)
                    )
                    cells[9] = ("".join(kept) + self.misc[word])[:-1] or "_"
                word += 1
            filled.append("\t".join(cells))
        return [*filled, ""]

    def write_anew(
        self, item: Item, spans: list[tuple[int, int]], comments: list[str]
    ) -> Iterator[str]:
        comments = _row_comments(item) + comments
        repeated = _short_ones(comments)
        for start, end in spans:
            forms, spaces = self.forms[start:end], self.words.has_space[start:end]
            yield from comments
            spaced = [f + " " if s else f for f, s in zip(forms, spaces, strict=True)]
            yield "# text = " + "".join(spaced).rstrip()
            own = _misc(_word_columns(item), end - start)
            misc = [
                (f"{a}{b}" if space else f"{a}SpaceAfter=No|{b}")[:-1] or "_"
                for a, b, space in zip(own, self.misc[start:end], spaces, strict=True)
            ]
            blank = ["_"] * len(forms)
            rest = [
                self.cells[place][start:end] if place in self.cells else blank
                for place in range(2, 9)
            ]
            ids = map(str, range(1, len(forms) + 1))
            yield "\n".join(map("\t".join, zip(ids, forms, *rest, misc, strict=True)))
            yield ""
            comments = repeated


def _cells(name: str, values: list[str]) -> list[str]:
    convert = _sort_features if name == "morph" else _one_line
    cells = {value: convert(value) or "_" for value in set(values)}
    return list(map(cells.__getitem__, values))


@lru_cache(maxsize=4096)
def _sort_features(bundle: str) -> str:
    """Universal Dependencies ignores letter case in this order, and spaCy does not."""
    features = [
        name + sign + ",".join(sorted(values.split(","), key=str.lower))
        for name, sign, values in (part.partition("=") for part in bundle.split("|"))
    ]
    return "|".join(sorted(features, key=str.lower))


def _misc(columns: Columns, n_words: int) -> list[str]:
    """Each word's entries for the last column, with a bar after each entry."""
    entries = []
    for key, values in columns.items():
        written = {value: _entry(key, value) for value in set(values)}
        entries.append(map(written.__getitem__, values))
    return list(map("".join, zip(*entries, strict=True))) or [""] * n_words


def _entry(key: str, value: Any) -> str:
    if value is False:
        return ""
    entry = f"{key}={'Yes' if value is True else value}"
    return "_".join(entry.replace("|", "/").split()) + "|"


def _word_columns(item: Item) -> Columns:
    """The input's own columns, without the tokens that are whitespace."""
    if isinstance(item, Text):
        return {}
    return {
        name: [v for v, w in zip(values, item.words, strict=True) if not w.isspace()]
        for name, values in item.columns.items()
    }


def _row_comments(item: Item) -> list[str]:
    """The input's other columns."""
    if not item.row:
        return []
    text = item.text if isinstance(item, Text) else item.words
    alike = [name for name, value in item.row.items() if value == text]
    # If several columns hold the text, any of them may be the id.
    left_out = alike if len(alike) == 1 else {"text"}.intersection(alike)
    return [
        _comment("input_text" if name == "text" else name, value)
        for name, value in item.row.items()
        if name not in left_out
    ]


def _short_ones(comments: list[str]) -> list[str]:
    kept, room = [], MAX_REPEATED
    for comment in comments:
        if len(comment) <= room:
            kept.append(comment)
            room -= len(comment)
    return kept


def _comment(name: str, value: Any) -> str:
    return _one_line(f"# {name} = {as_string(value)}")


def _one_line(text: str) -> str:
    return " ".join(text.split())
