"""Find abbreviations by the full stop that mostly follows them, as Punkt does.

The tokenizer parts the stop from those that it does not list, and the network takes
most stops that stand alone for the end of a sentence.
"""

import numpy as np
from spacy.strings import get_string_id

from ..arrays import Flags, Hashes, Ints, find
from .vocabulary import WordCounts, hash_words

FULL_STOP = get_string_id(".")
MAX_LETTERS, MIN_COUNT, MIN_SHARE = 6, 3, 0.5


def words_before_stops(
    orths: Hashes, spaces: Flags, starts: Flags, ends: Ints
) -> Hashes:
    """The words that a full stop touches, unless they open a sentence or end a text.

    ends: where each text ends
    """
    is_stop = orths == FULL_STOP
    is_stop[ends - 1] = False
    return orths[:-1][is_stop[1:] & ~spaces[:-1] & ~starts[:-1]]


def find_abbreviations(counts: WordCounts) -> Hashes:
    """Sorted hashes, of the words without their stops."""
    stopped, total = counts.before_stops.copy(), counts.occurrences.copy()
    for form, count in counts.occurrences.items():
        if form.endswith("."):
            stopped[form[:-1]] += count
            total[form[:-1]] += count
    found = [
        word
        for word, count in stopped.items()
        if word.isalpha() and 1 < len(word) <= MAX_LETTERS
        if count >= max(MIN_COUNT, MIN_SHARE * total[word])
    ]
    return np.sort(hash_words(found))


def follow_abbreviations(orths: Hashes, spacing: Ints, abbreviations: Hashes) -> Ints:
    """The places of the words that come after an abbreviation and its stop."""
    [places] = (orths[1:-1] == FULL_STOP).nonzero()
    if len(places):
        # The highest bit of a word's spacing is for the gap before the previous word.
        places = places[
            (spacing[places + 2] < 4) & (find(abbreviations, orths[places]) >= 0)
        ]
    return places + 2
