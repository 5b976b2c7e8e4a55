"""The architecture that classifies texts."""

from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..arrays import Doubles
from ..errors import InputError, check_choice, check_range
from ..features.words import Words
from ..nn.classifier import POOLINGS, Classifier
from .encoder import encode_blocks, is_word_table
from .head import Head, as_tensor, make_head
from .shim import shim_of
from .storage import Tables


@registry.architectures("spacy_bilstm.TextClassifier.v1")
def build_text_classifier(
    tok2vec: Model[list[Doc], list[Floats2d]],
    *,
    pooling: str | None = None,
    ngram_share: float = 0.5,
    label_smoothing: float = 0.1,
    whole_texts: bool = False,
) -> Model[Any, Any]:
    """Build the classifier. docs/components.md describes the settings."""
    modes = [] if pooling is None else pooling.split("+")
    for mode in modes:
        check_choice("pooling", mode, *POOLINGS)
    check_range("ngram_share", ngram_share, 0, 1)
    check_range("label_smoothing", label_smoothing, 0, 1)
    build = partial(_build, modes, label_smoothing)
    return make_head(
        "bilstm-textcat",
        tok2vec,
        build,
        partial(_predict, ngram_share),
        ngrams=ngram_share > 0,
        whole_texts=whole_texts,
    )


def _build(pooling: list[str], label_smoothing: float, tables: Tables) -> Classifier:
    if not pooling:
        # Noise lifts a maximum, so the head would learn values that it never sees
        # in prediction, and favour one class. Models without the key pool by both.
        pooling = ["attention"] if tables.get("is_noisy") else ["attention", "max"]
    return Classifier(
        width=tables["width"],
        n_directions=tables["n_directions"],
        pooling=pooling,
        exclusive=tables["exclusive"],
        class_weights=torch.tensor(tables["class_weights"]),
        label_smoothing=label_smoothing,
    )


def _predict(ngram_share: float, model: Head, docs: list[Doc]) -> Doubles:
    """Probabilities (texts, labels)."""
    shim = shim_of(model)
    module: Classifier = shim.module
    if module.pooling == ["mean"] and is_word_table(model.layers[0]):
        from .bag import score_bags

        logits, lowers, lengths = score_bags(model, docs)
    else:
        words = Words(docs)
        logits, lowers, lengths = _score(model, words), words.lowers, words.lengths
    logits *= 1 - ngram_share
    if "ngram_keys" in shim.tables:
        logits += ngram_share * shim.from_tables(_ngram_scorer)(lowers, lengths)
    elif ngram_share:
        raise InputError("This model was trained with 'ngram_share' 0; leave it so.")
    if module.exclusive:
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    return np.exp(logits - np.logaddexp(logits, 0))


@torch.no_grad()
def _score(model: Head, words: Words) -> Doubles:
    """The network's logits: the mean of the windows', by their lengths."""
    shim = shim_of(model)
    logits = np.zeros((len(words.docs), len(shim.tables["labels"])))
    for block, states in encode_blocks(model.layers[0], words):
        lengths = torch.from_numpy(block.lengths)
        scores = shim.module.score(as_tensor(model, states), lengths).numpy(force=True)
        shares = block.lengths / words.lengths[block.docs]
        np.add.at(logits, block.docs, scores * shares[:, None])
    return logits


def _ngram_scorer(tables: Tables) -> Any:
    from .ngrams import NgramScorer

    return NgramScorer(tables)
