"""Kernels that choose each word's lemma, and that fit the weights for doing so."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Hashes, Ints
from ..inference.kernels.compiler import kernel
from .edits import AS_TYPED, MAX_LETTERS, Letters
from .entries import FROM_AFFIX, IS_TRAINING_WORD
from .features import (
    CAPITALS,
    MAX_FEATURES,
    N_GENERAL_EDIT_FEATURES,
    N_GENERAL_STYLE_FEATURES,
    count_styles,
    edit_features,
    shape_of,
    style_features,
)
from .lexicon import (
    ADDITION,
    CUT_END,
    CUT_START,
    HASH,
    MAX_CANDIDATES,
    SOURCES,
    TAIL,
    find_candidates,
    find_traits,
    is_entry_of,
)
from .ranker import Lexicon

# Smaller errors change no weight, which keeps most weights at 0 and the model small.
MIN_ERROR = 0.02
UNLISTED_EVERY = 4
APOSTROPHE = ord("'")


@kernel
def _best(weights: NDArray[np.int8], places: Ints, n: int, width: int) -> int:
    best, best_score = 0, -(2**31)
    for i in range(n):
        score = 0
        for j in range(width):
            score += weights[places[i, j]]
        if score > best_score:
            best, best_score = i, score
    return best


@kernel
def choose(
    lexicon: Lexicon,
    weights: NDArray[np.int8],
    typed: Letters,
    folded: Letters,
    bounds: Ints,
    analyses: Ints,
) -> tuple[Ints, Flags]:
    """The words that change, and for each word whether training had it.

    A change is a column: the word's place, the start and end of the letters that it
    keeps, its addition and its style.
    """
    changes, n_changes = np.empty((5, len(analyses)), np.int64), 0
    is_known = np.zeros(len(analyses), np.bool_)
    found = np.empty((MAX_CANDIDATES, TAIL + 1), np.int64)
    places = np.empty((MAX_CANDIDATES, MAX_FEATURES), np.int64)
    entries, buckets, nothing = lexicon.entries, lexicon.buckets, lexicon.entries[:0]
    for i in range(len(analyses)):
        start, end = bounds[i], bounds[i + 1] - 1
        if end - start > MAX_LETTERS:
            continue
        word, analysis = folded[start:end], analyses[i]
        shape = shape_of(typed[start:end], word)
        n, best = find_candidates(lexicon, word, nothing, found), 0
        traits = find_traits(entries, buckets, nothing, found[0, HASH])
        is_known[i] = traits & IS_TRAINING_WORD
        if n > 1:
            width = edit_features(
                lexicon, word, shape, analysis, nothing, False, found[:n], places
            )
            best = _best(weights, places, n, width)
            traits = find_traits(entries, buckets, nothing, found[best, HASH])
        width = style_features(
            found[best, HASH], traits, len(word), shape, analysis, places
        )
        style = _best(weights, places, count_styles(shape), width)
        # The first three shapes are those that the first three styles give.
        is_restyled = style != AS_TYPED and (style != shape or shape > CAPITALS)
        if best or is_restyled or APOSTROPHE in word:
            changes[0, n_changes], changes[1, n_changes] = i, found[best, CUT_START]
            changes[2, n_changes] = len(word) - found[best, CUT_END]
            changes[3, n_changes], changes[4, n_changes] = found[best, ADDITION], style
            n_changes += 1
    return changes[:, :n_changes], is_known


@kernel
def _step(
    state: Floats,
    places: Ints,
    right: int,
    n_general: int,
    general_rate: float,
    word_rate: float,
) -> None:
    """An AdaGrad step on the log loss. `right` has a bit set for each right row."""
    scores = np.zeros(len(places))
    for i in range(len(places)):
        for place in places[i]:
            scores[i] += state[place, 0]
    top, total, right_total = max(scores), 0.0, 0.0
    for i in range(len(places)):
        scores[i] = np.exp(max(scores[i] - top, -50.0))
        total += scores[i]
        right_total += scores[i] * (right >> i & 1)
    for i in range(len(places)):
        error = scores[i] / total - scores[i] * (right >> i & 1) / right_total
        if abs(error) > MIN_ERROR:
            for j, place in enumerate(places[i]):
                rate = general_rate * state[place, 2] if j < n_general else word_rate
                state[place, 1] += error * error
                state[place, 0] -= rate * error / np.sqrt(state[place, 1])


@kernel
def fit(
    lexicon: Lexicon,
    state: Floats,
    typed: Letters,
    folded: Letters,
    bounds: Ints,
    analyses: Ints,
    lemmas: Hashes,
    styles: Ints,
    held_out: Hashes,
    order: Ints,
    as_new: Flags,
    rates: tuple[float, float, float],
) -> None:
    """Update `state` from the samples in `order`.

    A row of `state` is a weight, its sum of squared errors, and a factor on its rate as
    a general feature. `styles` has a bit for each style that gives the sample's lemma.
    `rates` are for general features, for one word's edit and for one word's style.
    """
    found = np.empty((MAX_CANDIDATES, TAIL + 1), np.int64)
    places = np.empty((MAX_CANDIDATES, MAX_FEATURES), np.int64)
    for step, i in enumerate(order):
        decay = 1 - step / len(order)
        rate = rates[0] * decay
        start, end = bounds[i], bounds[i + 1] - 1
        word, analysis = folded[start:end], analyses[i]
        shape = shape_of(typed[start:end], word)
        hidden = held_out[i, : held_out.shape[1] * as_new[step]]
        n, right = find_candidates(lexicon, word, hidden, found), -1
        for j in range(n):
            if is_entry_of(lemmas[i], found[j, HASH]):
                right = j
        if right < 0:
            continue
        # Some new words also stand in for those that no dictionary has.
        is_unlisted = as_new[step] and step % UNLISTED_EVERY == 0
        is_unlisted &= found[right, SOURCES] & FROM_AFFIX != 0
        if n > 1:
            width = edit_features(
                lexicon, word, shape, analysis, hidden, is_unlisted, found[:n], places
            )
            rows = places[:n, :width]
            _step(
                state, rows, 1 << right, N_GENERAL_EDIT_FEATURES, rate, rates[1] * decay
            )
        n, lemma = count_styles(shape), found[right, HASH]
        if styles[i] & (1 << n) - 1:
            traits = find_traits(lexicon.entries, lexicon.buckets, hidden, lemma)
            width = style_features(lemma, traits, len(word), shape, analysis, places)
            rows = places[:n, : N_GENERAL_STYLE_FEATURES if as_new[step] else width]
            _step(
                state, rows, styles[i], N_GENERAL_STYLE_FEATURES, rate, rates[2] * decay
            )
