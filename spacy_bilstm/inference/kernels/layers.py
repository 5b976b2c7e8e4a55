"""Network layers on int16 weights.

Integer sums are exact and each row has its own scale, so a row's result is the
same to the last bit whatever else is in the batch.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from ...arrays import Floats, Ints
from .compiler import kernel
from .tile import TILE_HEIGHT, TILE_WIDTH, four_rows, full_tile, one_row, two_rows

# Inputs take 12 bits and a column's absolute sum 19, so that int32 cannot overflow.
INPUT_RANGE = 4095
COLUMN_RANGE = 2**19 - 2**14

Shorts = NDArray[np.int16]


class Dense:
    """An affine layer, from weights (n_out, n_in) and a bias (n_out,)."""

    def __init__(self, weights: Floats, bias: Floats) -> None:
        n_out, n_in = weights.shape
        sizes = np.abs(weights)
        step = np.maximum(sizes.max(1) / 32767, sizes.sum(1) / COLUMN_RANGE)
        step[step == 0] = 1
        rounded = np.rint(weights / step[:, None]).astype(np.int16)
        padded = np.pad(rounded, [(0, -n_out % TILE_WIDTH), (0, n_in % 2)])
        panels = padded.reshape(-1, TILE_WIDTH, padded.shape[1] // 2, 2)
        self.weights = _aligned(panels.transpose(0, 2, 1, 3))
        self.scales = (step / INPUT_RANGE).astype(float32)
        self.bias = bias.astype(float32)

    def __call__(self, x: Floats, out: Floats | None = None) -> Floats:
        if out is None:
            out = np.empty((len(x), len(self.bias)), float32)
        _dense(np.ascontiguousarray(x), self.weights, self.scales, self.bias, out)
        return out


class Recurrence:
    """One direction of an LSTM layer, from its hidden weights (4 * width, width)."""

    def __init__(self, weights: Floats, *, backwards: bool) -> None:
        self.dense = Dense(weights, np.zeros(len(weights), float32))
        self.backwards = backwards

    def __call__(self, inputs: Floats, rows: Ints, spans: Ints, out: Floats) -> None:
        """Add the hidden states to `out` (positions, directions * width).

        inputs: (any, at least directions * 4 * width), the projected inputs
        rows: (positions,), each position's row of `inputs`
        spans: (sequences, 2), the start and length of each, longest first
        """
        dense = self.dense
        _lstm(inputs, rows, spans, dense.weights, dense.scales, self.backwards, out)


def _aligned(array: Shorts) -> Shorts:
    """Copy to the start of a cache line, so that no vector load spans two."""
    buffer = np.empty(array.size + 32, np.int16)
    start = -buffer.ctypes.data % 64 // 2
    copy = buffer[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy


@kernel
def multiply(x: Shorts, n_rows: int, weights: Shorts, sums: NDArray[np.int32]) -> None:
    for panel in range(len(weights)):
        if n_rows > 4:
            full_tile(x, weights, panel, sums)
        elif n_rows > 2:
            four_rows(x, weights, panel, sums)
        elif n_rows == 2:
            two_rows(x, weights, panel, sums)
        else:
            one_row(x, weights, panel, sums)


@kernel
def _dense(
    x: Floats, weights: Shorts, scales: Floats, bias: Floats, out: Floats
) -> None:
    rounded = np.zeros((TILE_HEIGHT, 2 * weights.shape[1]), np.int16)
    sums = np.zeros((TILE_HEIGHT, len(weights) * TILE_WIDTH), np.int32)
    peaks = np.zeros(TILE_HEIGHT, float32)
    # Magnitudes order as their bits do, and an integer maximum vectorizes.
    bits, peak_bits = x.view(np.int32), peaks.view(np.int32)
    for first in range(0, len(x), TILE_HEIGHT):
        n_rows = min(TILE_HEIGHT, len(x) - first)
        for row in range(n_rows):
            peak = np.int32(0x10000000)
            for i in range(x.shape[1]):
                peak = max(peak, np.int32(bits[first + row, i] & 0x7FFFFFFF))
            peak_bits[row] = peak
            factor = float32(INPUT_RANGE) / peaks[row]
            for i in range(x.shape[1]):
                rounded[row, i] = np.int32(np.rint(x[first + row, i] * factor))
        multiply(rounded, n_rows, weights, sums)
        for row in range(n_rows):
            size = peaks[row]
            for i in range(len(bias)):
                out[first + row, i] = float32(sums[row, i]) * scales[i] * size + bias[i]


@kernel
def _tanh(x: float32) -> tuple[float32, float32]:
    """Lambert's continued fraction for tanh, as (numerator, denominator).

    It is within 1e-4, vectorizes, and lets several gates share one division.
    """
    x = min(max(x, float32(-4.97)), float32(4.97))
    s = x * x
    top = ((s + float32(378)) * s + float32(17325)) * s + float32(135135)
    bottom = ((float32(28) * s + float32(3150)) * s + float32(62370)) * s
    return x * top, bottom + float32(135135)


@kernel
def _sigmoid(x: float32) -> tuple[float32, float32]:
    top, bottom = _tanh(float32(0.5) * x)
    return top + bottom, bottom + bottom


@kernel
def advance_cell(gates: Floats, cell: Floats, hidden: Shorts, out: Floats) -> None:
    """One step of an LSTM. The new state is rounded to `hidden`, and added to `out`."""
    width = len(cell)
    enter, forget = gates[:width], gates[width : 2 * width]
    candidate, leave = gates[2 * width : 3 * width], gates[3 * width :]
    for i in range(width):
        a, b = _sigmoid(enter[i])
        c, d = _tanh(candidate[i])
        e, f = _sigmoid(forget[i])
        cell[i] = cell[i] * (e / f) + a * c / (b * d)
    for i in range(width):
        a, b = _sigmoid(leave[i])
        c, d = _tanh(cell[i])
        value = a * c / (b * d)
        out[i] += value
        hidden[i] = np.int32(np.rint(value * float32(INPUT_RANGE)))


@kernel
def _lstm(
    inputs: Floats,
    rows: Ints,
    spans: Ints,
    weights: Shorts,
    scales: Floats,
    backwards: bool,
    out: Floats,
) -> None:
    width = len(scales) // 4
    offset = width if backwards else 0
    sums = np.zeros((TILE_HEIGHT, len(weights) * TILE_WIDTH), np.int32)
    gates = np.zeros(4 * width, float32)
    for first in range(0, len(spans), TILE_HEIGHT):
        hidden = np.zeros((TILE_HEIGHT, 2 * weights.shape[1]), np.int16)
        cells = np.zeros((TILE_HEIGHT, width), float32)
        n_rows = min(TILE_HEIGHT, len(spans) - first)
        for step in range(spans[first, 1]):
            while spans[first + n_rows - 1, 1] <= step:
                n_rows -= 1
            if step:
                multiply(hidden, n_rows, weights, sums)
            else:
                sums.fill(0)
            for row in range(n_rows):
                start, length = spans[first + row, 0], spans[first + row, 1]
                position = start + (length - 1 - step if backwards else step)
                given, state = (
                    inputs[rows[position], 4 * offset :],
                    out[position, offset:],
                )
                for i in range(4 * width):
                    gates[i] = float32(sums[row, i]) * scales[i] + given[i]
                advance_cell(gates, cells[row], hidden[row], state)


@kernel
def convolve_and_pool(table: Floats, characters: Ints, lengths: Ints) -> Floats:
    """Apply a convolution, ReLU and max-pooling to each word.

    table: (kernel_size, n_characters, filters), what a character adds at each offset
    characters: (words, positions), padded on the right
    """
    size, _, n_filters = table.shape
    out = np.zeros((len(characters), n_filters), float32)
    total = np.zeros(n_filters, float32)
    for word in range(len(characters)):
        for start in range(max(lengths[word] - size + 1, 1)):
            for offset in range(size):
                character = characters[word, start + offset]
                for i in range(n_filters):
                    total[i] += table[offset, character, i]
            for i in range(n_filters):
                out[word, i] = max(out[word, i], total[i])
                total[i] = 0
    return out


@kernel
def longest_first(lengths: Ints) -> Ints:
    """The `spans` that a Recurrence takes, by a counting sort."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    places = np.zeros(longest + 2, np.int64)
    for length in lengths:
        places[longest - length + 1] += 1
    for i in range(longest + 1):
        places[i + 1] += places[i]
    spans = np.zeros((len(lengths), 2), np.int64)
    start = 0
    for length in lengths:
        place = places[longest - length]
        spans[place, 0], spans[place, 1] = start, length
        places[longest - length] += 1
        start += length
    return spans


