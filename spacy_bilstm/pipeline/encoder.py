"""The component that shares one encoder among several heads."""

import weakref
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.pipeline import Tok2Vec
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..errors import InputError
from ..features.words import Words
from ..models.encoder import (
    NAME,
    encode_for_training,
    extend_encoder,
    join_docs,
    split_docs,
    start_encoder,
)
from ..models.sharing import EncoderLink, SharedStates, link_of, set_link
from ..run import TrainingData
from .base import Component, GetExamples
from .continuing import first_encoder, load_base, model_config, take_over_encoder


class BiLSTMEncoder(Component, Tok2Vec):
    """Our heads read its model directly. spaCy's listeners read `doc.tensor`."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str = "bilstm_encoder",
        *,
        set_tensor: bool = True,
    ) -> None:
        if model.name != NAME:
            raise InputError(f"The model of '{name}' must be spacy_bilstm.Encoder.v1.")
        Tok2Vec.__init__(self, vocab, model, name)
        self.set_tensor = set_tensor
        self._batch: SharedStates | None = None

    def find_listeners(self, component: Any) -> None:
        if not isinstance(component, Component) or isinstance(component, Tok2Vec):
            super().find_listeners(component)
            return
        listener = component.model.layers[0]
        if getattr(listener, "upstream_name", None) not in ("*", self.name):
            return
        link = link_of(listener)
        # A trained head is of no use on another encoder than its own.
        if link is None or link.encoder is self.model or not component.shim.is_built:
            set_link(listener, EncoderLink(self.model, self.name))
            self.add_listener(listener, component.name)

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        base: str | None = None,
    ) -> None:
        data = self._read_data(get_examples, nlp, has_base=base is not None)
        if base is None:
            start_encoder(self.model, self.vocab, data.count_words())
        else:
            former = first_encoder(load_base(base, nlp))
            take_over_encoder(self.model, former, data, model_config(nlp, self.name))
        width = self.shim.module.width
        for name, listeners in self.listener_map.items():
            for listener in listeners:
                if base is not None and link_of(listener):
                    listener.set_dim("nO", width, force=True)
                    model_config(nlp, name).get("tok2vec", {})["width"] = width
                if listener.get_dim("nO") != width:
                    raise InputError(
                        f"The listener of '{name}' has 'width' {listener.get_dim('nO')}"
                        f", but '{self.name}' gives {width} values a word. Set 'width' "
                        f"to {width}."
                    )

    def continue_on(self, data: TrainingData, nlp: Language) -> None:
        extend_encoder(self.model, self.model, data.count_words())

    def predict(self, docs: Iterable[Doc]) -> Any:
        docs, is_needed = list(docs), self.set_tensor
        for listener in self.listeners:
            if (link := link_of(listener)) is None:
                is_needed = True
            elif docs:
                link.annotated = weakref.ref(docs[-1])
        return self.model.predict(docs) if is_needed else None

    def set_annotations(self, docs: Sequence[Doc], tokvecses: Any) -> None:
        if tokvecses is not None:
            super().set_annotations(docs, tokvecses)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """It has no loss of its own, and reports 0."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if self._batch is not None:
            self._batch.finish()
        examples = list(examples)
        set_dropout_rate(self.model, self._begin_step(examples, drop))
        docs = [example.predicted for example in examples]
        if docs and len(words := Words(docs, packed=True)):
            self._share(words)
            if sgd not in (None, False):
                self.finish_update(sgd)
        return losses

    def _share(self, words: Words) -> None:
        links = list(map(link_of, self.listeners))
        ours = [link for link in links if link and link.encoder is self.model]
        others = [x for x in self.listeners if link_of(x) is None]
        states, backprop = encode_for_training(self.model, words)
        batch = SharedStates(words, states, backprop, len(ours) + len(others))
        self._batch = batch
        for link in ours:
            link.batch = batch

        def add_gradients(gradients: list[Any]) -> None:
            batch.add_gradient(join_docs(words, gradients, self.shim.device))

        if others:
            batch_id = Tok2VecListener.get_batch_id(words.docs)
            arrays = split_docs(self.model, words, states)
            for listener in others:
                listener.receive(batch_id, arrays, add_gradients)

    def _step_weights(self, sgd: Optimizer) -> None:
        if self._batch is not None and self._batch.is_untouched:
            # `nlp.update` steps each component in turn, so the heads are yet to run.
            self._batch.when_done = partial(self.model.finish_update, sgd)
            return
        if self._batch is not None:
            self._batch.finish()
        self.model.finish_update(sgd)

    def __reduce__(self) -> Any:
        # After an update these hold closures, which can't be pickled.
        self._batch = None
        for listener in self.listeners:
            listener.receive(None, None, None)  # type: ignore[arg-type]
        return super().__reduce__()
