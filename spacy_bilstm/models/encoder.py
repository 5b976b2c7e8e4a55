"""The encoder architecture, a `Model[List[Doc], List[Floats2d]]`."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model, torch2xp
from thinc.types import Floats2d
from torch import Tensor

from ..arrays import Floats
from ..errors import InputError
from ..features.spelling import UNKNOWN_CHARACTER
from ..features.vocabulary import WordCounts
from ..features.windows import Windows
from ..features.words import Words
from ..run import TrainingData
from .encoder_settings import EncoderSettings
from .shim import shim_of, wrap
from .tensors import as_tensor

NAME = "bilstm-encoder"
NO_PRETRAINING = (
    "The encoder counts its vocabulary from the training data, which its component "
    "passes to `initialize`. It can't use `spacy pretrain` or init_tok2vec, which "
    "would replace that vocabulary. Use --paths.base or --paths.vectors instead."
)

Tok2Vec = Model[list[Doc], list[Floats2d]]
Backprop = Callable[[Tensor], Any]


@registry.architectures("spacy_bilstm.Encoder.v1")
def build_encoder(**settings: Any) -> Model[list[Doc], list[Floats2d]]:
    """Build the encoder. It takes the fields of EncoderSettings."""
    chosen = EncoderSettings(**settings)
    width = chosen.hidden_width * chosen.n_directions if chosen.n_layers else None
    return Model(
        NAME, _forward, init=_initialize, layers=[wrap(chosen)], dims={"nO": width}
    )


# spaCy checks and fills a config from the signature.
build_encoder.__signature__ = inspect.signature(build_encoder).replace(
    parameters=list(inspect.signature(EncoderSettings).parameters.values())
)


def settings_of(encoder: Tok2Vec) -> EncoderSettings:
    settings: EncoderSettings = shim_of(encoder).blueprint
    return settings


def start_encoder(encoder: Tok2Vec, vocab: Vocab, counts: WordCounts) -> None:
    """Build the vocabulary, and random weights for it."""
    settings, shim = settings_of(encoder), shim_of(encoder)
    shim.build(settings.extend_vocabulary(settings.start_vocabulary(vocab), counts))
    encoder.set_dim("nO", shim.module.width, force=True)


def extend_encoder(encoder: Tok2Vec, base: Tok2Vec, counts: WordCounts) -> None:
    """Take the settings and the weights of `base`, and add to its vocabulary."""
    shim, settings = shim_of(encoder), settings_of(base)
    module, vocabulary = shim_of(base).module, shim_of(base).tables
    shim.blueprint = settings
    shim.build(settings.extend_vocabulary(vocabulary, counts))
    with torch.no_grad():
        shim.module.inherit(module, UNKNOWN_CHARACTER)
    encoder.set_dim("nO", shim.module.width, force=True)


def encode_for_training(encoder: Tok2Vec, words: Words) -> tuple[Tensor, Backprop]:
    """States (words, width), and the callback for their gradient."""
    from .encoding import reader_of

    shim = shim_of(encoder)
    windows = Windows.cut(words.lengths)
    inputs = reader_of(shim.tables).module_inputs(words, windows, shim.device)
    return encoder.layers[0].begin_update(inputs)


def embed_characters(encoder: Tok2Vec, words: list[str], vocab: Vocab) -> Floats:
    """The character encoder's output for any words, (words, width)."""
    from .encoding import reader_of

    shim = shim_of(encoder)
    features = reader_of(shim.tables).lexicon.describe(words, vocab.vectors)
    with torch.no_grad():
        output = shim.module.words.characters(
            as_tensor(features.characters, shim.device),
            as_tensor(features.n_characters),
        )
    embeddings: Floats = output.numpy(force=True)
    return embeddings


def join_docs(words: Words, arrays: list[Any], device: torch.device) -> Tensor:
    """An array for each Doc, with whitespace, to one tensor of the words."""
    rows = torch.cat([as_tensor(array, device) for array in arrays if len(array)])
    return rows if len(rows) == len(words) else rows[as_tensor(words.is_word, device)]


def split_docs(model: Model[Any, Any], words: Words, rows: Tensor) -> list[Floats2d]:
    """The inverse of `join_docs`. Whitespace gets zeros."""
    tokens: Any = model.ops.alloc2f(len(words.is_word), rows.shape[1])
    tokens[np.flatnonzero(words.is_word)] = torch2xp(rows, ops=model.ops)
    return words.split_tokens(tokens)


def _initialize(model: Tok2Vec, X: list[Doc] | None = None, Y: Any = None) -> None:
    """Only spaCy's own components come here, and they pass a few Docs."""
    # `spacy pretrain` passes one made-up sentence.
    if not X or len(X) == 1:
        raise InputError(NO_PRETRAINING)
    warnings.warn(
        f"The encoder's word table is counted from only {len(X)} Docs. To serve "
        "spaCy's components, put it in a 'bilstm_encoder' and use a listener.",
        stacklevel=2,
    )
    data = TrainingData([Example(doc, doc) for doc in X])
    start_encoder(model, X[0].vocab, data.count_words())


def _forward(
    model: Tok2Vec, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    if not docs:
        return [], lambda _: docs
    words, shim = Words(docs, packed=is_train), shim_of(model)
    if is_train and len(words):
        states, backprop_states = encode_for_training(model, words)

        def backprop(gradients: list[Floats2d]) -> list[Doc]:
            backprop_states(join_docs(words, gradients, shim.device))
            return docs

        return split_docs(model, words, states), backprop
    tokens: Any = model.ops.alloc2f(len(words.is_word), shim.module.width)
    positions = np.flatnonzero(words.is_word)

    def place(block: Windows, states: Any) -> None:
        tokens[positions[block.words]] = torch2xp(as_tensor(states), ops=model.ops)

    shim.compiled.map_blocks(words, place, is_shared=False)
    return words.split_tokens(tokens), lambda _: docs
