"""Encoders of a word's characters.

Both map characters (words, positions) and lengths (words,) to (words, width).
"""

from torch import Tensor, nn

from .lstm import StackedLSTM
from .ragged import final_states, pool, unpad

EMBEDDING_WIDTH = 32
KERNEL_SIZE = 4


class CharacterCNN(nn.Module):
    def __init__(self, *, n_characters: int, hidden_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(n_characters, EMBEDDING_WIDTH)
        self.filters = nn.Linear(KERNEL_SIZE * EMBEDDING_WIDTH, hidden_width)
        self.output = nn.Linear(hidden_width, width)

    def forward(self, characters: Tensor, lengths: Tensor) -> Tensor:
        n_grams = (lengths - KERNEL_SIZE + 1).clamp(min=1)
        grams = unpad(characters.unfold(1, KERNEL_SIZE, 1), n_grams)
        responses = self.filters(self.table(grams).flatten(1))
        output: Tensor = self.output(pool(responses, n_grams, "max").relu())
        return output


class CharacterLSTM(nn.Module):
    def __init__(self, *, n_characters: int, hidden_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(n_characters, EMBEDDING_WIDTH)
        self.lstm = StackedLSTM(
            input_width=EMBEDDING_WIDTH,
            hidden_width=hidden_width // 2,
            n_layers=1,
            bidirectional=True,
            residual=False,
        )
        self.output = nn.Linear(self.lstm.width, width)

    def forward(self, characters: Tensor, lengths: Tensor) -> Tensor:
        states = self.lstm(self.table(unpad(characters, lengths)), lengths)
        output: Tensor = self.output(final_states(states, lengths, 2))
        return output


CHARACTER_ENCODERS = {"cnn": CharacterCNN, "lstm": CharacterLSTM}
