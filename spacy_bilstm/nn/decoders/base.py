"""The interface of a decoder."""

from abc import ABC, abstractmethod
from typing import Self

from torch import Tensor, nn


class Decoder(nn.Module, ABC):
    """Throughout: scores (words, labels); lengths (sequences,), none of them 0.

    The search for the best labels is compiled, in `inference.search`.
    """

    def inherit(self, old: Self) -> None:
        """Take over what a decoder for the first of these labels has learned."""

    @abstractmethod
    def loss(self, scores: Tensor, lengths: Tensor, gold: Tensor) -> Tensor:
        """The summed loss. `gold` (words,) is -1 where the label is missing."""

    @abstractmethod
    def probabilities(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        """(words, labels), with rows that sum to 1. `labels` are those chosen."""
