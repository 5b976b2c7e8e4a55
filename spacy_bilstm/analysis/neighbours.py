"""Character-level embeddings of words, and the training words nearest to them."""

from typing import Any

import numpy as np
from spacy.language import Language
from spacy.util import minibatch
from thinc.api import Model

from ..arrays import Floats
from ..errors import InputError
from ..models.encoder import embed_characters
from ..models.sharing import encoder_behind
from ..models.shim import shim_of


def character_encoder(nlp: Language) -> Model[Any, Any] | None:
    """The pipeline's first encoder that reads characters."""
    for _, component in nlp.pipeline:
        model = getattr(component, "model", None)
        for node in model.walk() if isinstance(model, Model) else ():
            encoder = encoder_behind(node)
            if encoder and shim_of(encoder).tables.characters is not None:
                return encoder
    return None


def character_embeddings(nlp: Language, words: list[str]) -> Floats:
    """An array (words, width), for any words."""
    encoder = _require_encoder(nlp)
    if not words:
        raise InputError("Expected at least one word.")
    parts = [
        embed_characters(encoder, part, nlp.vocab) for part in minibatch(words, 2000)
    ]
    return np.concatenate(parts)


def nearest_words(
    nlp: Language, words: list[str], count: int = 10
) -> dict[str, list[tuple[str, float]]]:
    """Each word's nearest other training words, with their cosine similarity."""
    forms: list[str] = shim_of(_require_encoder(nlp)).tables.forms
    if not forms:
        raise InputError("No word was in several of the texts that this model learned.")
    embeddings = character_embeddings(nlp, forms + words)
    # All embeddings share a large offset, which would make every pair look alike.
    embeddings -= embeddings[: len(forms)].mean(0)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-9)
    known, queries = np.split(embeddings, [len(forms)])
    return {
        word: [
            (forms[i], float(row[i]))
            for i in np.argsort(-row)[: count + 1]
            if forms[i] != word
        ][:count]
        for word, row in zip(words, queries @ known.T, strict=True)
    }


def _require_encoder(nlp: Language) -> Model[Any, Any]:
    encoder = character_encoder(nlp)
    if encoder is None:
        raise InputError(
            "This pipeline has no trained character encoder. Use a model whose "
            '\'characters\' setting is "cnn" or "lstm".'
        )
    return encoder
