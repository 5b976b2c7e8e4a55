"""CBOW's forward pass. It is linear, so each word's logits can be tabulated."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from spacy.attrs import LOWER
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..arrays import Doubles, Floats, Hashes, Ints
from ..features.lexicon import Lexicon
from ..features.words import read_attributes
from ..kernels.bags import average_words
from ..nn.classifier import Classifier
from ..nn.encoder import Encoder
from .cache import WordCache
from .head import Head
from .shim import shim_of
from .storage import Tables

WHITESPACE = -1


def score_bags(model: Head, docs: Sequence[Doc]) -> tuple[Doubles, Hashes, Ints]:
    """Logits (texts, labels), and the `lowers` and `lengths` that Words would have.

    Reading an attribute of each token is much of the work, so this reads only one.
    """
    encoder = shim_of(model.layers[0])
    logits = encoder.from_weights(shim_of(model).from_weights(_tabulator))
    lowers = read_attributes(docs, [LOWER]).ravel()
    fill = partial(_find_rows, encoder.from_tables(Lexicon), docs[0].vocab.strings)
    rows, places = encoder.from_tables(_new_cache).look_up(lowers, fill)
    n_tokens = np.fromiter(map(len, docs), np.int64, len(docs))
    return average_words(logits, rows, places, lowers, n_tokens)


def _tabulator(head: Classifier) -> Callable[[Encoder], Floats]:
    """A new function for new weights, so that the table follows both modules."""

    def tabulate(encoder: Any) -> Floats:
        logits: Floats = head.output(encoder.words.words.weight).numpy(force=True)
        return logits

    return tabulate


def _new_cache(tables: Tables) -> WordCache:
    """It starts with the known words, so that only the others' strings are read."""
    cache, n_words = WordCache(1, np.int32), len(tables["words"])
    keys = np.fromiter(map(get_string_id, tables["words"]), np.uint64, n_words)
    cache.look_up(keys, lambda _, out: np.copyto(out.T, np.arange(1, n_words + 1)))
    return cache


def _find_rows(lexicon: Lexicon, strings: Any, keys: list[int], out: Any) -> None:
    get = lexicon.word_rows.get
    out[:, 0] = [
        WHITESPACE if word.isspace() else get(word, 0)
        for word in map(strings.__getitem__, keys)
    ]
