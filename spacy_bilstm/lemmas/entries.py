"""The layout of the lexicon: one sorted array of 64-bit entries, with no text in it.

An entry's high bits are the hash of a word, a suffix or a prefix. Its low bits are
either the word's traits, or an edit that may apply and the sources that propose it.
Saved models depend on this layout.
"""

import numpy as np
from spacy.parts_of_speech import IDS

from ..arrays import Hashes

VALUE_BITS = 28
IS_EDIT = 1 << 27
SOURCE_BITS = 8
# These marks start the hashed text, so that an affix never matches a word.
WORD, SUFFIX, PREFIX = "wsp"

# Word classes, as bits. Dictionaries have no class for names.
NOUN, VERB, ADJ, ADV, OTHER, NAME = (1 << bit for bit in range(6))
CLASSES = {"noun": NOUN, "verb": VERB, "aux": VERB, "adj": ADJ, "adv": ADV}
DICTIONARY_CLASSES = NAME - 1
CLASS_OF_POS = np.full(max(IDS.values()) + 1, OTHER)
for _name, _bit in {**CLASSES, "propn": NAME}.items():
    CLASS_OF_POS[IDS[_name.upper()]] = _bit

# An edit's sources. The bits below these are the classes that list it as an exception.
FROM_LOOKUP, FROM_WORD, FROM_AFFIX = 1 << 5, 1 << 6, 1 << 7

# Where each trait starts. The bits below are the classes that list the word as a lemma.
FREQUENCY = 5  # 3 bits: 0 for rare or unknown
CAPITALIZED = 8  # 2 bits: unknown, seldom, often, mostly
LEMMA_CLASSES = 10  # 6 bits: the classes of the training words with this lemma
LEMMA_FORMS = 16  # 3 bits: at least one, two and four such words
LEMMA_CASES = 19  # 2 bits: the lemma was written without, and with, capitals
IS_TRAINING_WORD = 1 << 21


def merge(entries: Hashes) -> Hashes:
    """Sort the entries, and unite the traits of a word and the sources of an edit."""
    entries = np.sort(entries)
    shifts = np.where(entries & IS_EDIT, SOURCE_BITS, VALUE_BITS - 1).astype(np.uint64)
    subjects = entries >> shifts << shifts
    return np.bitwise_or.reduceat(entries, np.unique(subjects, return_index=True)[1])
