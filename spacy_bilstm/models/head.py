"""What the heads share: a tok2vec layer, then a torch module that gives a loss."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Model, xp2torch

from ..arrays import Ints
from ..errors import InputError
from ..features.words import Words
from ..nn.ragged import upload
from .encoder import NAME, NO_PRETRAINING, Tok2Vec, WholeCorpus, encode_for_training
from .shim import shim_of, wrap
from .storage import Tables

Head = Model[Any, Any]


@dataclass
class Lesson:
    """A head's input in training. Its output is then the loss."""

    words: Words
    lengths: Ints  # of the sequences that the module sees
    gold: NDArray[Any]
    groups: Ints | None = None  # how many sequences share each row of `gold`


def make_head(
    name: str,
    tok2vec: Tok2Vec,
    build: Callable[[Tables], torch.nn.Module],
    predict: Callable[[Head, list[Doc]], Any],
    **attrs: Any,
) -> Head:
    """`model.initialize(X=docs, Y=tables)` sizes it; `model.predict` takes Docs."""
    return Model(
        name,
        partial(_forward, predict),
        init=_initialize,
        layers=[tok2vec, wrap(build)],
        refs={"tok2vec": tok2vec},
        attrs=attrs,
    )


def as_tensor(head: Head, states: Any) -> torch.Tensor:
    return xp2torch(states, device=shim_of(head).device)


def _initialize(model: Head, X: WholeCorpus, Y: Tables | None) -> None:
    if not isinstance(Y, dict):
        raise InputError(NO_PRETRAINING)
    tok2vec = model.layers[0]
    tok2vec.initialize(X=X if tok2vec.name == NAME else X[:10])
    seen = np.unique(Words(X).lowers)
    shim_of(model).build({**Y, "width": tok2vec.get_dim("nO"), "seen": seen})


def _forward(
    predict: Callable[[Head, list[Doc]], Any], model: Head, X: Any, is_train: bool
) -> tuple[Any, Callable[[Any], Any]]:
    if not isinstance(X, Lesson):
        return predict(model, X), lambda _: X
    tok2vec, wrapper = model.layers
    states, backprop_states = encode_for_training(tok2vec, X.words)
    gold = upload(torch.from_numpy(X.gold), shim_of(model).device)
    counts = [torch.from_numpy(c) for c in (X.lengths, X.groups) if c is not None]
    loss, backprop_loss = wrapper.begin_update((states, *counts, gold))

    def backprop(weight: float) -> float:
        """Backpropagate `weight` times the loss, and return the loss."""
        backprop_states(backprop_loss(model.ops.xp.full_like(loss, weight)))
        # Read last, so that a GPU has the backward pass queued before we wait.
        value = float(loss[0])
        if not math.isfinite(value):
            raise FloatingPointError(
                "The loss is not finite, so training stops with the weights as they "
                "were. Lower the learning rate, and check any vectors for NaN."
            )
        return value

    return loss, backprop
