"""The usual names of columns, and finding a column by name or by number."""

import re
from collections.abc import Sequence

from ..errors import InputError
from .items import listed, option, shorten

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
        *("intent", "topic", "topics", "tag", "tags", "polarity", "emotion"),
        "emotions",
    },
]
WORD_NAMES = {"word", "words", "token", "tokens", "form"}
ENTITY_TAG_NAMES = {
    "ner",
    "nertag",
    "nertags",
    "nerlabels",
    "ne",
    "entity",
    "iob",
    "bio",
}
TAG_NAMES = {
    *("tag", "tags", "pos", "postag", "postags", "upos", "xpos", "label", "labels"),
    *("chunk", "chunktags", *ENTITY_TAG_NAMES),
}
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


def is_number(column: str | None) -> bool:
    return column is not None and len(column) < 10 and column.strip().isdecimal()


def given_columns(names: Sequence[str], wanted: str) -> list[int]:
    """The columns with a number from 1, or a name, if need be in another case."""
    if is_number(wanted):
        return [int(wanted) - 1] if 1 <= int(wanted) <= len(names) else []
    exact = [i for i, name in enumerate(names) if name.strip() == wanted.strip()]
    return exact or [i for i, name in enumerate(names) if plain(name) == plain(wanted)]


def choose_column(
    names: Sequence[str], wanted: str | None, role: str, source: object
) -> int:
    """Find the "text" or "label" column. `wanted` is a name, or a number from 1."""
    if wanted is None:
        found = usual_columns(names, TEXT_NAMES if role == "text" else LABEL_NAMES)
    else:
        found = given_columns(names, wanted)
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"has several columns that could be the {role}"
    elif wanted is None:
        problem = f"has no column with a usual name for the {role}"
    else:
        problem = f"has no column {wanted!r}"
    raise InputError(
        f"{source} {problem}. Choose one with {option(f'{role}_column')}. "
        f"Columns: {numbered(names)}."
    )


def numbered(cells: Sequence[str]) -> str:
    return listed([f"{i} {shorten(c, 30)}" for i, c in enumerate(cells[:31], 1)], 30)


def describe_columns(names: Sequence[str], roles: dict[str, list[int]]) -> list[str]:
    """For the summary: which columns have each role, and which have none."""
    used = {i for columns in roles.values() for i in columns}
    unused = [i for i in range(len(names)) if i not in used]
    titles = [shorten(n, 30) if n else f"column {i}" for i, n in enumerate(names, 1)]
    return [
        f"{role}: {listed([titles[i] for i in columns], 12)}"
        for role, columns in (roles | {"other columns": unused}).items()
        if columns
    ]


def unique_names(names: list[str]) -> list[str]:
    """Give nameless and repeated columns a name that has their number."""
    keys: dict[str, None] = {}
    taken = set(names)
    for number, name in enumerate(names, 1):
        key = name
        while not key or key in keys or (key != name and key in taken):
            key = f"{key or 'column'}_{number}"
        keys[key] = None
    return list(keys)
