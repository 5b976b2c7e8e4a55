"""CBOW's forward pass. It is linear, so each word's logits can be tabulated."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.attrs import IS_SPACE, LOWER
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..arrays import Doubles, Floats, Hashes, Ints
from ..features.words import read_attributes
from ..kernels.bags import average_words
from ..kernels.index import Index
from ..nn.classifier import Classifier
from ..nn.encoder import Encoder
from .head import Head
from .shim import shim_of
from .storage import Tables


def score_bags(model: Head, docs: Sequence[Doc]) -> tuple[Doubles, Hashes, Ints]:
    """Logits (texts, labels), and the `lowers` and `lengths` that Words would have.

    Reading the tokens' attributes is much of the work, so this reads fewer.
    """
    encoder = shim_of(model.layers[0])
    logits = encoder.from_weights(shim_of(model).from_weights(_tabulator))
    lowers, spaces = read_attributes(docs, [LOWER, IS_SPACE]).T.copy()
    found = encoder.from_tables(_index_words).find(lowers)
    n_tokens = np.fromiter(map(len, docs), np.int64, len(docs))
    return average_words(logits, found, lowers, spaces, n_tokens)


def _tabulator(head: Classifier) -> Callable[[Encoder], Floats]:
    """A new function for new weights, so that the table follows both modules."""

    def tabulate(encoder: Any) -> Floats:
        logits: Floats = head.output(encoder.words.words.weight).numpy(force=True)
        return logits

    return tabulate


def _index_words(tables: Tables) -> Index:
    words = tables["words"]
    return Index.of(np.fromiter(map(get_string_id, words), np.uint64, len(words)))
