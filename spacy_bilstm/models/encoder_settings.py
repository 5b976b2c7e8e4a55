"""The encoder's settings, and the vocabulary and the module that they give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from spacy.vocab import Vocab

from ..errors import InputError, check_choice, check_range
from ..features.lookups import load_lookups
from ..features.spelling import table_sizes
from ..features.vectors import describe_vectors, typical_size
from ..features.vocabulary import Vocabulary, WordCounts
from ..nn.characters import CHARACTER_ENCODERS
from ..nn.encoder import Encoder
from ..nn.lstm import StackedLSTM
from ..nn.words import WordRepresentation
from .storage import SavedTables

# A word gets a row only if it occurs once in so many words, which bounds the table
# that a teacher's millions of words give.
WORDS_PER_OCCURRENCE = 2_500_000


@dataclass(frozen=True, kw_only=True)
class EncoderSettings:
    """docs/components.md describes each."""

    width: int = 128
    words: bool = True
    min_freq: int = 2
    max_size: int = 100_000
    word_dropout: float = 4.0
    characters: str | None = "cnn"
    character_width: int = 256
    lookups: bool = True
    vectors: str | None = "frozen"
    vectors_l2: float = 0.0
    vector_hidden_width: int = 0
    require_vectors: bool = False
    combine: str = "sum"
    hidden_width: int = 96
    n_layers: int = 2
    bidirectional: bool = True
    residual: bool = True
    character_dropout: float = 0.0
    lookup_dropout: float = 0.25
    vector_dropout: float = 0.5
    layer_dropout: float = 1.0
    recurrent_dropout: float = 0.0

    def __post_init__(self) -> None:
        for name in ("width", "min_freq", "max_size", "hidden_width"):
            check_range(name, getattr(self, name), 1)
        for name in ("word_dropout", "vectors_l2", "n_layers", "vector_hidden_width"):
            check_range(name, getattr(self, name), 0)
        for part in ("character", "lookup", "vector", "layer", "recurrent"):
            check_range(f"{part}_dropout", getattr(self, f"{part}_dropout"), 0, 1)
        check_range("character_width", self.character_width, 2)
        check_choice("characters", self.characters, *CHARACTER_ENCODERS, None)
        check_choice("vectors", self.vectors, "frozen", "tuned", None)
        check_choice("combine", self.combine, "sum", "concat", "gate")
        if self.vectors_l2 and self.vectors != "tuned":
            raise InputError("'vectors_l2' needs 'vectors' to be \"tuned\".")
        if not (self.words or self.characters):
            raise InputError("The encoder needs 'words' or 'characters', or both.")

    @property
    def n_directions(self) -> int:
        return 2 if self.bidirectional and self.n_layers else 1

    @property
    def is_noisy(self) -> bool:
        """Whether its output has the noise of dropout in training."""
        return bool(self.n_layers and self.layer_dropout)

    def start_vocabulary(self, vocab: Vocab) -> Vocabulary:
        """One with no words yet."""
        if self.require_vectors and not vocab.vectors.size:
            raise InputError(
                "This config needs word vectors, and the pipeline has none. Pass "
                "--paths.vectors, or use the config that works without them."
            )
        has_vectors = self.vectors is not None and vocab.vectors.size
        return Vocabulary(
            characters=np.zeros(0, np.uint32) if self.characters else None,
            lookups=(load_lookups(vocab.lang) or None) if self.lookups else None,
            vectors=describe_vectors(vocab.vectors) if has_vectors else None,
            vector_size=typical_size(vocab.vectors) if has_vectors else 1.0,
        )

    def extend_vocabulary(self, start: Vocabulary, counts: WordCounts) -> Vocabulary:
        min_freq = max(
            self.min_freq, counts.occurrences.total() // WORDS_PER_OCCURRENCE
        )
        return start.extend(counts, min_freq=min_freq, max_size=self.max_size)

    def build(self, tables: Vocabulary) -> Encoder:
        words = WordRepresentation(
            width=self.width,
            counts=torch.tensor(tables.counts),
            word_table=self.words,
            word_dropout=self.word_dropout,
            characters=self.characters,
            character_width=self.character_width,
            character_dropout=self.character_dropout,
            lookup_dropout=self.lookup_dropout,
            vector_hidden_width=self.vector_hidden_width,
            vector_dropout=self.vector_dropout,
            tune_vectors=self.vectors == "tuned",
            vectors_l2=self.vectors_l2,
            combine=self.combine,
            normalize=self.n_layers > 0,
            **table_sizes(tables),
        )
        if not self.n_layers:
            return Encoder(words=words, lstm=None)
        lstm = StackedLSTM(
            input_width=words.width,
            hidden_width=self.hidden_width,
            n_layers=self.n_layers,
            bidirectional=self.bidirectional,
            residual=self.residual,
            layer_dropout=self.layer_dropout,
            recurrent_dropout=self.recurrent_dropout,
        )
        return Encoder(words=words, lstm=lstm)

    def read_tables(self, saved: SavedTables) -> Vocabulary:
        return Vocabulary.from_saved(saved)

    def compile(self, module: Encoder, tables: Vocabulary) -> Any:
        from .encoding import BlockEncoder

        return BlockEncoder(module, tables)
