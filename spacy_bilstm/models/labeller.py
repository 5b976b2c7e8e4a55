"""The architectures that label words: the tagger and the entity recognizer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..arrays import Floats, Ints, starts_of
from ..errors import check_choice, check_range
from ..features import biluo
from ..features.windows import cut_for_decoding, group_by_size
from ..features.words import Words, read_attributes
from ..nn.decoders import CRF, BeamDecoder, Decoder, Softmax
from ..nn.labeller import Labeller
from .encoder import encode_blocks
from .head import Head, as_tensor, make_head
from .shim import shim_of
from .storage import Tables

DECODING_WORDS = 8192


class Labelling:
    """What a labeller predicts for a batch.

    labels: (words, fields)
    probabilities: (words, labels of the first field), if they were asked for
    """

    def __init__(self, words: Words, n_labels: list[int], probabilities: bool) -> None:
        self.words = words
        self.labels = np.zeros((len(words), len(n_labels)), np.int64)
        self.probabilities: Floats | None = None
        if probabilities:
            self.probabilities = np.zeros((len(words), n_labels[0]), np.float32)


@registry.architectures("spacy_bilstm.Tagger.v1")
def build_tagger(
    tok2vec: Model[list[Doc], list[Floats2d]],
    *,
    decoder: str = "softmax",
    beam_width: int = 4,
    label_smoothing: float = 0.05,
) -> Model[Any, Any]:
    """Build the tagger. docs/components.md describes the settings."""
    check_choice("decoder", decoder, "softmax", "crf", "lstm")
    check_range("beam_width", beam_width, 1)
    check_range("label_smoothing", label_smoothing, 0, 1)
    build = partial(_build_tagger, decoder, beam_width, label_smoothing)
    return make_head("bilstm-tagger", tok2vec, build, predict_tags)


@registry.architectures("spacy_bilstm.EntityRecognizer.v1")
def build_entity_recognizer(
    tok2vec: Model[list[Doc], list[Floats2d]], *, miss_cost: float = 2.0
) -> Model[Any, Any]:
    """Build the entity recognizer. docs/components.md describes the settings."""
    check_range("miss_cost", miss_cost, 0, 20)
    build = partial(_build_entity_recognizer, miss_cost)
    return make_head("bilstm-ner", tok2vec, build, predict_entities)


def predict_tags(
    model: Head, docs: list[Doc], probabilities: bool = False
) -> Labelling:
    words = Words(docs)
    module: Labeller = shim_of(model).module
    result = Labelling(words, module.n_labels, probabilities)
    # Decoders that read whole sequences come first, and only they keep scores.
    n_whole = max(sum(map(bool, shim_of(model).from_weights(_searches))), probabilities)
    kept = np.empty((len(words), sum(module.n_labels[:n_whole])), np.float32)
    for block, scores, best in _score_blocks(model, words):
        result.labels[block] = best()
        if n_whole:
            kept[block] = _to_host(scores[:, : kept.shape[1]])
    for field in range(n_whole):
        start = sum(module.n_labels[:field])
        scores = kept[:, start : start + module.n_labels[field]]
        _decode(model, field, scores, scores.max(1) - scores.mean(1), result)
    return result


def predict_entities(
    model: Head, docs: list[Doc], probabilities: bool = False
) -> Labelling:
    words = Words(docs)
    n_labels = shim_of(model).module.n_labels
    result = Labelling(words, n_labels, probabilities)
    scores = np.empty((len(words), n_labels[0]), np.float32)
    for block, block_scores, _ in _score_blocks(model, words):
        scores[block] = _to_host(block_scores)
    # To the CRF, entities that are already set are outside: none may overlap them.
    taken = read_attributes(words.docs, [ENT_IOB])[:, 0] % 2 == 1
    scores[taken[words.is_word], 1:] = -np.inf
    outside = scores[:, biluo.OUTSIDE] - scores[:, 1:].max(1)
    _decode(model, 0, scores, outside, result)
    return result


def _searches(module: Any) -> list[Any]:
    from .search import make_search

    return list(map(make_search, module.decoders))


class _FastScorer:
    def __init__(self, module: Labeller) -> None:
        from ..kernels.layers import argmax_by_field
        from .fast import fast_linear

        self.score = fast_linear(module.output)
        bounds = np.cumsum([0, *module.n_labels])
        self.best = partial(argmax_by_field, bounds=bounds)


def _score_blocks(
    model: Head, words: Words
) -> Iterator[tuple[slice, Any, Callable[[], Ints]]]:
    """Each block's words, their scores, and a function for each field's best."""
    shim = shim_of(model)
    for block, states in encode_blocks(model.layers[0], words):
        if shim.has_fast_path:
            fast = shim.from_weights(_FastScorer)
            scores = fast.score(states)
            yield block.words, scores, partial(fast.best, scores)
        else:
            with torch.no_grad():
                scores = shim.module.output(as_tensor(model, states))
            yield block.words, scores, partial(_best_on_device, shim.module, scores)


def _to_host(scores: Any) -> Any:
    return scores.numpy(force=True) if isinstance(scores, torch.Tensor) else scores


def _best_on_device(module: Labeller, scores: Any) -> Ints:
    best = [part.argmax(1) for _, part in module.fields(scores)]
    return torch.stack(best, dim=1).numpy(force=True)


def _decode(
    model: Head, field: int, scores: Floats, certainty: Floats, result: Labelling
) -> None:
    shim = shim_of(model)
    search = shim.from_weights(_searches)[field]
    lengths = cut_for_decoding(result.words.lengths, certainty)
    starts = starts_of(lengths)
    for group in group_by_size(lengths, DECODING_WORDS):
        rows = slice(starts[group.start], starts[group.start] + lengths[group].sum())
        part = np.ascontiguousarray(scores[rows])
        if search is not None:
            result.labels[rows, field] = search(part, lengths[group])
        if field == 0 and result.probabilities is not None:
            with torch.no_grad():
                chances = shim.module.decoders[0].probabilities(
                    as_tensor(model, part),
                    torch.from_numpy(lengths[group]),
                    as_tensor(model, result.labels[rows, 0]),
                )
            result.probabilities[rows] = chances.numpy(force=True)


def _build_tagger(
    kind: str, beam_width: int, label_smoothing: float, tables: Tables
) -> Labeller:
    decoders: list[Decoder] = []
    for field, labels in tables["labels"].items():
        # A treebank can have thousands of feature bundles, too many for a chain.
        if kind == "softmax" or field == "morph":
            decoders.append(Softmax(label_smoothing=label_smoothing))
        elif kind == "crf":
            decoders.append(CRF(n_labels=len(labels)))
        else:
            decoders.append(
                BeamDecoder(
                    n_labels=len(labels),
                    beam_width=beam_width,
                    label_smoothing=label_smoothing,
                )
            )
    n_labels = [len(labels) for labels in tables["labels"].values()]
    return Labeller(width=tables["width"], n_labels=n_labels, decoders=decoders)


def _build_entity_recognizer(miss_cost: float, tables: Tables) -> Labeller:
    allowed = torch.from_numpy(biluo.allowed_transitions(len(tables["labels"])))
    n_labels = len(allowed) - 1
    crf = CRF(n_labels=n_labels, allowed=allowed, miss_cost=miss_cost)
    return Labeller(width=tables["width"], n_labels=[n_labels], decoders=[crf])
