"""A linear-chain conditional random field."""

from typing import Self

import torch
from torch import Tensor, nn

from ..ragged import split_by_step, starts_of, upload
from .base import Decoder


class CRF(Decoder):
    """`allowed` (labels + 1, labels + 1) says which label may follow which.

    Its last row and column stand for the start and the end of a sequence.
    `miss_cost` is a margin by which other gold labels must beat label 0.
    """

    barriers: Tensor

    def __init__(
        self, *, n_labels: int, allowed: Tensor | None = None, miss_cost: float = 0.0
    ) -> None:
        super().__init__()
        self.miss_cost = miss_cost
        self.transitions = nn.Parameter(torch.zeros(n_labels + 1, n_labels + 1))
        barriers = torch.zeros(n_labels + 1, n_labels + 1)
        if allowed is not None:
            barriers.masked_fill_(~allowed, -torch.inf)
        self.register_buffer("barriers", barriers, persistent=False)

    def inherit(self, old: Self) -> None:
        places = torch.arange(len(old.transitions))
        places[-1] = -1
        self.transitions[places[:, None], places] = old.transitions

    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        scores, transitions = self._potentials(scores, lengths)
        labels = torch.arange(scores.shape[1], device=scores.device)
        wrong = (gold[:, None] != labels) & (gold[:, None] >= 0)
        if self.miss_cost:
            scores = scores + self.miss_cost * (wrong & (labels == 0))
        # All paths, against all those that agree with the gold labels we have.
        both = torch.stack([scores, scores.masked_fill(wrong, -torch.inf)], dim=1)
        every, agreeing = _log_partition(both, transitions, lengths)
        loss: Tensor = (every - agreeing).float()
        return loss

    def probabilities(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        """The marginals, which are the gradient of the log partition function."""
        potentials = self._potentials(scores, lengths)
        with torch.inference_mode(False), torch.enable_grad():
            scores, transitions = (p.detach().clone() for p in potentials)
            total = _log_partition(
                scores.requires_grad_()[:, None], transitions, lengths.clone()
            )
            return torch.autograd.grad(total.sum(), scores)[0].float()

    def allowed_transitions(self) -> Tensor:
        """The others are -inf. float64 keeps `exp` in range."""
        return (self.transitions + self.barriers).double()

    def _potentials(self, scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Fold the start and end into the scores."""
        transitions = self.allowed_transitions()
        firsts = starts_of(lengths)
        ends = upload(torch.cat([firsts, firsts + lengths - 1]), scores.device)
        edges = torch.stack([transitions[-1, :-1], transitions[:-1, -1]])
        edges = edges[:, None].expand(-1, len(lengths), -1).flatten(0, 1)
        return scores.double().index_add(0, ends, edges), transitions[:-1, :-1]


def _log_partition(scores: Tensor, transitions: Tensor, lengths: Tensor) -> Tensor:
    """The forward algorithm on (words, cases, labels), summed over sequences."""
    peaks = scores.detach().amax(2, keepdim=True)
    factors = transitions.exp()
    totals: list[Tensor] = []
    shares = None
    for weights in split_by_step((scores - peaks).exp(), lengths):
        if shares is not None:
            weights = weights * (shares[: len(weights)] @ factors)
        totals.append(weights.sum(2, keepdim=True))
        shares = weights / totals[-1]
    return (torch.cat(totals).log() + peaks).sum((0, 2))
