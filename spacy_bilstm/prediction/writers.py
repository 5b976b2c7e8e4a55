"""Format predictions for a terminal, as JSON Lines, or as spaCy's Docs."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from spacy.tokens import Doc, DocBin
from srsly.msgpack import Packer

from .records import FIELDS, Predictions, own_columns, rows_of

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# The columns for words that a Doc has attributes for.
IN_DOC = ("word", *FIELDS, "entity", "sentence")
MAX_WIDTH = 200

as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


class Docs(DocBin):
    """spaCy pickles a DocBin by compressing it, and then drops its user data."""

    def __init__(self) -> None:
        super().__init__(store_user_data=True)

    def extend(self, docs: list[Doc]) -> None:
        """`add` would spend most of its time making a Packer for each Doc."""
        self.store_user_data = False
        for doc in docs:
            self.add(doc)
        self.store_user_data = True
        pack = Packer(use_bin_type=True).pack
        self.user_data += [pack(doc.user_data) for doc in docs]


def format_jsonl(predictions: Predictions) -> str:
    rows = rows_of(predictions.items, predictions.for_items())
    return "\n".join([*map(as_json, rows), ""])


def format_table(predictions: Predictions) -> str:
    if predictions.for_words:
        blocks = _word_tables(predictions)
    else:
        blocks = (
            [f"{printable(k)}: {printable(v)}" for k, v in own_columns(item).items()]
            for item in predictions.items
        )
    names = [printable(name.upper()) for name in predictions.for_texts]
    lines = []
    for block, *values in zip(blocks, *predictions.for_texts.values(), strict=True):
        lines += block
        lines += [f"{k}: {printable(v)}" for k, v in zip(names, values, strict=True)]
        lines.append("")
    return "\n".join([*lines, ""])


def format_docs(predictions: Predictions) -> Docs:
    others = {k: v for k, v in predictions.for_words.items() if k not in IN_DOC}
    columns = {name: predictions.words.by_doc(v) for name, v in others.items()}
    rows = rows_of(predictions.items, columns | predictions.for_texts)
    for doc, row in zip(predictions.docs, rows, strict=True):
        doc.user_data["row"] = _storable(row)
    docs = Docs()
    docs.extend(predictions.docs)
    return docs


def write_text(parts: Iterable[str], file: BinaryIO) -> None:
    for text in parts:
        # JSON input can hold half of a surrogate pair, and this writes it as JSON does.
        file.write(text.encode(errors="backslashreplace"))
        file.flush()


def write_docs(parts: Iterable[Docs], file: BinaryIO) -> None:
    docs = Docs()
    for part in parts:
        docs.merge(part)
    file.write(docs.to_bytes())


def as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        # Spaces read best, but only JSON can hold a number, or a part with a space.
        with suppress(TypeError):
            joined = " ".join(value)
            if joined.count(" ") == len(value) - 1 or not value:
                return joined
    return "" if value is None else as_json(value)


def printable(value: Any) -> str:
    """A terminal would obey the escape codes in a text."""
    return CONTROL.sub(" ", as_string(value))


def _storable(row: dict[str, Any]) -> Any:
    """A DocBin can't hold a date, half a character or a very long number."""
    encoded = as_json(row).encode(errors="replace")
    return json.loads(encoded, parse_int=lambda x: int(x) if len(x) < 19 else x)


def _word_tables(predictions: Predictions) -> Iterator[list[str]]:
    """A table for each item, with an empty line between its sentences."""
    columns = {}
    for name, values in predictions.for_words.items():
        if name != "sentence":
            shown = {value: printable(value) for value in set(values)}
            columns[name.upper()] = list(map(shown.__getitem__, values))
    lengths = {name: list(map(len, cells)) for name, cells in columns.items()}
    rows = list(zip(*columns.values(), strict=True))
    words = predictions.words
    for (first, last), sentences in zip(words.bounds, words.sentences, strict=True):
        widths = [
            min(max([len(name), *values[first:last]]), MAX_WIDTH)
            for name, values in lengths.items()
        ]
        layout = "   ".join(f"%-{width}s" for width in widths)
        table = [layout % tuple(columns), "   ".join("-" * width for width in widths)]
        for start, end in sentences:
            table += [*map(layout.__mod__, rows[start:end]), ""]
        yield list(map(str.rstrip, table[:-1])) if sentences else [""]
