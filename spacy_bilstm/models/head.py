"""What the heads share: a tok2vec layer, then a torch module that gives a loss."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from thinc.api import Model, to_numpy
from torch import Tensor

from ..errors import InputError
from ..features.vocabulary import HalfHashes, halve
from ..features.windows import Windows
from ..features.words import Words
from .encoder import (
    NAME,
    NO_PRETRAINING,
    Backprop,
    Tok2Vec,
    encode_for_training,
    join_docs,
    settings_of,
    split_docs,
)
from .sharing import EncoderLink, encoder_behind, link_of, set_link
from .shim import Blueprint, shim_of, wrap
from .storage import SavedTables
from .tensors import as_tensor

R = TypeVar("R")
TablesT = TypeVar("TablesT", bound="HeadTables")
PredictionT = TypeVar("PredictionT", covariant=True)

FOREIGN_BLOCK_WORDS = 2048


@dataclass(frozen=True, kw_only=True, eq=False)
class HeadTables:
    """What every head saves beside its weights.

    width: of the states that it reads
    seen: the training data's words, as in Vocabulary, if no encoder of ours has them
    examples: a sorted hash of each gold example, to tell which are new later on
    """

    width: int
    seen: HalfHashes = field(default_factory=lambda: np.zeros(0, np.uint32))
    examples: HalfHashes = field(default_factory=lambda: np.zeros(0, np.uint32))


class Head(Blueprint[TablesT], Protocol[TablesT, PredictionT]):
    """A head's settings.

    Its module maps states (words, width), a NamedTuple of targets and a dropout rate
    to the loss, and has `inherit(old)` to take over a trained module's weights.
    """

    @property
    def attributes(self) -> list[int]:
        """The token attributes that it needs in `Words.extra`."""

    def predict(
        self, model: Model[Any, Any], words: Words, probabilities: bool
    ) -> PredictionT: ...


def make_head(
    name: str, tok2vec: Tok2Vec, head: Head[Any, PredictionT]
) -> Model[list[Doc], PredictionT]:
    """The model predicts from Docs. To train it, call `learn`."""
    return Model(
        name,
        _forward,
        init=_refuse_samples,
        layers=[tok2vec, wrap(head)],
        refs={"tok2vec": tok2vec},
    )


def migrate_seen(saved: SavedTables) -> SavedTables:
    """Format 1 has whole hashes."""
    if saved["seen"].dtype == np.uint64:
        return {**saved, "seen": np.unique(halve(saved["seen"]))}
    return saved


def predict(model: Model[Any, Any], docs: list[Doc], probabilities: bool) -> Any:
    head: Head[Any, Any] = shim_of(model).blueprint
    encoder = encoder_behind(model.layers[0])
    # Reading the tokens is much of the work of a model that has no LSTM.
    with_orths = encoder is None or settings_of(encoder).n_layers > 0
    words = Words(docs, head.attributes, with_orths=with_orths)
    return head.predict(model, words, probabilities)


def map_blocks(
    model: Model[Any, Any], words: Words, work: Callable[[Windows, Any], R]
) -> list[R]:
    """Call `work(block, states)` for each block of the words, maybe in threads.

    The states are an array on a CPU, and a tensor on a GPU.
    """
    tok2vec = model.layers[0]
    if (encoder := encoder_behind(tok2vec)) is not None:
        compiled = shim_of(encoder).compiled
        return compiled.map_blocks(words, work, is_shared=encoder is not tok2vec)
    if not len(words):
        return []
    if isinstance(tok2vec, Tok2VecListener):
        _check_tensors(model, words)
    arrays = tok2vec.predict(list(words.docs))
    states = np.concatenate([to_numpy(array) for array in arrays if len(array)])
    states = states[words.is_word]
    blocks = Windows.cut(words.lengths).blocks(FOREIGN_BLOCK_WORDS)
    return [work(block, states[block.words]) for block in blocks]


def learn(model: Model[Any, Any], words: Words, targets: tuple[Tensor, ...]) -> float:
    """Add a batch's gradients to the weights', and return its loss."""
    states, backprop_states = _begin_update(model, words)
    _check_width(model, states.shape[1])
    loss, backprop = model.layers[1].begin_update((states, targets))
    backprop_states(backprop(None))
    # Read last, so that a GPU has the backward pass queued before we wait.
    value = float(loss)
    if not math.isfinite(value):
        raise FloatingPointError(
            "The loss is not finite, so training stops with the weights as they "
            "were. Lower the learning rate, and check any vectors for NaN."
        )
    return value


def make_encoder_private(model: Model[Any, Any]) -> Tok2Vec | None:
    """Give a listening head a copy of its encoder, so that it can train that alone."""
    link = link_of(model.layers[0])
    if link is not None and not link.is_private:
        link = EncoderLink(link.encoder.copy(), link.name, is_private=True)
        set_link(model.layers[0], link)
    return None if link is None else link.encoder


def _begin_update(model: Model[Any, Any], words: Words) -> tuple[Tensor, Backprop]:
    tok2vec, device = model.layers[0], shim_of(model).device
    if tok2vec.name == NAME:
        return encode_for_training(tok2vec, words)
    if (link := link_of(tok2vec)) is None:
        arrays, backprop = tok2vec.begin_update(list(words.docs))
        states = join_docs(words, arrays, device)
        return states, lambda gradient: backprop(split_docs(tok2vec, words, gradient))
    batch, link.batch = link.batch, None
    if batch is not None and np.array_equal(batch.words.orths, words.orths):
        return batch.states, batch.add_gradient
    if link.annotated is not None and link.annotated() is words.docs[-1]:
        # The encoder is frozen, and among the annotating components.
        parts = map_blocks(model, words, lambda _, states: as_tensor(states, device))
        return torch.cat(parts), lambda _: None
    encoder = make_encoder_private(model)
    assert encoder is not None
    encoder.layers[0].attrs["dropout_rate"] = model.layers[1].attrs["dropout_rate"]
    return encode_for_training(encoder, words)


def _check_tensors(model: Model[Any, Any], words: Words) -> None:
    for doc in words.docs:
        if len(doc) and not doc.tensor.size:
            raise InputError(
                "This component listens to an encoder that has not run. Add that "
                "encoder to the pipeline before it, or use nlp.replace_listeners."
            )
        if len(doc):
            _check_width(model, doc.tensor.shape[1])


def _check_width(model: Model[Any, Any], width: int) -> None:
    if width != (expected := shim_of(model).tables.width):
        raise InputError(
            f"The listener's 'width' is {expected}, but its encoder gives {width} "
            f"values a word. Set 'width' to {width}."
        )


def _forward(
    model: Model[Any, Any], docs: list[Doc], is_train: bool
) -> tuple[Any, Callable[[Any], Any]]:
    return predict(model, docs, False), lambda _: docs


def _refuse_samples(model: Model[Any, Any], X: Any = None, Y: Any = None) -> None:
    raise InputError(NO_PRETRAINING)
