"""The component that shares one encoder among several heads."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Tok2Vec
from thinc.api import Model

from ..models.encoder import NAME, WholeCorpus
from .base import Component, GetExamples


class BiLSTMEncoder(Component, Tok2Vec):
    def __init__(self, vocab: Any, model: Model[Any, Any], name: str) -> None:
        Tok2Vec.__init__(self, vocab, model, name)

    def initialize(
        self, get_examples: GetExamples, *, nlp: Language | None = None
    ) -> None:
        examples = self._read_examples(get_examples, nlp)
        self.model.initialize(X=WholeCorpus(eg.predicted for eg in examples))

    def __reduce__(self) -> Any:
        # After an update the listeners hold closures, which can't be pickled.
        for listener in self.listeners:
            listener.receive(None, None, None)  # type: ignore[arg-type]
        return super().__reduce__()


def find_encoder(component: Any, nlp: Language | None) -> Model[Any, Any] | None:
    """The encoder of ours that a component is, holds or listens to."""
    models = [component.model]
    for _, upstream in nlp.components if nlp else []:
        if component.name in getattr(upstream, "listening_components", ()):
            models.append(upstream.model)  # type: ignore[attr-defined]
    return next((n for model in models for n in model.walk() if n.name == NAME), None)
