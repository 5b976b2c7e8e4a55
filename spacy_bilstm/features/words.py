"""The words of a batch of Docs as flat arrays, with whitespace tokens left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IS_SPACE, LOWER, ORTH
from spacy.tokens import Doc
from spacy.training import Example

from ..arrays import Hashes, Ints, starts_of

MISSING = -1


class Words:
    """A batch of at least one Doc, laid end to end.

    orths, lowers: the hash of each word, as typed and in lower case
    lengths, n_tokens: each Doc's number of words, and of all its tokens
    is_word: a flag for each token
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self.vocab = docs[0].vocab
        table = read_attributes(docs, [ORTH, LOWER, IS_SPACE])
        self.n_tokens: Ints = np.fromiter(map(len, docs), np.int64, len(docs))
        self.is_word = table[:, 2] == 0
        self.lengths = self.n_tokens
        if np.count_nonzero(table[:, 2]):
            table = table.compress(self.is_word, axis=0)
            so_far = np.append(0, self.is_word.cumsum())
            self.lengths = np.diff(so_far[self.n_tokens.cumsum()], prepend=0)
        self.orths: Hashes = table[:, 0]
        self.lowers: Hashes = table[:, 1]

    def __len__(self) -> int:
        return len(self.orths)

    def split_tokens(self, rows: Any) -> list[Any]:
        """Split an array with a row for each token into one for each Doc."""
        ends = self.n_tokens.cumsum().tolist()
        return [rows[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def to_tokens(self, rows: NDArray[Any], whitespace: Any) -> NDArray[Any]:
        """Turn a row for each word into a row for each token."""
        if len(rows) == len(self.is_word):
            return rows
        filled = np.empty((len(self.is_word), *rows.shape[1:]), rows.dtype)
        filled[...] = whitespace
        filled[self.is_word] = rows
        return filled


def read_attributes(docs: Sequence[Doc], attributes: list[Any]) -> Hashes:
    """(tokens, attributes), for all the Docs."""
    arrays = [doc.to_array(attributes) for doc in docs]
    table: Any = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return table.reshape(-1, len(attributes))


def align(example: Example, gold: Ints) -> Ints:
    """Move values (reference tokens, columns) to the predicted tokens.

    A token that covers several gold words that disagree gets MISSING.
    """
    if np.array_equal(example.x.to_array(ORTH), example.y.to_array(ORTH)):
        return gold
    alignment = example.alignment.x2y
    counts = np.asarray(alignment.lengths, np.int64)
    aligned = np.full((len(counts), gold.shape[1]), MISSING)
    covers = counts > 0
    if covers.any():
        values, starts = gold[alignment.data.ravel()], starts_of(counts)[covers]
        low = np.minimum.reduceat(values, starts)
        high = np.maximum.reduceat(values, starts)
        aligned[covers] = np.where(low == high, low, MISSING)
    return aligned
