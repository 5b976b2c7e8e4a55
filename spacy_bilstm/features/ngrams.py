"""What a classifier's n-gram model holds, and the features that it weighs."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from spacy.lang.lex_attrs import word_shape

from ..arrays import Floats, Hashes, Ints, find
from .vocabulary import PLAIN_WORD

# Saved models hold the keys, so these are part of the format.
LONGEST = 5
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Halves = NDArray[np.float16]


class CharacterWeights(TypedDict):
    """`keys` is sorted. `rarities` has their inverse document frequencies."""

    keys: Hashes
    weights: Halves
    rarities: Floats


class NgramModel(TypedDict):
    """A linear model of words, word pairs and, on small corpora, character n-grams.

    keys: the hashes of the words and pairs, commonest first
    labels: the numbers of the labels that it has learned
    weights, bias: a column for each of those; two exclusive classes may share one
    n_texts: how many texts it has learned from, or None if that is not known
    maturity: from 0 to 1, how far those suffice for the network to learn from
    """

    keys: Hashes
    labels: list[int]
    weights: Halves
    bias: Floats
    characters: CharacterWeights | None
    n_texts: int | None
    maturity: float


def split_shared_column(values: NDArray[Any], n_labels: int) -> NDArray[Any]:
    """Give two exclusive classes that share a regression a column each."""
    if values.shape[-1] == n_labels:
        return values
    return np.concatenate([values, -values], axis=-1) / values.dtype.type(2)


def mark_present(columns: Ints, lengths: Ints, n_columns: int) -> Any:
    """A sparse matrix with a row for each run of `columns`, and a 1 in each of them."""
    from scipy.sparse import csr_matrix

    ones, bounds = np.ones(len(columns), np.float32), np.append(0, lengths.cumsum())
    present = csr_matrix((ones, columns, bounds), (len(lengths), n_columns), copy=True)
    present.sum_duplicates()
    present.data[:] = 1
    return present


def character_keys(words: list[str]) -> tuple[Hashes, Ints]:
    """The hash of each run of 2 to LONGEST characters, and the number of its word.

    Overlapping runs could be pieced together again, so numbers, addresses and links
    give only their shapes.
    """
    padded = [f" {w if PLAIN_WORD.fullmatch(w) else word_shape(w)} " for w in words]
    encoded = "".join(padded).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(encoded, "<u4").astype(np.uint64)
    owners = np.arange(len(words)).repeat([*map(len, padded)])
    keys, rows, hashes = [], [], codes * MULTIPLIER
    for shift in range(1, LONGEST):
        hashes = (hashes[:-1] + codes[shift:]) * MULTIPLIER
        is_inside = owners[:-shift] == owners[shift:]
        keys.append(hashes[is_inside])
        rows.append(owners[shift:][is_inside])
    return np.concatenate(keys), np.concatenate(rows)


def count_characters(words: list[str], known: Hashes) -> Any:
    """A sparse matrix (words, known) of how often each word has each sorted key."""
    from scipy.sparse import csr_matrix

    keys, rows = character_keys(words)
    columns = find(known, keys)
    places = rows[columns >= 0], columns[columns >= 0]
    ones = np.ones(len(places[0]), np.float32)
    return csr_matrix((ones, places), (len(words), len(known)))
