"""The architecture that classifies texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..arrays import Doubles, Floats
from ..errors import InputError, check_choice, check_range
from ..features.ngrams import NgramModel
from ..features.vocabulary import HalfHashes
from ..features.windows import Windows
from ..features.words import Words
from ..nn.classifier import POOLINGS, Classifier
from .calibration import log_softmax
from .head import HeadTables, make_head, map_blocks, migrate_seen
from .sharing import encoder_behind
from .shim import shim_of
from .storage import SavedTables
from .tensors import as_tensor

# The logit of a label that no text has had yet. Its probability rounds to 0.
NEVER = -1e6


class Adjustments(TypedDict):
    """The part of a classifier's tables that changes while its network trains.

    temperature: what the logits of exclusive classes are divided by
    untrained: the numbers of the labels that no text has had yet
    """

    temperature: float
    untrained: list[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassTables(HeadTables):
    """What a classifier saves beside its weights.

    pooling, ngram_share: the settings that it was trained with
    ngrams: None if `ngram_share` is 0
    corrected: those of `examples` that were corrections in any run
    """

    labels: list[str]
    exclusive: bool
    class_weights: Floats
    n_directions: int
    pooling: list[str]
    ngram_share: float
    ngrams: NgramModel | None
    adjustments: Adjustments
    corrected: HalfHashes = field(default_factory=lambda: np.zeros(0, np.uint32))

    @property
    def network_share(self) -> float:
        maturity = 1 if self.ngrams is None else self.ngrams["maturity"]
        return (1 - self.ngram_share) * maturity

    def with_labels(self, new: list[str]) -> Self:
        labels, adjustments = [*self.labels, *new], self.adjustments.copy()
        numbers = range(len(self.labels), len(labels))
        adjustments["untrained"] = [*adjustments["untrained"], *numbers]
        weights = np.append(self.class_weights, np.ones(len(new), np.float32))
        return replace(
            self, labels=labels, class_weights=weights, adjustments=adjustments
        )


@registry.architectures("spacy_bilstm.TextClassifier.v1")
def build_text_classifier(
    tok2vec: Model[list[Doc], list[Floats2d]],
    *,
    pooling: str | None = None,
    ngram_share: float = 0.5,
    label_smoothing: float = 0.1,
    whole_texts: bool = False,
) -> Model[list[Doc], Any]:
    """Build the classifier. docs/components.md describes the settings."""
    modes = [] if pooling is None else pooling.split("+")
    for mode in modes:
        check_choice("pooling", mode, *POOLINGS)
    check_range("ngram_share", ngram_share, 0, 1)
    check_range("label_smoothing", label_smoothing, 0, 1)
    head = ClassifierHead(modes, ngram_share, label_smoothing, whole_texts)
    return make_head("bilstm-textcat", tok2vec, head)


@dataclass(frozen=True)
class ClassifierHead:
    pooling: Sequence[str]
    ngram_share: float
    label_smoothing: float
    whole_texts: bool

    @property
    def attributes(self) -> list[int]:
        return []

    def choose_pooling(self, is_noisy: bool) -> list[str]:
        # Noise lifts a maximum, so the head would learn values that it never sees
        # in prediction, and favour one class.
        return list(self.pooling) or ["attention"] + ["max"] * (not is_noisy)

    def build(self, tables: ClassTables) -> Classifier:
        return Classifier(
            width=tables.width,
            n_directions=tables.n_directions,
            pooling=tables.pooling,
            exclusive=tables.exclusive,
            class_weights=torch.tensor(tables.class_weights),
            label_smoothing=self.label_smoothing,
        )

    def read_tables(self, saved: SavedTables) -> ClassTables:
        tables = ClassTables(**(saved if "pooling" in saved else self._migrate(saved)))
        for name, trained, given in [
            ("pooling", "+".join(tables.pooling), "+".join(self.pooling) or None),
            ("ngram_share", tables.ngram_share, self.ngram_share),
        ]:
            if given is not None and given != trained:
                raise InputError(
                    f"it was trained with '{name}' {trained!r}, and the config has "
                    f"{given!r}. Set it back, or train the model again."
                )
        return tables

    def compile(self, module: Classifier, tables: ClassTables) -> Any:
        from ..inference.classifier import CompiledClassifier

        return CompiledClassifier(module, tables.ngrams)

    def predict(
        self, model: Model[Any, Any], words: Words, probabilities: bool
    ) -> Doubles:
        """Probabilities (texts, labels)."""
        tables: ClassTables = shim_of(model).tables
        logits = self.score(model, words)
        if tables.exclusive:
            return np.exp(log_softmax(logits / tables.adjustments["temperature"]))
        return np.exp(logits - np.logaddexp(logits, 0))

    def score(self, model: Model[Any, Any], words: Words) -> Doubles:
        """Logits (texts, labels), before the temperature."""
        tables: ClassTables = shim_of(model).tables
        compiled = shim_of(model).compiled
        logits = score_network(model, compiled, words)
        if ngrams := compiled.ngrams:
            votes = ngrams.score(words.lowers, words.lengths, words.strings)
            votes, weight = tables.ngram_share * votes, tables.network_share
            if ngrams.labels == [*range(len(tables.labels))]:
                logits = weight * logits + votes
            else:
                _blend_some(logits, weight, votes, ngrams.labels, tables.exclusive)
        if untrained := tables.adjustments["untrained"]:
            logits[:, untrained] = NEVER
        return logits

    def _migrate(self, saved: SavedTables) -> SavedTables:
        """Format 1 leaves the settings to the config."""
        tables = dict(migrate_seen(saved))
        ngrams = {
            name: tables.pop(f"ngram_{name}")
            for name in ("keys", "weights", "bias")
            if f"ngram_{name}" in tables
        }
        if ngrams:
            labels = [*range(len(tables["labels"]))]
            ngrams.update(labels=labels, characters=None, n_texts=None, maturity=1.0)
        tables["pooling"] = self.choose_pooling(tables.pop("is_noisy", False))
        tables["ngram_share"] = self.ngram_share if ngrams else 0.0
        tables["adjustments"] = Adjustments(temperature=1.0, untrained=[])
        return {**tables, "ngrams": ngrams or None}


def _blend_some(
    logits: Doubles, weight: float, votes: Floats, labels: list[int], exclusive: bool
) -> None:
    """Blend the n-gram model's votes into the network's logits for these labels.

    Every other label keeps the probability that the network alone gives it.
    """
    blend = weight * logits[:, labels] + votes
    if exclusive:
        total = np.logaddexp.reduce(logits[:, labels], axis=1, keepdims=True)
        blend = total + log_softmax(blend)
    logits[:, labels] = blend


def score_network(model: Model[Any, Any], compiled: Any, words: Words) -> Doubles:
    """The network's logits: the mean of the windows', by their lengths."""
    shim, encoder = shim_of(model), encoder_behind(model.layers[0])
    if encoder is not None and shim.tables.pooling == ["mean"]:
        source = shim_of(encoder)
        if (blocks := source.compiled).is_word_table:
            table = source.module.words.words.weight
            return compiled.score_bags(words, table, blocks.word_index)

    def score(block: Windows, states: Any) -> tuple[Windows, Floats]:
        with torch.no_grad():
            lengths = torch.from_numpy(block.lengths)
            scores = shim.module.score(as_tensor(states, shim.device), lengths)
        return block, scores.numpy(force=True)

    logits = np.zeros((len(words.docs), len(shim.tables.labels)))
    for block, scores in map_blocks(model, words, score):
        shares = block.lengths / words.lengths[block.docs]
        np.add.at(logits, block.docs, scores * shares[:, None])
    return logits
