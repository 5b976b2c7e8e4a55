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


class SpanSoftmax(Softmax):
    """Trains like Softmax on BILUO labels, and is searched for valid spans only.

    `miss_cost` is a margin by which other gold labels must beat label 0.
    """

    def __init__(self, *, miss_cost: float) -> None:
        super().__init__(label_smoothing=0.0)
        self.miss_cost = miss_cost

    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        margins = nn.functional.pad(
            self.miss_cost * (gold[:, None] > 0), (0, scores.shape[1] - 1)
        )
        return super().loss(scores + margins, lengths, gold)
