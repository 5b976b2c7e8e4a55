"""Tokens as rows of numbers: all that a lemma depends on, and a key for that."""

import numpy as np
from spacy.attrs import LEMMA, MORPH, ORTH, POS, TAG
from spacy.morphology import Morphology
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..arrays import Hashes, Ints
from ..inference.kernels.compiler import kernel
from .lexicon import mix

ATTRIBUTES = [int(attribute) for attribute in (ORTH, POS, TAG, MORPH, LEMMA)]
NO_FEATURES = np.uint64(get_string_id(Morphology.EMPTY_MORPH))


def read_tokens(docs: list[Doc]) -> tuple[Hashes, Ints]:
    """A row of ATTRIBUTES for each token, and the number of tokens in each Doc."""
    arrays = [doc.to_array(ATTRIBUTES) for doc in docs]  # type: ignore[arg-type]
    rows = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return rows, np.array(list(map(len, arrays)))  # type: ignore[return-value]


@kernel
def analyse(rows: Hashes, lengths: Ints, ambiguous: Hashes) -> tuple[Ints, Hashes]:
    """Each token's analysis, and a hash of that with its word.

    Only the words in `ambiguous`, which is sorted, see the next two tokens.
    """
    analyses = np.zeros((len(rows), 6), np.int64)
    keys = np.empty(len(rows), np.uint64)
    # One bit rules out most words before the search.
    marks = np.zeros(4096, np.bool_)
    for word in ambiguous:
        marks[word & np.uint64(4095)] = True
    end = 0
    for length in lengths:
        end += length
        following = next_tag = second = 1
        for i in range(end - 1, end - length - 1, -1):
            word, pos, tag = rows[i, 0], np.int64(rows[i, 1]), np.int64(rows[i, 2])
            morph = 0 if rows[i, 3] == NO_FEATURES else np.int64(rows[i, 3])
            analyses[i, 0], analyses[i, 1], analyses[i, 2] = pos, tag, morph
            both_tags = mix(mix(1, pos), tag)  # type: ignore[arg-type]
            whole = key = mix(both_tags, morph)  # type: ignore[arg-type]
            if marks[word & np.uint64(4095)] and word in ambiguous:
                analyses[i, 3], analyses[i, 4] = following, next_tag
                analyses[i, 5] = second
                key = mix(mix(key, following), second)
            keys[i] = mix(key, word)
            following, next_tag, second = whole, both_tags, following
    return analyses, keys
