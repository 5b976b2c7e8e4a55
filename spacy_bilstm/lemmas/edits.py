"""How a word is turned into its lemma: an edit of its letters, then a style."""

from difflib import SequenceMatcher
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints

Letters = NDArray[np.uint32]

APOSTROPHES = "'’‘ʼ"
# In these languages the capital of i is İ, and that of ı is I.  # noqa: RUF003
DOTTED_I_LANGUAGES = ("tr", "az")
# Longer words are their own lemmas.
MAX_LETTERS = 64
# The styles. The last one drops the commas between a number's digits.
LOWER, TITLE, UPPER, AS_TYPED, NO_COMMAS = range(5)


class Edit(NamedTuple):
    """The number of letters to cut from each end, and the letters to add there."""

    cut_start: int
    cut_end: int
    add_start: str
    add_end: str

    def apply(self, word: str) -> str:
        cut_start, cut_end, add_start, add_end = self
        return add_start + word[cut_start : len(word) - cut_end] + add_end


NO_EDIT = Edit(0, 0, "", "")


def find_edit(word: str, lemma: str) -> Edit:
    """Keep the common start or, where there is hardly any, the longest common part."""
    i, j, size = 0, 0, len(commonprefix([word, lemma]))  # noqa: RUF071
    if size < min(3, len(word), len(lemma)):
        match = SequenceMatcher(None, word, lemma).find_longest_match()
        if match.size >= size + 3:
            i, j, size = match
    return Edit(i, len(word) - i - size, lemma[:j], lemma[j + size :])


def straighten(text: str) -> str:
    for apostrophe in APOSTROPHES[1:]:
        text = text.replace(apostrophe, "'")
    return text


def lower(text: str, language: str) -> str:
    """Lower case that keeps each letter's place, which `str.lower` does not for İ."""
    if language in DOTTED_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def upper(text: str, language: str) -> str:
    if language in DOTTED_I_LANGUAGES:
        text = text.replace("i", "İ")
    return text.upper()


def fold(words: list[str], language: str) -> list[str]:
    """The words as edits see them: in lower case, with straight apostrophes."""
    return [lower(straighten(word), language) for word in words]


def apply_style(lemma: str, style: int, language: str) -> str:
    if style == AS_TYPED:
        return lemma
    lemma = lower(lemma, language)
    if style == TITLE:
        return upper(lemma[0], language) + lemma[1:]
    if style == UPPER:
        return upper(lemma, language)
    return lemma.replace(",", "") if style == NO_COMMAS else lemma


def code_points(text: str) -> Letters:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def bounds_of(words: list[str], gap: int = 0) -> Ints:
    """Where each word starts when they are joined `gap` apart, and then the end."""
    return np.array([0, *accumulate([len(word) + gap for word in words])])


def encode(words: list[str], language: str) -> tuple[Letters, Letters, Ints]:
    """The words as typed and folded, with a space after each, and their bounds."""
    # The spaces let a final sigma be lowered as it is in a word alone.
    text = straighten(" ".join(words))
    return code_points(text), code_points(lower(text, language)), bounds_of(words, 1)
