"""The words of several Docs, read as whole columns: Tokens are slow to visit."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc

from ..arrays import Flags

ATTRIBUTES = ["IS_SPACE", "ORTH", "SPACY", "IDX", "LENGTH", "SENT_START"]
ATTRIBUTES += ["TAG", "POS", "MORPH", "LEMMA", "ENT_IOB", "ENT_TYPE"]
# The values of Token.ent_iob.
INSIDE, BEGIN = 1, 3


class Words:
    """A word is a token that is not whitespace. Words are numbered across the Docs."""

    def __init__(self, docs: list[Doc]) -> None:
        self._strings = docs[0].vocab.strings
        keys = [IDS[name] for name in ATTRIBUTES]
        table = np.concatenate([doc.to_array(keys) for doc in docs])
        self._tokens = dict(zip(ATTRIBUTES, table.T, strict=True))
        self._is_word: Flags = self._tokens["IS_SPACE"] == 0
        self._positions = np.flatnonzero(self._is_word)
        self._doc_starts = np.cumsum([0, *map(len, docs)])
        # Where each Doc's words start and end.
        self.bounds = self._pairs(self._positions.searchsorted(self._doc_starts))

    def strings(self, attribute: str) -> list[str]:
        hashes = self._tokens[attribute][self._is_word]
        return _map_distinct(self._strings.__getitem__, hashes)

    def select(self, values: list[Any]) -> Any:
        """From an array for each Doc's tokens, one array for all the words."""
        return np.concatenate(values)[self._is_word]

    def by_doc(self, values: list[Any]) -> list[list[Any]]:
        return [values[start:end] for start, end in self.bounds]

    @cached_property
    def forms(self) -> list[str]:
        return self.strings("ORTH")

    @cached_property
    def has_space(self) -> list[bool]:
        """Whether whitespace, or the end of its Doc, follows each word."""
        followed = np.append(~self._is_word[1:], True)[: len(self._is_word)]
        followed[self._doc_starts[self._doc_starts > 0] - 1] = True
        return (followed | (self._tokens["SPACY"] == 1))[self._is_word].tolist()

    @cached_property
    def sentences(self) -> list[list[tuple[int, int]]]:
        """Where the words of each Doc's sentences start and end."""
        # A sentence that starts on whitespace starts on the next word.
        starts = np.flatnonzero(self._tokens["SENT_START"] == 1)
        firsts = self._positions.searchsorted(np.append(starts, self._doc_starts))
        edges = np.unique(firsts)
        return self._group(edges[:-1], edges[1:])

    @cached_property
    def entities(self) -> list[list[tuple[int, int]]]:
        """Where the words of each Doc's entities start and end."""
        states = self._tokens["ENT_IOB"]
        starts = np.flatnonzero(states == BEGIN)
        stops = np.flatnonzero(np.append(states != INSIDE, True))
        ends = stops[stops.searchsorted(starts, side="right")]
        firsts, lasts = self._positions.searchsorted([starts, ends])
        return self._group(firsts[firsts < lasts], lasts[firsts < lasts])

    def describe(
        self, spans: list[list[tuple[int, int]]]
    ) -> Iterator[list[tuple[str, int, int]]]:
        """The text of each Doc's spans of words, and their offsets in characters."""
        pieces = _map_distinct(self._strings.__getitem__, self._tokens["ORTH"])
        for i in np.flatnonzero(self._tokens["SPACY"]).tolist():
            pieces[i] += " "
        offsets = self._tokens["IDX"][self._is_word]
        starts = offsets.tolist()
        ends = (offsets + self._tokens["LENGTH"][self._is_word]).tolist()
        for (first, last), group in zip(
            self._pairs(self._doc_starts), spans, strict=True
        ):
            text = "".join(pieces[first:last]) if group else ""
            places = ((starts[i], ends[j - 1]) for i, j in group)
            yield [(text[start:end], start, end) for start, end in places]

    def _group(self, starts: Any, ends: Any) -> list[list[tuple[int, int]]]:
        spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
        return [spans[i:j] for i, j in starts.searchsorted(self.bounds).tolist()]

    @staticmethod
    def _pairs(edges: Any) -> list[tuple[int, int]]:
        return list(pairwise(edges.tolist()))


def _map_distinct(convert: Callable[[int], str], keys: Any) -> list[str]:
    distinct, places = np.unique(keys, return_inverse=True)
    return np.array([*map(convert, distinct.tolist())], object)[places].tolist()
