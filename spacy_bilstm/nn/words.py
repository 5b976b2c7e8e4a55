"""A word's representation, from its spelling alone."""

import torch
from torch import Tensor, nn

from .characters import CHARACTER_ENCODERS
from .ragged import drop

INITIAL_SCALE = 0.1
# Whole words and whole lookups are dropped at this share of the dropout rate.
WHOLE_DROPOUT = 0.25


def sparse_table(n_rows: int, width: int, scale: float) -> nn.Embedding:
    """A table whose gradient holds only the rows that a batch used."""
    weights = torch.randn(n_rows, width) * scale
    return nn.Embedding(n_rows, width, sparse=True, _weight=weights)


class StaticVectors(nn.Module):
    """Projects pretrained vectors, which are an input and never a weight.

    Fine-tuning learns a change for each of `n_tuned` words, so every other word
    keeps its vector. `pull` is the weight of an L2 penalty on that change.
    """

    def __init__(
        self, *, vector_width: int, width: int, n_tuned: int, pull: float
    ) -> None:
        super().__init__()
        self.changes = sparse_table(n_tuned, vector_width, 0.0) if n_tuned else None
        self.output = nn.Linear(vector_width, width)
        self.pull = pull

    def forward(self, vectors: Tensor, words: Tensor, dropout: float) -> Tensor:
        if self.changes is not None:
            changes = self.changes(words) * (words > 0)[:, None]
            if self.pull and changes.requires_grad:
                penalty_gradient = 2 * self.pull * changes.detach()
                changes.register_hook(lambda gradient: gradient + penalty_gradient)
            vectors = vectors + changes
        output: Tensor = self.output(drop(vectors, dropout / 2))
        return output


class WordRepresentation(nn.Module):
    """Joins a word table, characters, lookups and static vectors.

    counts: (known words,), how often each was seen; row 0 is for all others
    """

    keep_chances: Tensor

    def __init__(
        self,
        *,
        width: int,
        counts: Tensor,
        word_table: bool,
        word_dropout: float,
        characters: str | None,
        n_characters: int,
        character_width: int,
        n_lookups: int,
        vector_width: int,
        tune_vectors: bool,
        vectors_l2: float,
        combine: str,
        normalize: bool,
    ) -> None:
        super().__init__()
        n_words = len(counts) + 1
        keep_chances = torch.cat([torch.ones(1), counts / (counts + word_dropout)])
        self.register_buffer("keep_chances", keep_chances, persistent=False)
        self.words = sparse_table(n_words, width, INITIAL_SCALE) if word_table else None
        self.lookups = (
            sparse_table(n_lookups, width, INITIAL_SCALE) if n_lookups else None
        )
        self.characters = self.vectors = None
        if characters:
            self.characters = CHARACTER_ENCODERS[characters](
                n_characters=n_characters, hidden_width=character_width, width=width
            )
        if vector_width:
            self.vectors = StaticVectors(
                vector_width=vector_width,
                width=width,
                n_tuned=n_words if tune_vectors else 0,
                pull=vectors_l2,
            )
        joined = width * sum(
            map(bool, [word_table, characters, n_lookups, vector_width])
        )
        self.combine = combine
        self.width = joined if combine == "concat" else width
        self.gate = nn.Linear(joined, joined) if combine == "gate" else None
        self.norm = nn.LayerNorm(self.width) if normalize else None

    def forward(self, features: dict[str, Tensor], dropout: float = 0.0) -> Tensor:
        """The fields of `features.lexicon.Spellings` to (words, width)."""
        words = features["words"]
        if dropout:
            # Rare words often stand in for unknown ones, and so train their row.
            chances = self.keep_chances[words] * (1 - dropout * WHOLE_DROPOUT)
            words = words * (torch.rand_like(chances) < chances)
        parts = []
        if self.words is not None:
            parts.append(self.words(words))
        if self.characters is not None:
            parts.append(
                self.characters(features["characters"], features["n_characters"])
            )
        if self.lookups is not None:
            lookups = self.lookups(features["lookups"]).sum(1)
            parts.append(
                lookups * drop(lookups.new_ones(len(words), 1), dropout * WHOLE_DROPOUT)
            )
        if self.vectors is not None:
            parts.append(self.vectors(features["vectors"], words, dropout))
        joined = torch.stack(parts, dim=1)
        if self.gate is not None:
            joined = joined * self.gate(joined.flatten(1)).view_as(joined).softmax(1)
        x = joined.flatten(1) if self.combine == "concat" else joined.sum(1)
        return x if self.norm is None else self.norm(x)
