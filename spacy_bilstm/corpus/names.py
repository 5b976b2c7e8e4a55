"""The usual names of columns, and finding a column by name or by number."""

import re
from collections.abc import Sequence

from ..errors import InputError

# Each list is in tiers: a later tier counts only if no earlier name is there.
TEXT_NAMES = [
    {"text"},
    {
        *("texts", "sentence", "content", "body", "review", "reviewtext", "comment"),
        *("commenttext", "message", "tweet", "tweettext", "document", "question"),
        *("utterance", "headline", "title", "description", "post", "phrase"),
    },
]
LABEL_NAMES = [
    {"label", "labels", "cats"},
    {
        *("class", "classes", "category", "categories", "target", "sentiment"),
        *(
            "intent",
            "topic",
            "topics",
            "tag",
            "tags",
            "polarity",
            "emotion",
            "emotions",
        ),
    },
]
WORD_NAMES = {"word", "words", "token", "tokens", "form"}
TAG_NAMES = {"tag", "pos", "upos", "xpos", "label", "ner", "chunk", "iob", "entity"}
_ANY_NAME = set().union(*TEXT_NAMES, *LABEL_NAMES, WORD_NAMES)


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name[:200]).casefold()


def is_header(cells: Sequence[str]) -> bool:
    """Whether a row has a usual name in it."""
    return any(plain(cell) in _ANY_NAME for cell in cells)


def usual_columns(names: Sequence[str], tiers: list[set[str]]) -> list[int]:
    for tier in tiers:
        if found := [i for i, name in enumerate(names) if plain(name) in tier]:
            return found
    return []


def named_columns(names: Sequence[str], wanted: str) -> list[int]:
    """The columns that have a name, if need be in another letter case."""
    exact = [i for i, name in enumerate(names) if name.strip() == wanted.strip()]
    return exact or [i for i, name in enumerate(names) if plain(name) == plain(wanted)]


def is_number(column: str | None) -> bool:
    return column is not None and column.strip().isdecimal()


def choose_column(
    names: Sequence[str], wanted: str | None, role: str, source: object
) -> int:
    """Find the "text" or "label" column. `wanted` is a name, or a number from 1."""
    flag = flag_for(role)
    listed = ", ".join(f"{i} {name[:30]!r}" for i, name in enumerate(names[:30], 1))
    if wanted is None:
        found = usual_columns(names, TEXT_NAMES if role == "text" else LABEL_NAMES)
    elif is_number(wanted):
        found = [int(wanted) - 1] if 1 <= int(wanted) <= len(names) else []
    else:
        found = named_columns(names, wanted)
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"has several columns that could be the {role}"
    elif wanted is None:
        problem = f"has no column with a usual name for the {role}"
    else:
        problem = f"has no column {wanted!r}"
    raise InputError(f"{source} {problem}. Choose one with {flag}. Columns: {listed}.")


def flag_for(role: str) -> str:
    return f"--{role}-column (in a config, the reader's {role}_column)"


def unique_names(names: list[str]) -> list[str]:
    """Give nameless and repeated columns a name that has their number."""
    return [
        name if name and name not in names[:i] else f"{name or 'column'}_{i + 1}"
        for i, name in enumerate(names)
    ]
