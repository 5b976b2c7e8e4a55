"""An LSTM decoder that is fed the previous label."""

import torch
from torch import Tensor, nn

from ..ragged import Padding, Steps, starts_of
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

    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        return super().loss(self._rescore(scores, lengths, gold), lengths, gold)

    def probabilities(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        return self._rescore(scores, lengths, labels).softmax(1)

    def decode(self, scores: Tensor, lengths: Tensor) -> Tensor:
        steps = Steps(lengths, scores.device)
        n_labels, size = scores.shape[1], (len(lengths), 1)
        rows = torch.arange(len(lengths), device=scores.device)[:, None]
        labels = rows.new_full(size, self.start)
        totals, hidden = scores.new_zeros(size), scores.new_zeros(*size, WIDTH)
        cells, history = hidden, []
        for step in steps.split(scores):
            n = len(step)
            state = (hidden[:n].view(1, -1, WIDTH), cells[:n].view(1, -1, WIDTH))
            inputs = self._inputs(step[:, None], labels[:n])
            _, state = self.lstm(inputs.view(1, -1, WIDTH), state)
            hidden, cells = (part.view(n, -1, WIDTH) for part in state)
            chances = (step[:, None] + self.output(hidden)).log_softmax(2)
            candidates = (totals[:n, :, None] + chances).flatten(1)
            totals, picks = candidates.topk(min(self.beam_width, candidates.shape[1]))
            parents, labels = picks // n_labels, picks % n_labels
            hidden, cells = hidden[rows[:n], parents], cells[rows[:n], parents]
            history.append((parents, labels))
        # `topk` sorts, so each sequence ends on its beam's first entry.
        cursor, path = torch.zeros_like(rows), []
        for parents, labels in reversed(history):
            here = cursor[: len(labels)]
            path.append(labels.gather(1, here)[:, 0])
            here.copy_(parents.gather(1, here))
        return steps.join(path[::-1])

    def _inputs(self, scores: Tensor, previous: Tensor) -> Tensor:
        inputs: Tensor = self.previous(previous + 1) + self.current(scores.softmax(-1))
        return inputs

    def _rescore(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        firsts = starts_of(lengths).to(scores.device)
        inputs = self._inputs(scores, labels.roll(1).index_fill(0, firsts, self.start))
        states = Padding(lengths, scores.device).run(self.lstm, inputs)
        rescored: Tensor = scores + self.output(states)
        return rescored
