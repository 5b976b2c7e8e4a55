"""How one of our heads reads an encoder that it shares with other heads.

A listener of spaCy's finds its states in `doc.tensor`, and so is lost without the
component that sets it. A head of ours keeps a link to the encoder itself.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spacy.tokens import Doc
from torch import Tensor

from ..features.words import Words
from .encoder import NAME, Backprop, Tok2Vec


class SharedStates:
    """A training batch's states, which collect their gradient from each listener."""

    def __init__(
        self, words: Words, states: Tensor, backprop: Backprop, n_listeners: int
    ) -> None:
        self.words, self.states = words, states
        self.gradient: Tensor | None = None
        self.when_done: Callable[[], None] | None = None
        self._backprop = backprop
        self._n_waiting = n_listeners

    def add_gradient(self, gradient: Tensor) -> None:
        self.gradient = gradient if self.gradient is None else self.gradient + gradient
        self._n_waiting -= 1
        if not self._n_waiting:
            self.finish()

    @property
    def is_untouched(self) -> bool:
        return self.gradient is None and self._n_waiting > 0

    def finish(self) -> None:
        """Backpropagate what has come in. A frozen listener never sends any."""
        gradient, self.gradient, self._n_waiting = self.gradient, None, 0
        if gradient is not None:
            self._backprop(gradient)
            if self.when_done is not None:
                self.when_done()


@dataclass(eq=False)
class EncoderLink:
    """What a listener knows of its encoder.

    name: that of the component which has, or had, the encoder
    is_private: whether the encoder is a copy that only this head uses and trains
    batch: the states of the training batch that the encoder has just read
    annotated: the last Doc that the encoder's component was run on
    """

    encoder: Tok2Vec
    name: str
    is_private: bool = False
    batch: SharedStates | None = None
    annotated: weakref.ref[Doc] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return EncoderLink, (self.encoder, self.name, self.is_private)


def link_of(tok2vec: Tok2Vec) -> EncoderLink | None:
    return getattr(tok2vec, "link", None)


def set_link(listener: Tok2Vec, link: EncoderLink) -> None:
    listener.link = link  # type: ignore[attr-defined]


def encoder_behind(tok2vec: Tok2Vec) -> Tok2Vec | None:
    """The encoder of ours that a layer is, or listens to."""
    if link := link_of(tok2vec):
        return link.encoder
    return tok2vec if tok2vec.name == NAME else None
