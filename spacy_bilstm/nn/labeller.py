"""The head that labels words."""

from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from .decoders import Decoder
from .growth import copy_labels
from .ragged import drop, upload


class WordTargets(NamedTuple):
    lengths: Tensor  # (sequences,)
    labels: Tensor  # (fields, words), -1 where a label is missing


class Labeller(nn.Module):
    """One linear layer for all the fields, and a decoder for each."""

    def __init__(
        self,
        *,
        width: int,
        n_labels: dict[str, int],
        decoders: list[Decoder],
        loss_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.n_labels = list(n_labels.values())
        bounds = pairwise(accumulate(self.n_labels, initial=0))
        self.columns = {k: slice(*b) for k, b in zip(n_labels, bounds, strict=True)}
        self.output = nn.Linear(width, sum(self.n_labels))
        self.decoders = nn.ModuleList(decoders)

    def inherit(self, old: Self) -> None:
        """Take over what a head with fewer fields, or fewer labels, has learned."""
        decoders = dict(zip(self.columns, self.decoders, strict=True))
        for (field, rows), former in zip(
            old.columns.items(), old.decoders, strict=True
        ):
            copy_labels(self.output, self.columns[field], old.output, rows)
            if type(former) is type(decoders[field]):
                decoders[field].inherit(former)  # type: ignore[operator]

    def forward(self, states: Tensor, targets: WordTargets, dropout: float) -> Tensor:
        """The loss, from states (words, width)."""
        parts = self.output(drop(states, dropout)).split(self.n_labels, dim=1)
        gold = upload(targets.labels, states.device)
        losses = [
            decoder.loss(scores, targets.lengths, labels)  # type: ignore[operator]
            for decoder, scores, labels in zip(self.decoders, parts, gold, strict=True)
        ]
        return self.loss_weight * torch.stack(losses).sum()
