"""The head that finds where sentences start."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from .growth import copy_overlap
from .ragged import drop, upload

N_SPACINGS = 8


class SentenceTargets(NamedTuple):
    spacing: Tensor  # (words,), which of the nearest three gaps have whitespace
    starts: Tensor  # (words,), 1 or 0; -1 if unknown, and on a text's first word


class Senter(nn.Module):
    """Scores a start from the word, the word before it, and the spacing around them."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        # The columns say how much a word looks like a first one, and like a last one.
        self.output = nn.Linear(width, 2)
        self.spacing = nn.Parameter(torch.zeros(N_SPACINGS))

    def inherit(self, old: Self) -> None:
        copy_overlap(self, old)

    def forward(
        self, states: Tensor, targets: SentenceTargets, dropout: float
    ) -> Tensor:
        """The loss, from states (words, width)."""
        spacing, starts = upload(torch.stack(targets), states.device)
        first, last = self.output(drop(states, dropout)).unbind(1)
        logits = first + last.roll(1) + self.spacing.index_select(0, spacing)
        return nn.functional.binary_cross_entropy_with_logits(
            logits, (starts > 0).float(), (starts >= 0).float(), reduction="sum"
        )
