"""Find a decoder's best labels.

A search takes many tiny steps, so it is compiled, and runs on the CPU even when the
network is on a GPU.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from ..arrays import Floats, Ints
from ..nn.decoders import CRF, BeamDecoder, SpanSoftmax
from .kernels.layers import Dense
from .kernels.search import beam_search, best_spans, viterbi

# From scores (words, labels) and lengths (sequences,), none 0, to labels (words,).
Search = Callable[[Floats, Ints], Ints]


@torch.no_grad()
def make_search(decoder: torch.nn.Module) -> Search | None:
    """None if each word's best label is simply the one with the highest score."""
    if isinstance(decoder, CRF):
        return partial(
            viterbi, transitions=decoder.allowed_transitions().numpy(force=True)
        )
    if isinstance(decoder, SpanSoftmax):
        return best_spans
    return _BeamSearch(decoder) if isinstance(decoder, BeamDecoder) else None


class _BeamSearch:
    def __init__(self, decoder: BeamDecoder) -> None:
        weights = {k: v.numpy(force=True) for k, v in decoder.named_parameters()}
        into_gates = weights["lstm.weight_ih_l0"]
        bias = weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]
        self.from_words = Dense(
            into_gates @ weights["current.weight"],
            into_gates @ weights["current.bias"] + bias,
        )
        self.from_labels = weights["previous.weight"][1:] @ into_gates.T
        self.recurrence = Dense(weights["lstm.weight_hh_l0"], np.zeros_like(bias))
        self.output = Dense(weights["output.weight"], weights["output.bias"])
        self.beam_width = decoder.beam_width

    def __call__(self, scores: Floats, lengths: Ints) -> Ints:
        probabilities = np.exp(scores - scores.max(1, keepdims=True))
        probabilities /= probabilities.sum(1, keepdims=True)
        return beam_search(
            scores + self.output.bias,
            lengths,
            self.beam_width,
            (self.from_words(probabilities), self.from_labels),
            (self.recurrence.weights, self.recurrence.scales),
            (self.output.weights, self.output.scales),
        )
