"""The lemmas of the training data, counted, and cleared of what must not be learned."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from spacy.strings import get_string_id
from spacy.training import Example

from ..arrays import Flags, Hashes
from .edits import APOSTROPHES, MAX_LETTERS, Edit, find_edit, fold, upper
from .tokens import read_tokens

# No edit adds a digit, or changes a word into an address or a link.
DIGIT = re.compile(r"\d")
ADDRESS = re.compile(r"@|://|\w\.\w\w")
# A word needs its context if it has a second lemma this often under one analysis.
MIN_SECOND_LEMMA = 3


class Pair(NamedTuple):
    """A word and its lemma, as typed and as edits see them."""

    word: str
    lemma: str
    folded_word: str
    folded_lemma: str
    edit: Edit


class Treebank:
    """The tokens' `rows`, and each one's place in `pairs`, or -1 for no lemma."""

    def __init__(self, examples: list[Example], language: str) -> None:
        self.language = language
        docs = [example.reference for example in examples]
        self.rows, self.lengths = read_tokens(docs)
        hashes, first, inverse = np.unique(
            self.rows[:, [0, -1]], return_index=True, return_inverse=True, axis=0
        )
        owners = np.arange(len(docs)).repeat(self.lengths)
        pairs = [
            self._pair(*(docs[owner].vocab.strings[key] for key in keys))
            for keys, owner in zip(hashes.tolist(), owners[first], strict=True)
        ]
        texts: list[set[Hashable]] = [set() for _ in pairs]
        names = [_text_of(example, i) for i, example in enumerate(examples)]
        for number, owner in zip(
            inverse.ravel().tolist(), owners.tolist(), strict=True
        ):
            if len(texts[number]) < 2:
                texts[number].add(names[owner])
        private = _private_additions(pairs, texts)
        self.pairs, self.numbers = pairs, inverse.ravel()
        self.drop(np.array([not _is_usable(pair, private) for pair in pairs]))

    def drop(self, unwanted: Flags) -> None:
        """Treat the tokens of the flagged pairs as having no lemma."""
        kept = np.logical_not(unwanted)
        self.pairs = list(compress(self.pairs, kept))
        self.numbers = np.r_[np.where(kept, kept.cumsum() - 1, -1), -1][self.numbers]

    def count(self, *columns: int) -> Iterable[tuple[Pair, tuple[int, ...], int]]:
        """Each distinct pair with its values in `columns`, and its number of tokens."""
        table = np.c_[self.numbers, self.rows[:, columns].view(np.int64)]
        counts = Counter(map(tuple, table[self.numbers >= 0].tolist()))
        return ((self.pairs[key[0]], key[1:], n) for key, n in counts.items())

    def apostrophe(self) -> str:
        lemmas = "".join(pair.lemma for pair in self.pairs)
        return max(APOSTROPHES, key=lemmas.count)

    def ambiguous_words(self) -> Hashes:
        """The hashes of every usual spelling of the words that need their context."""
        lemmas: dict[Hashable, Counter[str]] = defaultdict(Counter)
        words = set()
        for pair, analysis, n in self.count(1, 2, 3):
            counts = lemmas[pair.folded_word, analysis]
            counts[pair.folded_lemma] += n
            if len(counts) > 1 and counts.most_common(2)[1][1] >= MIN_SECOND_LEMMA:
                words.add(pair.folded_word)
        spellings = [
            (upper(word[:n], self.language) + word[n:]).replace("'", apostrophe)
            for word in words
            for n in (0, 1, len(word))
            for apostrophe in APOSTROPHES
        ]
        return np.unique(np.array(list(map(get_string_id, spellings)), np.uint64))

    def _pair(self, word: str, lemma: str) -> Pair:
        folded_word, folded_lemma = fold([word, lemma], self.language)
        if folded_lemma == folded_word.replace(",", "") and re.search(r"\d", word):
            # That is a style, as an edit would have to add digits.
            folded_lemma = folded_word
        edit = find_edit(folded_word[:MAX_LETTERS], folded_lemma[:MAX_LETTERS])
        return Pair(word, lemma, folded_word, folded_lemma, edit)


def _text_of(example: Example, number: int) -> Hashable:
    text_id = getattr(example, "text_id", None)
    return (number,) if text_id is None else text_id


def _private_additions(pairs: list[Pair], texts: list[set[Hashable]]) -> set[str]:
    """The added letters that the words and lemmas of only one text have."""
    adders: dict[str, set[Hashable]] = defaultdict(set)
    for pair, names in zip(pairs, texts, strict=True):
        adders[pair.edit.add_start] |= names
        adders[pair.edit.add_end] |= names
    lines = [f"{pair.folded_word}\n{pair.folded_lemma}" for pair in pairs]
    private = set()
    for letters, names in adders.items():
        if letters and len(names) < 2:
            holders = (i for i, line in enumerate(lines) if letters in line)
            if len(names.union(*(texts[i] for i in islice(holders, 50)))) < 2:
                private.add(letters)
    return private


def _is_usable(pair: Pair, private: set[str]) -> bool:
    if pair.word.isspace() or max(len(pair.word), len(pair.lemma)) > MAX_LETTERS:
        return False
    # `spacy convert` keeps CoNLL-U's mark for a missing lemma.
    if pair.lemma.strip() in ("", "_"):
        return False
    is_private = not private.isdisjoint(pair.edit[2:])
    return not is_private and adds_only_letters(pair.edit, pair.folded_lemma)


def adds_only_letters(edit: Edit, lemma: str) -> bool:
    added = edit.add_start + edit.add_end
    return not (added and (DIGIT.search(added) or ADDRESS.search(lemma)))
