"""What an encoder keeps of its training data's words."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from spacy.strings import get_string_id

from ..arrays import Hashes

MAX_FORMS = 100_000
# No number, address or link.
PLAIN_WORD = re.compile(r"[^\d\s@/\\.:_=+]{1,40}")

HalfHashes = NDArray[np.uint32]


@dataclass
class WordCounts:
    """For each word as typed: how often it occurs, in how many different texts, and
    how often `abbreviations.words_before_stops` finds it in a teacher's."""

    occurrences: Counter[str] = field(default_factory=Counter)
    texts: Counter[str] = field(default_factory=Counter)
    before_stops: Counter[str] = field(default_factory=Counter)

    def add(self, other: Self) -> None:
        self.occurrences.update(other.occurrences)
        self.texts.update(other.texts)
        self.before_stops.update(other.before_stops)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """It holds words as hashes, so that a saved model gives no one's text away.

    words, counts: the lower-cased words of the table's rows, from row 1
    seen: every lower-cased training word, sorted; in format 1 the heads have it
    forms: the plain words that several texts had, for `neighbours` to list
    characters: the code points of the character table's rows
    lookups: what `lookups.load_lookups` gives
    vectors, vector_size: what `vectors.describe_vectors` and `typical_size` give
    """

    words: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    seen: HalfHashes = field(default_factory=lambda: np.zeros(0, np.uint32))
    forms: list[str] = field(default_factory=list)
    characters: NDArray[np.uint32] | None = None
    lookups: dict[str, Any] | None = None
    vectors: dict[str, Any] | None = None
    vector_size: float = 1.0

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        if isinstance(saved["words"], list):
            # Format 1 has the words as text.
            saved = {**saved, "words": hash_words(saved["words"])}
        return cls(**saved)

    def extend(self, found: WordCounts, *, min_freq: int, max_size: int) -> Self:
        """Add words and characters. Those that are there keep their rows."""
        forms = dict(found.occurrences.most_common())
        lowered: Counter[int] = Counter()
        for form, count in forms.items():
            lowered[get_string_id(form.lower())] += count
        known = zip(self.words.tolist(), self.counts.tolist(), strict=True)
        counts = {word: max(count, lowered[word]) for word, count in known}
        for word, count in lowered.most_common():
            if count >= min_freq and len(counts) < max_size:
                counts.setdefault(word, count)
        shared = (
            form
            for form, count in forms.items()
            if found.texts[form] > 1 and count >= min_freq
            if PLAIN_WORD.fullmatch(form)
        )
        return replace(
            self,
            words=np.array(list(counts), np.uint64),
            counts=np.array(list(counts.values()), np.int32),
            seen=np.union1d(self.seen, halve(np.array(list(lowered), np.uint64))),
            forms=list(dict.fromkeys([*self.forms, *shared]))[:MAX_FORMS],
            characters=self._extend_characters(forms),
        )

    def _extend_characters(self, forms: dict[str, int]) -> NDArray[np.uint32] | None:
        if self.characters is None:
            return None
        # Characters of a single word train the row for unknown ones.
        n_forms = Counter(c for form in forms for c in set(form))
        common = [ord(c) for c, n in n_forms.items() if n > 1 or forms.get(c, 0) > 1]
        new = np.setdiff1d(np.array(common, np.uint32), self.characters)
        return np.append(self.characters, new)


def hash_words(words: list[str]) -> Hashes:
    return np.fromiter(map(get_string_id, words), np.uint64, len(words))


def halve(hashes: Hashes) -> HalfHashes:
    """Half a hash is enough to tell whether a word was seen."""
    return hashes.astype(np.uint32)
