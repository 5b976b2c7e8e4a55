"""The encoder: a representation of each distinct word, then any LSTM."""

from torch import Tensor, nn

from .lstm import StackedLSTM
from .words import WordRepresentation


class Encoder(nn.Module):
    def __init__(self, *, words: WordRepresentation, lstm: StackedLSTM | None) -> None:
        super().__init__()
        self.words = words
        self.lstm = lstm
        self.width = words.width if lstm is None else lstm.width

    def forward(
        self, features: dict[str, Tensor], lengths: Tensor, dropout: float = 0.0
    ) -> Tensor:
        """Encode windows of the given lengths, to (kept words, width).

        Besides the distinct words' spellings, `features` has
        types: (words,), which distinct word stands at each position
        kept: (kept words,), the positions that are not just context; optional
        """
        x: Tensor = self.words(features, dropout).index_select(0, features["types"])
        if self.lstm is not None:
            x = self.lstm(x, lengths, dropout)
        return x.index_select(0, features["kept"]) if "kept" in features else x
