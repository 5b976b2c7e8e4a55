"""The encoder: a representation of each distinct word, then any LSTM."""

from typing import Any, Self

from torch import Tensor, nn

from .growth import copy_overlap
from .lstm import StackedLSTM
from .words import WordRepresentation


class Encoder(nn.Module):
    def __init__(self, *, words: WordRepresentation, lstm: StackedLSTM | None) -> None:
        super().__init__()
        self.words = words
        self.lstm = lstm
        self.width = words.width if lstm is None else lstm.width

    def inherit(self, old: Self, unknown_character: int) -> None:
        """Take over the weights of an encoder that knew fewer words and characters.

        The new ones start as unknown ones, so that no output changes.
        """
        new_words: Any = self.words
        old_words: Any = old.words
        if new_words.words is not None and old_words.words is not None:
            new_words.words.weight[:] = old_words.words.weight[0]
        if new_words.characters is not None and old_words.characters is not None:
            unknown = old_words.characters.table.weight[unknown_character]
            new_words.characters.table.weight[:] = unknown
        copy_overlap(self, old)

    def forward(
        self, features: dict[str, Tensor], lengths: Tensor, dropout: float = 0.0
    ) -> Tensor:
        """Encode windows of the given lengths, to (kept words, width).

        Besides the distinct words' own, `features` has
        types: (words,), which distinct word stands at each position
        kept: (kept words,), the positions that are not just context; optional
        """
        x: Tensor = self.words(features, dropout).index_select(0, features["types"])
        if self.lstm is not None:
            x = self.lstm(x, lengths, dropout)
        return x.index_select(0, features["kept"]) if "kept" in features else x
