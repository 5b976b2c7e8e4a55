"""A stack of one- or two-way LSTM layers."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .ragged import Padding, drop


class StackedLSTM(nn.Module):
    """With `residual`, each layer adds to a projection of the input.

    `layer_dropout` and `recurrent_dropout` are the shares of the dropout rate for
    each layer's input and for the weights from one step to the next.
    """

    def __init__(
        self,
        *,
        input_width: int,
        hidden_width: int,
        n_layers: int,
        bidirectional: bool,
        residual: bool,
        layer_dropout: float = 1.0,
        recurrent_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.layer_dropout = layer_dropout
        self.recurrent_dropout = recurrent_dropout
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

    def directions(self) -> list[list[Any]]:
        """Each layer's LSTMs: the forward one, then any backward one."""
        return [list(layer.children()) for layer in self.layers]

    def forward(self, x: Tensor, lengths: Tensor, dropout: float = 0.0) -> Tensor:
        """(items, input_width) to (items, width)."""
        padding = Padding(lengths, x.device)
        for depth, layer in enumerate(self.directions()):
            inputs = drop(x, dropout * self.layer_dropout)
            if rate := dropout * self.recurrent_dropout:
                layer = [
                    partial(_run_with_dropped_weights, lstm, rate) for lstm in layer
                ]
            states = torch.cat(
                [padding.run(lstm, inputs, bool(i)) for i, lstm in enumerate(layer)], 1
            )
            if self.skip is not None:
                states = states + (x if depth else self.skip(inputs))
            x = states
        return x


def _run_with_dropped_weights(lstm: nn.LSTM, rate: float, x: Tensor) -> Any:
    """Run an LSTM with dropout on its hidden-to-hidden weights."""
    weights: list[Tensor] = list(lstm.parameters())
    weights[1] = drop(weights[1], rate)
    # cuDNN wants the weights to be views of one flat buffer.
    parts = torch.cat([w.flatten() for w in weights]).split(
        [*map(torch.numel, weights)]
    )
    zeros = x.new_zeros(1, x.shape[1], lstm.hidden_size)
    return torch.lstm(
        x,
        (zeros, zeros),
        list(map(Tensor.view_as, parts, weights)),
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=True,
        bidirectional=False,
        batch_first=False,
    )
