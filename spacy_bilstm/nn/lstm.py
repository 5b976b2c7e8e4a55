"""A stack of one- or two-way LSTM layers."""

import torch
from torch import Tensor, nn

from .ragged import Padding, drop


class StackedLSTM(nn.Module):
    """With `residual`, each layer adds to a projection of the input."""

    def __init__(
        self,
        *,
        input_width: int,
        hidden_width: int,
        n_layers: int,
        bidirectional: bool,
        residual: bool,
    ) -> None:
        super().__init__()
        self.n_directions = 2 if bidirectional else 1
        self.width = hidden_width * self.n_directions
        self.skip = nn.Linear(input_width, self.width) if residual else None
        self.layers = nn.ModuleList(
            nn.ModuleList(
                nn.LSTM(self.width if layer else input_width, hidden_width)
                for _ in range(self.n_directions)
            )
            for layer in range(n_layers)
        )

    def directions(self) -> list[list[nn.Module]]:
        """Each layer's LSTMs: the forward one, then any backward one."""
        return [list(layer.children()) for layer in self.layers]

    def forward(self, x: Tensor, lengths: Tensor, dropout: float = 0.0) -> Tensor:
        """(items, input_width) to (items, width)."""
        padding = Padding(lengths, x.device)
        for depth, layer in enumerate(self.directions()):
            inputs = drop(x, dropout)
            states = torch.cat(
                [padding.run(lstm, inputs, bool(i)) for i, lstm in enumerate(layer)], 1
            )
            if self.skip is not None:
                states = states + (x if depth else self.skip(inputs))
            x = states
        return x
