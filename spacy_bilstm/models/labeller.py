"""The architectures that label words: the tagger and the entity recognizer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from spacy.attrs import ENT_IOB, ENT_TYPE, MORPH, POS, TAG
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..arrays import Flags, Floats, Ints, starts_of
from ..errors import check_choice, check_range
from ..features import biluo
from ..features.windows import Windows, cut_for_decoding, group_by_size
from ..features.words import Words
from ..nn.decoders import CRF, BeamDecoder, Decoder, Softmax, SpanSoftmax
from ..nn.labeller import Labeller
from .head import HeadTables, make_head, map_blocks, migrate_seen
from .shim import shim_of
from .storage import SavedTables
from .tensors import as_tensor

DECODING_WORDS = 4096
TAG_ATTRIBUTES = {"tag": TAG, "pos": POS, "morph": MORPH}
ENTITY_ATTRIBUTES = [ENT_IOB, ENT_TYPE]


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelTables(HeadTables):
    """`labels` has those of each field: "tag", "pos" and "morph", or just "ents"."""

    labels: dict[str, list[str]]


@dataclass
class Labelling:
    """What a labeller predicts for a batch.

    labels: (words, fields)
    probabilities: (words, labels of the first field), if they were asked for
    """

    words: Words
    labels: Ints
    probabilities: Floats | None = None

    @property
    def confidences(self) -> Floats:
        """The probability of each word's label in the first field."""
        assert self.probabilities is not None
        return np.take_along_axis(self.probabilities, self.labels[:, :1], 1)[:, 0]


@registry.architectures("spacy_bilstm.Tagger.v1")
def build_tagger(
    tok2vec: Model[list[Doc], list[Floats2d]],
    *,
    decoder: str = "softmax",
    beam_width: int = 4,
    label_smoothing: float = 0.05,
) -> Model[list[Doc], Any]:
    """Build the tagger. docs/components.md describes the settings."""
    check_choice("decoder", decoder, "softmax", "crf", "lstm")
    check_range("beam_width", beam_width, 1)
    check_range("label_smoothing", label_smoothing, 0, 1)
    head = TaggerHead(decoder, beam_width, label_smoothing)
    return make_head("bilstm-tagger", tok2vec, head)


@registry.architectures("spacy_bilstm.EntityRecognizer.v1")
def build_entity_recognizer(
    tok2vec: Model[list[Doc], list[Floats2d]],
    *,
    decoder: str = "crf",
    miss_cost: float = 1.5,
    loss_weight: float = 1.0,
) -> Model[list[Doc], Any]:
    """Build the entity recognizer. docs/components.md describes the settings."""
    check_choice("decoder", decoder, "crf", "softmax")
    check_range("miss_cost", miss_cost, 0, 20)
    check_range("loss_weight", loss_weight, 0)
    return make_head("bilstm-ner", tok2vec, EntityHead(decoder, miss_cost, loss_weight))


class _LabellerHead:
    def read_tables(self, saved: SavedTables) -> LabelTables:
        if isinstance(saved["labels"], list):
            # Format 1 has the entity types with no field's name.
            saved = {**saved, "labels": {"ents": saved["labels"]}}
        return LabelTables(**migrate_seen(saved))

    def compile(self, module: Labeller, tables: LabelTables) -> Any:
        from ..inference.heads import CompiledLabeller

        return CompiledLabeller(module)


