"""Run a pipeline, and keep how sure our components were of each token."""

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..arrays import Floats
from .base import HeadComponent
from .ner import BiLSTMEntityRecognizer
from .tagger import BiLSTMTagger


def annotate_with_confidence(nlp: Language, docs: list[Doc]) -> list[dict[str, Floats]]:
    """Annotate in place. Return each Doc's probabilities by "tag" or "entity"."""
    confidences: list[dict[str, Floats]] = [{} for _ in docs]
    for _, component in nlp.pipeline:
        if isinstance(component, BiLSTMTagger | BiLSTMEntityRecognizer):
            result = component.predict_probabilities(docs)
            component.set_annotations(docs, result)
            assert result.probabilities is not None
            chosen = np.take_along_axis(result.probabilities, result.labels[:, :1], 1)
            tokens = result.words.split_tokens(result.words.to_tokens(chosen[:, 0], 1))
            kind = "tag" if isinstance(component, BiLSTMTagger) else "entity"
            for confidence, values in zip(confidences, tokens, strict=True):
                confidence[kind] = values
        elif hasattr(component, "pipe"):
            docs[:] = list(component.pipe(docs))
        else:
            docs[:] = [component(doc) for doc in docs]
    return confidences


def head_components(nlp: Language) -> list[HeadComponent]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, HeadComponent)]