@kernel
def layer_norm(x: Floats, gain: Floats, bias: Floats, epsilon: float) -> None:
    """In place."""
    for row in range(len(x)):
        total = squares = 0.0
        for i in range(len(gain)):
            value = np.float64(x[row, i])
            total, squares = total + value, squares + value * value
        mean = total / len(gain)
        scale = float32(1 / np.sqrt(squares / len(gain) - mean * mean + epsilon))
        for i in range(len(gain)):
            x[row, i] = (x[row, i] - float32(mean)) * scale * gain[i] + bias[i]


@kernel
def argmax_by_field(scores: Floats, bounds: Ints) -> Ints:
    """Find each row's best column between each two neighbouring bounds."""
    out = np.zeros((len(scores), len(bounds) - 1), np.int64)
    bits = scores.view(np.int32)
    for row in range(len(scores)):
        for field in range(len(bounds) - 1):
            values = bits[row, bounds[field] : bounds[field + 1]]
            best = np.int64(-(2**63))
            for i in range(len(values)):
                # Integers that order as the floats do, over their column's number:
                # the maximum of these vectorizes, and has no branch to mispredict.
                value = np.int64(values[i])
                best = max(best, (value ^ (value >> 63 & 0x7FFFFFFF)) << 32 | i)
            out[row, field] = best & 0xFFFFFFFF
    return out
