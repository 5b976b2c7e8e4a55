"""Score texts as bags of words and of bigrams."""

import numpy as np
from numpy import uint64

from ...arrays import Doubles, Floats, Hashes, Ints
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
    # A bit for each row. Row -1 falls in the last byte, and counts as seen.
    seen = np.zeros(len(weights) // 8 + 2, np.uint8)
    seen[-1] = 0xFF
    end = 0
    for text in range(len(lengths)):
        start, end = end, end + 2 * lengths[text] + 1
        count = 0
        for row in found[start:end]:
            found[start + count] = row
            count += ~seen[row >> 3] >> (row & 7) & 1
            seen[row >> 3] |= 1 << (row & 7)
        for row in found[start : start + count]:
            seen[row >> 3] = 0
        for label in range(weights.shape[1]):
            total = 0.0
            for row in found[start : start + count]:
                total += weights[row, label]
            out[text, label] = total / np.sqrt(max(count, 1))
    return out


@kernel
def average_words(logits: Floats, found: Ints, lengths: Ints) -> Doubles:
    """Each text's mean of `logits[found + 1]`."""
    out = np.zeros((len(lengths), logits.shape[1]))
    end = 0
    for text in range(len(lengths)):
        start, end = end, end + lengths[text]
        for label in range(logits.shape[1]):
            total = 0.0
            for row in found[start:end]:
                total += logits[row + 1, label]
            out[text, label] = total / max(end - start, 1)
    return out