@dataclass(frozen=True)
class TaggerHead(_LabellerHead):
    decoder: str
    beam_width: int
    label_smoothing: float

    @property
    def attributes(self) -> list[int]:
        return list(TAG_ATTRIBUTES.values())

    def build(self, tables: LabelTables) -> Labeller:
        n_labels = {field: len(labels) for field, labels in tables.labels.items()}
        decoders = [self._make_decoder(*pair) for pair in n_labels.items()]
        return Labeller(width=tables.width, n_labels=n_labels, decoders=decoders)

    def predict(
        self, model: Model[Any, Any], words: Words, probabilities: bool
    ) -> Labelling:
        from ..inference.heads import to_host

        compiled = shim_of(model).compiled
        bounds = compiled.bounds
        result = Labelling(words, np.zeros((len(words), len(bounds) - 1), np.int64))
        # Decoders that read whole sequences come first, and only they keep scores.
        n_whole = max(sum(map(bool, compiled.searches)), int(probabilities))
        kept = np.empty((len(words), bounds[n_whole]), np.float32)

        def label(block: Windows, states: Any) -> None:
            scores = compiled.score(states)
            result.labels[block.words] = compiled.best(scores)
            if n_whole:
                kept[block.words] = to_host(scores[:, : kept.shape[1]])

        map_blocks(model, words, label)
        for field in range(n_whole):
            scores = kept[:, bounds[field] : bounds[field + 1]]
            lengths = cut_for_decoding(words.lengths, scores, _margin_over_mean)
            _decode(model, field, scores, lengths, result, probabilities and not field)
        return result

    def _make_decoder(self, field: str, n_labels: int) -> Decoder:
        # A treebank can have thousands of feature bundles, too many for a chain.
        if self.decoder == "softmax" or field == "morph":
            return Softmax(label_smoothing=self.label_smoothing)
        if self.decoder == "crf":
            return CRF(n_labels=n_labels)
        return BeamDecoder(
            n_labels=n_labels,
            beam_width=self.beam_width,
            label_smoothing=self.label_smoothing,
        )


@dataclass(frozen=True)
class EntityHead(_LabellerHead):
    decoder: str
    miss_cost: float
    loss_weight: float

    @property
    def attributes(self) -> list[int]:
        return ENTITY_ATTRIBUTES

    def build(self, tables: LabelTables) -> Labeller:
        allowed = torch.from_numpy(
            biluo.allowed_transitions(len(tables.labels["ents"]))
        )
        n_labels = len(allowed) - 1
        decoder = (
            CRF(n_labels=n_labels, allowed=allowed, miss_cost=self.miss_cost)
            if self.decoder == "crf"
            else SpanSoftmax(miss_cost=self.miss_cost)
        )
        return Labeller(
            width=tables.width,
            n_labels={"ents": n_labels},
            decoders=[decoder],
            loss_weight=self.loss_weight,
        )

    def predict(
        self, model: Model[Any, Any], words: Words, probabilities: bool
    ) -> Labelling:
        from ..inference.heads import to_host

        compiled = shim_of(model).compiled
        scores = np.empty((len(words), compiled.bounds[-1]), np.float32)

        def score(block: Windows, states: Any) -> None:
            scores[block.words] = to_host(compiled.score(states))

        map_blocks(model, words, score)
        # To the search, entities that are already set are outside: none may overlap.
        taken: Flags = words.extra[:, 0] % 2 == 1
        if taken.any():
            scores[taken[words.is_word], 1:] = -np.inf
        result = Labelling(words, np.zeros((len(words), 1), np.int64))
        lengths = words.lengths[words.lengths > 0]
        if self.decoder == "crf":
            lengths = cut_for_decoding(words.lengths, scores, _margin_of_outside)
        _decode(model, 0, scores, lengths, result, probabilities)
        return result


def _margin_over_mean(scores: Floats) -> Floats:
    margins: Floats = scores.max(1) - scores.mean(1)
    return margins


def _margin_of_outside(scores: Floats) -> Floats:
    margins: Floats = scores[:, biluo.OUTSIDE] - scores[:, 1:].max(1)
    return margins


def _decode(
    model: Model[Any, Any],
    field: int,
    scores: Floats,
    lengths: Ints,
    result: Labelling,
    probabilities: bool,
) -> None:
    from ..inference.threads import map_in_threads

    shim = shim_of(model)
    search, starts = shim.compiled.searches[field], starts_of(lengths)
    pieces = [
        (slice(starts[g.start], starts[g.start] + lengths[g].sum()), lengths[g])
        for g in group_by_size(lengths, DECODING_WORDS)
    ]

    def find_labels(piece: tuple[slice, Ints]) -> None:
        rows, sizes = piece
        result.labels[rows, field] = search(np.ascontiguousarray(scores[rows]), sizes)

    if search is not None:
        map_in_threads(find_labels, pieces)
    if probabilities:
        result.probabilities = np.zeros(scores.shape, np.float32)
        for rows, sizes in pieces:
            with torch.no_grad():
                found = shim.module.decoders[field].probabilities(
                    as_tensor(scores[rows], shim.device),
                    as_tensor(sizes),
                    as_tensor(result.labels[rows, field], shim.device),
                )
            result.probabilities[rows] = found.numpy(force=True)
