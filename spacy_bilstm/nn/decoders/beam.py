"""An LSTM decoder that is fed the previous label."""

from typing import Self

from torch import Tensor, nn

from ..growth import copy_overlap
from ..ragged import Padding, starts_of, upload
from .softmax import Softmax

WIDTH = 64


class BeamDecoder(Softmax):
    """Trained by teacher forcing, and decoded by beam search.

    Its probabilities are conditional on the labels chosen for the earlier words.
    """

    def __init__(
        self, *, n_labels: int, beam_width: int, label_smoothing: float
    ) -> None:
        super().__init__(label_smoothing=label_smoothing)
        self.beam_width = beam_width
        # Row 0 is for a missing label, and the last for a sequence's start.
        self.previous = nn.Embedding(n_labels + 2, WIDTH)
        self.start = n_labels
        self.current = nn.Linear(n_labels, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH)
        self.output = nn.Linear(WIDTH, n_labels)

    def inherit(self, old: Self) -> None:
        self.output.weight.zero_()
        self.output.bias.zero_()
        copy_overlap(self, old)
        self.previous.weight[-1] = old.previous.weight[-1]

    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        return super().loss(self._rescore(scores, lengths, gold), lengths, gold)

    def probabilities(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        return self._rescore(scores, lengths, labels).softmax(1)

    def _rescore(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        firsts = upload(starts_of(lengths), scores.device)
        previous = labels.roll(1).index_fill(0, firsts, self.start)
        inputs = self.previous(previous + 1) + self.current(scores.softmax(1))
        states = Padding(lengths, scores.device).run(self.lstm, inputs)
        rescored: Tensor = scores + self.output(states)
        return rescored
