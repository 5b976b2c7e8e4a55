"""The decoder that labels each word on its own."""

from torch import Tensor, nn

from .base import Decoder


class Softmax(Decoder):
    def __init__(self, *, label_smoothing: float) -> None:
        super().__init__()
        self.label_smoothing = label_smoothing

    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        return nn.functional.cross_entropy(
            scores,
            gold,
            ignore_index=-1,
            reduction="sum",
            label_smoothing=self.label_smoothing,
        )

    def probabilities(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        return scores.softmax(1)
