"""The head that labels words."""

import torch
from torch import Tensor, nn

from .decoders import Decoder
from .ragged import drop


class Labeller(nn.Module):
    """One linear layer for all the fields, and a decoder for each."""

    def __init__(
        self, *, width: int, n_labels: list[int], decoders: list[Decoder]
    ) -> None:
        super().__init__()
        self.n_labels = n_labels
        self.output = nn.Linear(width, sum(n_labels))
        self.decoders = nn.ModuleList(decoders)

    def fields(self, scores: Tensor) -> list[tuple[Decoder, Tensor]]:
        """Pair each decoder with its columns of `scores`."""
        parts = scores.split(self.n_labels, dim=1)
        return list(zip(self.decoders, parts, strict=True))  # type: ignore[arg-type]

    def forward(
        self, states: Tensor, lengths: Tensor, gold: Tensor, dropout: float
    ) -> Tensor:
        """The loss (1,), from states (words, width) and gold (fields, words)."""
        fields = self.fields(self.output(drop(states, dropout)))
        losses = [
            decoder.loss(scores, lengths, labels)
            for (decoder, scores), labels in zip(fields, gold, strict=True)
        ]
        return torch.stack(losses).sum(0, keepdim=True)
