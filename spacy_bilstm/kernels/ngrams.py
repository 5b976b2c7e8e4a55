"""Hash and score word unigrams and bigrams."""

import numpy as np
from numpy import uint64

from ..arrays import Floats, Hashes, Ints
from .compiler import kernel

# Saved models hold the keys, so these are part of the format.
MULTIPLIER = uint64(0x9E3779B97F4A7C15)
EDGE = uint64(1)


@kernel
def ngram_keys(words: Hashes, lengths: Ints) -> Hashes:
    """Each text's `2 * length + 1` keys. Bigrams include the text's two edges."""
    keys = np.zeros(2 * len(words) + len(lengths), uint64)
    position = 0
    for text in range(len(lengths)):
        previous = EDGE
        for _ in range(lengths[text]):
            word = words[position]
            keys[2 * position + text] = previous * MULTIPLIER + word
            keys[2 * position + text + 1] = previous = word
            position += 1
        keys[2 * position + text] = previous * MULTIPLIER + EDGE
    return keys


@kernel
def sum_distinct(found: Ints, lengths: Ints, weights: Floats) -> Floats:
    """The weights of each text's distinct known n-grams: their sum / sqrt(count).

    `found` has a row of `weights`, or -1, for each key. It is overwritten.
    """
    out = np.zeros((len(lengths), weights.shape[1]), np.float32)
    seen = np.zeros(len(weights) // 8 + 1, np.uint8)
    end = 0
    for text in range(len(lengths)):
        start, end = end, end + 2 * lengths[text] + 1
        count = 0
        for row in found[start:end]:
            if row >= 0 and not seen[row >> 3] >> (row & 7) & 1:
                seen[row >> 3] |= 1 << (row & 7)
                found[start + count] = row
                count += 1
        scale = np.float32(1 / np.sqrt(max(count, 1)))
        for row in found[start : start + count]:
            seen[row >> 3] = 0
            for label in range(weights.shape[1]):
                out[text, label] += scale * weights[row, label]
    return out
