"""Keller Jordan's Muon for the encoder's matrices, and Adam for the rest.

torch's own Muon can't serve: spaCy steps every weight through thinc's optimizer.
"""

import math
from collections.abc import Iterable
from typing import Any

from thinc.api import Optimizer, registry
from torch import Tensor

from ..errors import check_range
from ..models.tensors import as_tensor

# A quintic that drives singular values towards 1, and how often to apply it.
COEFFICIENTS = (3.4445, -4.775, 2.0315)
N_ITERATIONS = 4

Rate = float | Iterable[float]


class Muon(Optimizer):
    """Moves a matrix equally far in every direction that its momentum has."""

    def __init__(self, learn_rate: Any, *, stride: float, **settings: Any) -> None:
        super().__init__(learn_rate, **settings)
        self.stride = stride

    # Replacing only this step keeps thinc's clipping, weight decay and averages.
    def _adam(
        self, ops: Any, weights: Any, gradient: Any, lr_scale: float, key: Any, n: int
    ) -> Any:
        if weights.ndim != 2 or not _is_encoder_layer(key):
            return super()._adam(ops, weights, gradient, lr_scale, key, n)
        if key not in self.mom1:
            self.mom1[key] = ops.alloc2f(*weights.shape)
        momentum, latest = as_tensor(self.mom1[key]), as_tensor(gradient)
        momentum.lerp_(latest, 1 - self.b1)
        direction = orthogonalize(latest.lerp(momentum, self.b1))
        # The root gives the direction's values a mean square of about 1.
        size = self.stride * math.sqrt(max(weights.shape))
        as_tensor(weights).sub_(direction, alpha=lr_scale * self.learn_rate * size)
        return weights, gradient


def orthogonalize(matrix: Tensor) -> Tensor:
    """Keep the singular vectors, and bring the singular values near to 1."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if is_tall else matrix
    x = x / x.abs().max().clamp(min=1e-30)
    gram = x @ x.T
    bound = gram.norm().clamp(min=1)
    x, gram = x / bound.sqrt(), gram / bound
    a, b, c = COEFFICIENTS
    for iteration in range(N_ITERATIONS):
        if iteration:
            gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if is_tall else x


def _is_encoder_layer(key: tuple[Any, ...]) -> bool:
    """Tables are left to Adam. The key of a sparse table's rows has a third part."""
    name = str(key[1])
    is_table = len(key) > 2 or ".table." in name
    return name.startswith(("words.", "lstm.")) and not is_table


@registry.optimizers("spacy_bilstm.Muon.v1")
def make_muon(
    *,
    learn_rate: Rate,
    stride: float,
    beta1: float,
    beta2: float,
    eps: float,
    L2: Rate,
    L2_is_weight_decay: bool,
    grad_clip: float,
    use_averages: bool,
) -> Optimizer:
    """docs/training.md describes the settings."""
    check_range("stride", stride, 0)
    check_range("beta1", beta1, 1e-6, 1)
    check_range("beta2", beta2, 1e-6, 1)
    return Muon(
        learn_rate,
        stride=stride,
        beta1=beta1,
        beta2=beta2,
        eps=eps,
        L2=L2,
        L2_is_weight_decay=L2_is_weight_decay,
        grad_clip=grad_clip,
        use_averages=use_averages,
    )
