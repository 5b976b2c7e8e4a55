"""Kernels that hash words and find the candidate lemmas of a word in the lexicon."""

import numpy as np
from numpy import int64, uint64

from ..arrays import Flags, Hashes, Ints
from ..inference.kernels.compiler import kernel
from .edits import Letters, bounds_of, code_points
from .entries import (
    DICTIONARY_CLASSES,
    FROM_AFFIX,
    FROM_WORD,
    IS_EDIT,
    LEMMA_FORMS,
    PREFIX,
    SOURCE_BITS,
    SUFFIX,
    VALUE_BITS,
    WORD,
)
from .ranker import BUCKET_BITS, Buckets, Lexicon

MAX_CANDIDATES = 48
# The columns of a candidate. TAIL packs the lemma's last three letters.
CUT_START, CUT_END, ADDITION, SOURCES, HASH, TAIL = range(6)
WORD_MARK, SUFFIX_MARK, PREFIX_MARK = map(ord, (WORD, SUFFIX, PREFIX))
MULTIPLIER = uint64(0x9E3779B97F4A7C15)


def make_entries(mark: str, texts: list[str], values: list[int]) -> Hashes:
    hashes = _hash_all(ord(mark), code_points("".join(texts)), bounds_of(texts))
    return hashes >> VALUE_BITS << VALUE_BITS | np.array(values, uint64)


@kernel
def mix(state: int, value: int) -> int:
    """Hash a value into a state. Only unsigned arithmetic is sure to wrap around."""
    product = (uint64(state) * uint64(0x100000001B3) + uint64(value)) * MULTIPLIER
    return int64(product ^ product >> uint64(32))  # type: ignore[return-value]


@kernel
def hash_letters(state: int, letters: Letters, start: int, end: int) -> int:
    for i in range(start, end):
        state = mix(state, letters[i])
    return state


@kernel
def _hash_all(mark: int, letters: Letters, bounds: Ints) -> Hashes:
    hashes = np.empty(len(bounds) - 1, uint64)
    for i in range(len(hashes)):
        hashes[i] = hash_letters(mix(0, mark), letters, bounds[i], bounds[i + 1])
    return hashes


@kernel
def _find(entries: Hashes, buckets: Buckets, hashed: int) -> tuple[int, int]:
    """The range of the entries with this hash."""
    key = uint64(hashed) >> uint64(VALUE_BITS)
    bucket = int64(uint64(hashed) >> uint64(64 - BUCKET_BITS))
    start, limit = int64(buckets[bucket]), int64(buckets[bucket + 1])
    while start < limit and entries[start] >> uint64(VALUE_BITS) < key:
        start += 1
    end = start
    while end < limit and entries[end] >> uint64(VALUE_BITS) == key:
        end += 1
    return start, end  # type: ignore[return-value]


@kernel
def is_entry_of(entry: int, hashed: int) -> bool:
    return bool((uint64(entry) ^ uint64(hashed)) >> uint64(VALUE_BITS) == 0)


@kernel
def find_traits(
    entries: Hashes, buckets: Buckets, held_out: Hashes, hashed: int
) -> int:
    """Entries in `held_out` replace the lexicon's, to make a training word seem new."""
    for i in range(len(held_out)):
        if is_entry_of(held_out[i], hashed):
            return int(int64(held_out[i]) & (IS_EDIT - 1))
    start, end = _find(entries, buckets, hashed)
    if start == end or int64(entries[start]) & IS_EDIT:
        return 0
    return int(int64(entries[start]) & (IS_EDIT - 1))


@kernel
def _edit_of(entry: int) -> int:
    return int((int64(entry) & (IS_EDIT - 1)) >> SOURCE_BITS)


