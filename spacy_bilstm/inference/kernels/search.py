"""Searches for the best labels of sequences that are laid end to end."""

import numpy as np
from numpy import float32

from ...arrays import Doubles, Floats, Ints
from .compiler import kernel
from .layers import Shorts, advance_cell, multiply
from .tile import TILE_HEIGHT, TILE_WIDTH


@kernel
def viterbi(scores: Floats, lengths: Ints, transitions: Doubles) -> Ints:
    """The last row and column of `transitions` are a sequence's start and end."""
    n_labels = scores.shape[1]
    best = np.full(scores.shape, -np.inf)
    labels = np.zeros(len(scores), np.int64)
    end = 0
    for length in lengths:
        start, end = end, end + length
        for word in range(start, end):
            if word == start:
                for i in range(n_labels):
                    best[word, i] = transitions[n_labels, i]
            else:
                for previous in range(n_labels):
                    total = best[word - 1, previous]
                    for i in range(n_labels):
                        best[word, i] = max(
                            best[word, i], total + transitions[previous, i]
                        )
            for i in range(n_labels):
                best[word, i] += scores[word, i]
        following = n_labels
        for word in range(end - 1, start - 1, -1):
            peak = -np.inf
            for i in range(n_labels):
                total = best[word, i] + transitions[i, following]
                if total > peak:
                    peak, labels[word] = total, i
            following = labels[word]
    return labels


@kernel
def best_spans(scores: Floats, lengths: Ints) -> Ints:
    """Viterbi over BILUO labels, where every allowed transition costs nothing.

    All that may precede O, B or U is then one state, "closed", and all that may
    precede a type's I or L is another, "open".
    """
    n_types = scores.shape[1] // 4
    labels = np.zeros(len(scores), np.int64)
    continues = np.zeros((len(scores), n_types), np.bool_)
    # Each open state's score, less that of the closed one.
    opened = np.zeros(n_types, float32)
    end = 0
    for length in lengths:
        start, end = end, end + length
        opened[:] = -np.inf
        for word in range(start, end):
            closed = scores[word, 0]
            for kind in range(n_types):
                last, unit = scores[word, 4 * kind + 3], scores[word, 4 * kind + 4]
                if opened[kind] + last > closed:
                    closed, labels[word] = opened[kind] + last, 4 * kind + 3
                if unit > closed:
                    closed, labels[word] = unit, 4 * kind + 4
            for kind in range(n_types):
                begin = scores[word, 4 * kind + 1]
                inside = opened[kind] + scores[word, 4 * kind + 2]
                continues[word, kind] = inside > begin
                opened[kind] = max(inside, begin) - closed
        kind = -1
        for word in range(end - 1, start - 1, -1):
            if kind >= 0:
                labels[word] = 4 * kind + 1 + continues[word, kind]
                kind = kind if continues[word, kind] else -1
            elif labels[word] % 4 == 3:
                kind = labels[word] // 4
    return labels


@kernel
def beam_search(
    scores: Floats,
    lengths: Ints,
    beam_width: int,
    inputs: tuple[Floats, Floats],
    recurrence: tuple[Shorts, Floats],
    output: tuple[Shorts, Floats],
) -> Ints:
    """An LSTM reads each word and the label before it, and adds to the scores.

    inputs: what each word, and what each previous label, adds to the gates. The
        last label is a sequence's start.
    recurrence, output: the weights and scales of a Dense
    """
    (from_words, from_labels), n_labels = inputs, scores.shape[1]
    width, n_rows = from_words.shape[1] // 4, beam_width + -beam_width % TILE_HEIGHT
    # The two halves of these take turns to hold the beam before and after a word.
    hidden = np.zeros((2, n_rows, width), np.int16)
    cells = np.zeros((2, n_rows, width), float32)
    totals = np.zeros((2, beam_width))
    gate_sums = np.zeros((TILE_HEIGHT, len(recurrence[0]) * TILE_WIDTH), np.int32)
    label_sums = np.zeros((TILE_HEIGHT, len(output[0]) * TILE_WIDTH), np.int32)
    gates, unused = np.zeros(4 * width, float32), np.zeros(width, float32)
    logits = np.zeros(n_labels, float32)
    # Each entry of each word's beam, as `its parent * n_labels + its label`.
    picks = np.zeros((len(scores), beam_width), np.int64)
    labels = np.zeros(len(scores), np.int64)
    end = 0
    for length in lengths:
        start, end = end, end + length
        now, size = 0, 1
        hidden[0, 0], cells[0, 0], totals[0, 0] = 0, 0, 0
        for word in range(start, end):
            n_kept = 0
            for first in range(0, size, TILE_HEIGHT):
                tile, height = hidden[now, first:], min(TILE_HEIGHT, size - first)
                multiply(tile, height, recurrence[0], gate_sums)
                for row in range(height):
                    previous = n_labels
                    if word > start:
                        previous = picks[word - 1, first + row] % n_labels
                    for i in range(4 * width):
                        given = from_words[word, i] + from_labels[previous, i]
                        gates[i] = float32(gate_sums[row, i]) * recurrence[1][i] + given
                    advance_cell(gates, cells[now, first + row], tile[row], unused)
                multiply(tile, height, output[0], label_sums)
                for row in range(height):
                    for i in range(n_labels):
                        change = float32(label_sums[row, i]) * output[1][i]
                        logits[i] = scores[word, i] + change
                    n_kept = _offer(
                        logits,
                        totals[now, first + row] - _log_sum_exp(logits),
                        (first + row) * n_labels,
                        totals[1 - now],
                        picks[word],
                        n_kept,
                    )
            for entry in range(n_kept):
                parent = picks[word, entry] // n_labels
                for i in range(width):
                    hidden[1 - now, entry, i] = hidden[now, parent, i]
                    cells[1 - now, entry, i] = cells[now, parent, i]
            now, size = 1 - now, n_kept
        entry = 0
        for word in range(end - 1, start - 1, -1):
            entry, labels[word] = divmod(picks[word, entry], n_labels)
    return labels


@kernel
def _log_sum_exp(logits: Floats) -> float:
    peak, total = logits[0], float32(0)
    for logit in logits:
        peak = max(peak, logit)
    for logit in logits:
        total += np.exp(logit - peak)
    return float(peak + np.log(total))


@kernel
def _offer(
    logits: Floats, base: float, first: int, totals: Doubles, picks: Ints, n_kept: int
) -> int:
    """Merge one parent's continuations into a beam that is sorted, best first."""
    for label in range(len(logits)):
        total = base + logits[label]
        if n_kept == len(totals) and total <= totals[-1]:
            continue
        n_kept = min(n_kept + 1, len(totals))
        place = n_kept - 1
        while place and total > totals[place - 1]:
            totals[place], picks[place] = totals[place - 1], picks[place - 1]
            place -= 1
        totals[place], picks[place] = total, first + label
    return n_kept
