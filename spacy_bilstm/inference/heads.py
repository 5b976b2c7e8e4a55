"""The heads' forward passes, built from the trained modules' weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Floats, Ints
from ..nn.labeller import Labeller
from .encoder import compile_linear
from .kernels.layers import argmax_by_field
from .search import make_search


class CompiledLinear:
    """A linear layer, for states in an array on the host or in a tensor on a GPU."""

    def __init__(self, linear: nn.Linear) -> None:
        self._linear = linear
        self._dense = compile_linear(linear)

    def __call__(self, states: Any) -> Any:
        if not isinstance(states, Tensor):
            return self._dense(states)
        with torch.no_grad():
            return self._linear(states)


class CompiledLabeller:
    def __init__(self, module: Labeller) -> None:
        self.score = CompiledLinear(module.output)
        self.searches = list(map(make_search, module.decoders))
        self._n_labels = module.n_labels
        self.bounds = np.cumsum([0, *module.n_labels])

    def best(self, scores: Any) -> Ints:
        """Each word's highest-scoring label of each field, (words, fields)."""
        if not isinstance(scores, Tensor):
            return argmax_by_field(scores, self.bounds)
        best = [part.argmax(1) for part in scores.split(self._n_labels, dim=1)]
        return torch.stack(best, dim=1).numpy(force=True)


def to_host(scores: Any) -> Floats:
    array: Floats = scores.numpy(force=True) if isinstance(scores, Tensor) else scores
    return array
