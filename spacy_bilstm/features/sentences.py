"""What whitespace and quotation marks say about where sentences start."""

import re
from functools import cached_property

import numpy as np
from spacy.attrs import IS_BRACKET, IS_LEFT_PUNCT, IS_QUOTE, SPACY

from ..arrays import Flags, Ints, starts_of
from .words import Words

ATTRIBUTES = [SPACY, IS_QUOTE, IS_BRACKET, IS_LEFT_PUNCT]
# The value of `spacing` for words that all have whitespace between them.
EVENLY_SPACED = 7
MAX_MARKS = 2
LINE_BREAK = r"(?>\r\n|[\n\r\x85\u2028])"
BLANK_LINE = re.compile(rf"{LINE_BREAK}\s*{LINE_BREAK}|[\f\u2029]")


class Layout:
    """Of a batch's words, whose first extra attributes must be ATTRIBUTES.

    is_first: whether a word is the first of its text
    spacing: a bit each for whitespace before the previous word, and before and after
        this one
    """

    def __init__(self, words: Words) -> None:
        self._words = words
        flags = words.extra[:, : len(ATTRIBUTES)] != 0
        flags[:-1, 0] |= ~words.is_word[1:]
        after, self._is_quote, self._is_bracket, self._is_left = flags[words.is_word].T
        self.is_first = np.zeros(len(words), bool)
        self.is_first[starts_of(words.lengths)[words.lengths > 0]] = True
        self._before: Flags = _previous(after) | self.is_first
        self._after: Flags = after | _next(self.is_first)
        self.spacing: Ints = (
            4 * _previous(self._before) + 2 * self._before + self._after
        )

    @cached_property
    def is_forced(self) -> Flags:
        """Whether a word starts a sentence whatever the network says."""
        return self.is_first | self._follows_blank_line()

    def settle(self, starts: Flags) -> Flags:
        """Move starts, which include the forced ones, past quotes and brackets."""
        forced = self.is_forced
        if not (self._is_quote | self._is_bracket).any():
            return starts
        opens, closes = self._find_marks()
        # A closing mark belongs to the sentence before it, and an opening one to the
        # sentence after it.
        while (misplaced := starts & closes & ~forced).any():
            starts = starts & ~misplaced | _previous(misplaced)
        while (misplaced := starts & _previous(opens) & ~forced).any():
            starts = starts & ~misplaced | _next(misplaced)
        return starts

    def _find_marks(self) -> tuple[Flags, Flags]:
        """Languages differ in which quote opens, so the spacing decides that."""
        is_mark, before, after = (
            self._is_quote | self._is_bracket,
            self._before,
            self._after,
        )
        # A run of marks, such as (", has the spacing of the whole run.
        for _ in range(MAX_MARKS):
            before = before | _previous(before & is_mark)
            after = after | _next(after & is_mark)
        opens = self._is_quote & before & ~after
        closes = self._is_quote & ~before & after
        opens |= self._is_bracket & self._is_left
        closes |= self._is_bracket & ~self._is_left
        return opens, closes

    def _follows_blank_line(self) -> Flags:
        words = self._words
        follows = np.zeros(len(words) + 1, bool)
        if len(words) < len(words.is_word):
            [places] = (~words.is_word).nonzero()
            keys, kinds = np.unique(words.spaces, return_inverse=True)
            strings = words.spell_out(keys.tolist())
            gaps: dict[int, str] = {}
            # Each place less its rank is the number of words before it.
            following = (places - np.arange(len(places))).tolist()
            for word, kind in zip(following, kinds.tolist(), strict=True):
                gaps[word] = gaps.get(word, "") + strings[kind]
            follows[[word for word, gap in gaps.items() if BLANK_LINE.search(gap)]] = 1
        return follows[:-1]


def _previous(flags: Flags) -> Flags:
    """Each word's previous word's flag. The first word gets the last one's."""
    return np.concatenate([flags[-1:], flags[:-1]])


def _next(flags: Flags) -> Flags:
    return np.concatenate([flags[1:], flags[:1]])
