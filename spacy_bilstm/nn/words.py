"""A word's representation, from its spelling alone."""

import torch
from torch import Tensor, nn

from .characters import CHARACTER_ENCODERS
from .ragged import drop

INITIAL_SCALE = 0.1
# Any word is taken for an unknown one at this share of the dropout rate.
WHOLE_DROPOUT = 0.25


def sparse_table(n_rows: int, width: int, scale: float) -> nn.Embedding:
    """A table whose gradient holds only the rows that a batch used."""
    weights = torch.randn(n_rows, width) * scale
    return nn.Embedding(n_rows, width, sparse=True, _weight=weights)


class StaticVectors(nn.Module):
    """Projects pretrained vectors, which are an input and never a weight.

    Fine-tuning learns a change for each of `n_tuned` words, so every other word
    keeps its vector. `pull` is the weight of an L2 penalty on that change. With a
    `hidden_width`, a ReLU layer adds to the projection.
    """

    def __init__(
        self,
        *,
        vector_width: int,
        hidden_width: int,
        width: int,
        n_tuned: int,
        pull: float,
    ) -> None:
        super().__init__()
        self.changes = sparse_table(n_tuned, vector_width, 0.0) if n_tuned else None
        self.hidden = None
        if hidden_width:
            self.hidden = nn.Linear(vector_width, hidden_width)
        self.output = nn.Linear(vector_width + hidden_width, width)
        self.pull = pull

    def forward(self, vectors: Tensor, words: Tensor, dropout: float) -> Tensor:
        if self.changes is not None:
            changes = self.changes(words) * (words > 0)[:, None]
            if self.pull and changes.requires_grad:
                penalty_gradient = 2 * self.pull * changes.detach()
                changes.register_hook(lambda gradient: gradient + penalty_gradient)
            vectors = vectors + changes
        x = drop(vectors, dropout)
        if self.hidden is not None:
            x = torch.cat([x, drop(self.hidden(x).relu(), dropout)], dim=1)
        output: Tensor = self.output(x)
        return output


class WordRepresentation(nn.Module):
    """Joins a word table, characters, lookups and static vectors.

    counts: (known words,), how often each was seen; row 0 is for all others
    character_dropout, lookup_dropout, vector_dropout: shares of the dropout rate
    """

    keep_probabilities: Tensor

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
        character_dropout: float,
        n_lookups: int,
        lookup_dropout: float,
        vector_width: int,
        vector_hidden_width: int,
        vector_dropout: float,
        tune_vectors: bool,
        vectors_l2: float,
        combine: str,
        normalize: bool,
    ) -> None:
        super().__init__()
        n_words = len(counts) + 1
        keep_probabilities = torch.cat(
            [torch.ones(1), counts / (counts + word_dropout)]
        )
        self.register_buffer("keep_probabilities", keep_probabilities, persistent=False)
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
                hidden_width=vector_hidden_width,
                width=width,
                n_tuned=n_words if tune_vectors else 0,
                pull=vectors_l2,
            )
        joined = width * sum(
            map(bool, [word_table, characters, n_lookups, vector_width])
        )
        self.character_dropout = character_dropout
        self.lookup_dropout = lookup_dropout
        self.vector_dropout = vector_dropout
        self.combine = combine
        self.width = joined if combine == "concat" else width
        self.gate = nn.Linear(joined, joined) if combine == "gate" else None
        self.norm = nn.LayerNorm(self.width) if normalize else None

    def forward(self, features: dict[str, Tensor], dropout: float = 0.0) -> Tensor:
        """The fields of `features.spelling.WordFeatures` to (words, width)."""
        words = features["words"]
        if dropout:
            # Rare words often stand in for unknown ones, and so train their row.
            kept = self.keep_probabilities[words] * (1 - dropout * WHOLE_DROPOUT)
            words = words * (torch.rand_like(kept) < kept)
        parts = []
        if self.words is not None:
            parts.append(self.words(words))
        if self.characters is not None:
            from_characters = self.characters(
                features["characters"], features["n_characters"]
            )
            parts.append(_drop_rows(from_characters, dropout * self.character_dropout))
        if self.lookups is not None:
            lookups = self.lookups(features["lookups"]).sum(1)
            parts.append(_drop_rows(lookups, dropout * self.lookup_dropout))
        if self.vectors is not None:
            rate = dropout * self.vector_dropout
            parts.append(self.vectors(features["vectors"], words, rate))
        joined = torch.stack(parts, dim=1)
        if self.gate is not None:
            joined = joined * self.gate(joined.flatten(1)).view_as(joined).softmax(1)
        x = joined.flatten(1) if self.combine == "concat" else joined.sum(1)
        return x if self.norm is None else self.norm(x)


def _drop_rows(x: Tensor, rate: float) -> Tensor:
    return x * drop(x.new_ones(len(x), 1), rate) if rate else x