@kernel
def find_candidates(
    lexicon: Lexicon, word: Letters, held_out: Hashes, found: Ints
) -> int:
    """Fill `found` with the word's possible lemmas, itself first, and count them."""
    entries, buckets, edits, additions, letters, endings = lexicon
    size, start_state = len(word), mix(0, WORD_MARK)

    def propose(n: int, cut_start: int, cut_end: int, addition: int, by: int) -> int:
        first, middle = additions[2 * addition], additions[2 * addition + 1]
        last, stem = additions[2 * addition + 2], size - cut_start - cut_end
        if stem < 0 or stem + last - first == 0 or n == MAX_CANDIDATES:
            return n
        hashed, tail = start_state, 0
        for i in range(first, last + stem):
            if i < middle:
                letter = letters[i]
            elif i < middle + stem:
                letter = word[i - middle + cut_start]
            else:
                letter = letters[i - stem]
            hashed, tail = mix(hashed, letter), (tail & 2**42 - 1) << 21 | letter
        for i in range(n):
            if found[i, HASH] == hashed:
                found[i, SOURCES] |= by
                return n
        found[n, CUT_START], found[n, CUT_END] = cut_start, cut_end
        found[n, ADDITION], found[n, SOURCES] = addition, by
        found[n, HASH], found[n, TAIL] = hashed, tail
        return n + 1

    # Addition 0 adds nothing.
    n = propose(0, 0, 0, 0, FROM_AFFIX)
    # The edits of the whole word come first, then those of ever longer suffixes.
    hashed, suffix = found[0, HASH], mix(0, SUFFIX_MARK)
    for length in range(size + 1):
        if length:
            hashed = suffix = mix(suffix, word[size - length])
        start, end = _find(entries, buckets, hashed)
        for place in range(start, end):
            value, edit = int64(entries[place]), _edit_of(entries[place])
            sources = int(value & (1 << SOURCE_BITS) - 1)
            if len(held_out):
                sources &= ~FROM_WORD
            if not (value & IS_EDIT and sources):
                continue
            cut_start, cut_end, addition = (
                edits[edit, 0],
                edits[edit, 1],
                edits[edit, 2],
            )
            fits = length == 0 or cut_start + cut_end < size
            adds_prefix = additions[2 * addition] < additions[2 * addition + 1]
            if fits and length and (cut_start or adds_prefix):
                prefix = hash_letters(mix(0, PREFIX_MARK), word, 0, max(cut_start, 1))
                first, last = _find(entries, buckets, prefix)
                fits = False
                for other in range(first, last):
                    fits |= _edit_of(entries[other]) == edit
            if fits:
                n = propose(n, cut_start, cut_end, addition, sources)
    # Where suffixes are too many to be seen, any cut that gives a known lemma will do.
    state = mix(start_state, word[0])
    for stem in range(2, size if len(endings) else 0):
        state = mix(state, word[stem - 1])
        for addition in endings:
            first, last = additions[2 * addition + 1], additions[2 * addition + 2]
            hashed = hash_letters(state, letters, first, last)
            traits = find_traits(entries, buckets, held_out, hashed)
            if traits & (DICTIONARY_CLASSES | 1 << LEMMA_FORMS):
                n = propose(n, 0, size - stem, addition, 0)
    return n


@kernel
def find_contradictions(
    lexicon: Lexicon, letters: Letters, bounds: Ints, lemmas: Hashes, sources: Ints
) -> Flags:
    contradicted = np.zeros(len(lemmas), np.bool_)
    found, nothing = np.empty((MAX_CANDIDATES, TAIL + 1), int64), lemmas[:0]
    for i in range(len(lemmas)):
        word = letters[bounds[i] : bounds[i + 1] - 1]
        n = find_candidates(lexicon, word, nothing, found)
        traits = find_traits(lexicon.entries, lexicon.buckets, nothing, found[0, HASH])
        found[0, SOURCES] |= traits & DICTIONARY_CLASSES
        for j in range(n):
            if found[j, SOURCES] & sources[i]:
                contradicted[i] = not is_entry_of(lemmas[i], found[j, HASH])
                if not contradicted[i]:
                    break
    return contradicted
