"""Notice when a module's weights have changed."""

from typing import Any

import numpy as np
from torch import Tensor, nn

SAMPLE_SIZE, MAX_WHOLE = 3, 300


class WeightWatch:
    """torch counts a tensor's changes, but not those made through `.data` or NumPy.

    So this also compares the values: all of a small tensor's, and a sample of others'.
    """

    def __init__(self, module: nn.Module) -> None:
        self._weights = list(module.parameters())
        self._samples = [
            _sample(weights) for weights in self._weights if weights.is_cpu
        ]
        self._first = self._look()

    def has_changed(self) -> bool:
        return self._look() != self._first

    def _look(self) -> tuple[Any, ...]:
        return (
            [weights._version for weights in self._weights],
            list(map(Tensor.data_ptr, self._weights)),
            list(map(np.ndarray.tobytes, self._samples)),
        )


def _sample(weights: Tensor) -> Any:
    values = weights.detach().numpy().reshape(-1)
    return values if len(values) <= MAX_WHOLE else values[:: len(values) // SAMPLE_SIZE]
