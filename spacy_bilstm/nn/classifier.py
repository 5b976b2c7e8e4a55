"""The head that classifies windows of text."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from .growth import copy_labels, copy_overlap
from .ragged import drop, final_states, pool, upload

POOLINGS = ("final", "mean", "max", "attention")


class TextTargets(NamedTuple):
    lengths: Tensor  # (windows,)
    groups: Tensor  # (groups,), how many windows share each row of `cats`
    cats: Tensor  # (groups, labels), NaN where a label is missing


class Classifier(nn.Module):
    """Pools each window's states in one or more ways, then applies a linear layer.

    class_weights: (labels,), what a true label's mistakes count for
    """

    class_weights: Tensor

    def __init__(
        self,
        *,
        width: int,
        n_directions: int,
        pooling: list[str],
        exclusive: bool,
        class_weights: Tensor,
        label_smoothing: float,
    ) -> None:
        super().__init__()
        self.n_directions = n_directions
        self.pooling = pooling
        self.exclusive = exclusive
        self.label_smoothing = label_smoothing
        self.register_buffer("class_weights", class_weights, persistent=False)
        self.attention = nn.Linear(width, 1) if "attention" in pooling else None
        self.output = nn.Linear(width * len(pooling), len(class_weights))
        # Untrained, it then adds no noise to the n-gram model's logits.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def score(self, states: Tensor, lengths: Tensor) -> Tensor:
        """States (words, width) to logits (windows, labels)."""
        logits: Tensor = self.output(self._pool_all(states, lengths))
        return logits

    def inherit(self, old: Self) -> None:
        """Take over what a classifier for the first of these labels has learned."""
        copy_overlap(self, old)
        copy_labels(self.output, slice(None), old.output, slice(None))

    def forward(self, states: Tensor, targets: TextTargets, dropout: float) -> Tensor:
        """The loss on the mean logits of each group of windows."""
        gold = upload(targets.cats, states.device)
        known, gold = ~gold.isnan(), gold.nan_to_num()
        pooled = self._pool_all(states, targets.lengths)
        # What all the windows share gets no dropout. In long texts it dwarfs their
        # differences, and its noise stops the learning.
        shared = pooled.detach().mean(0)
        logits = self.output(drop(pooled - shared, dropout) + shared)
        logits = pool(logits, targets.groups, "mean")
        if self.exclusive:
            weights = (gold @ self.class_weights)[:, None]
            smoothed = gold.lerp(gold.mean(1, keepdim=True), self.label_smoothing)
            losses = -weights * smoothed * logits.log_softmax(1)
        else:
            losses = known * nn.functional.binary_cross_entropy_with_logits(
                logits, gold, pos_weight=self.class_weights, reduction="none"
            )
        return losses.sum()

    def _pool_all(self, states: Tensor, lengths: Tensor) -> Tensor:
        return torch.cat([self._pool(states, lengths, m) for m in self.pooling], 1)

    def _pool(self, states: Tensor, lengths: Tensor, mode: str) -> Tensor:
        if mode == "final":
            return final_states(states, lengths, self.n_directions)
        if mode == "attention" and self.attention is not None:
            # A soft bound keeps `exp` finite without a second pass for the maximum.
            weights = (10 * (self.attention(states) / 10).tanh()).exp()
            return pool(states * weights, lengths, "sum") / pool(
                weights, lengths, "sum"
            )
        return pool(states, lengths, mode)
