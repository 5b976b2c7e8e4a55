"""Logistic regression on word n-grams that are scaled by naive-Bayes ratios.

The idea is Wang and Manning's, in "Baselines and Bigrams" (2012). The problem is
convex, so it is solved once, at `initialize`, and has no schedule to tune.
"""

from typing import Any

import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..features.words import Words
from ..kernels.bags import ngram_keys, sum_distinct
from ..kernels.index import Index
from .storage import Tables

# The rarest n-grams are left out of a model that would be larger.
MAX_WEIGHTS = 4_000_000


def fit_ngrams(
    words: Words, gold: Floats, class_weights: Floats, exclusive: bool
) -> Tables:
    """`gold` (texts, labels) is NaN where a label is missing."""
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize

    binary = exclusive and gold.shape[1] == 2
    n_columns = 1 if binary else gold.shape[1]
    every_key = ngram_keys(np.ascontiguousarray(words.lowers), words.lengths)
    keys, columns = np.unique(every_key, return_inverse=True)
    bounds = np.append(0, np.cumsum(2 * words.lengths + 1))
    present = csr_matrix((np.ones(len(columns)), columns, bounds))
    present.sum_duplicates()
    present.data[:] = 1
    by_count = np.argsort(-present.getnnz(axis=0), kind="stable")
    common = by_count[: MAX_WEIGHTS // n_columns]
    features = normalize(present[:, common])
    solutions = np.zeros((len(common) + 1, n_columns), np.float32)
    for label in range(n_columns):
        known = ~np.isnan(gold[:, label])
        truth = gold[known, label] >= 0.5
        if exclusive:
            importance = gold[known] @ class_weights
        else:
            importance = np.where(truth, class_weights[label], 1)
        if truth.any() and not truth.all():
            solutions[:, label] = _solve(features[known], truth, importance)
    # Half precision is ample, and halves the saved model.
    return {
        "ngram_keys": keys[common],
        "ngram_weights": solutions[:-1].astype(np.float16),
        "ngram_bias": solutions[-1],
    }


def _solve(features: Any, truth: Any, importance: Any) -> Floats:
    """One label's weights, followed by its bias."""
    from sklearn.linear_model import LogisticRegression

    inside, outside = (1 + features[rows].getnnz(axis=0) for rows in (truth, ~truth))
    scales = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    # A fixed penalty on the mean loss suited corpora from 1,400 to 40,000 texts.
    strength = np.clip(400_000 / len(truth), 3, 200)
    model = LogisticRegression(C=strength, solver="liblinear", tol=1e-3, random_state=0)
    model.fit(features.multiply(scales).tocsr(), truth, sample_weight=importance)
    return np.append(model.coef_[0] * scales, model.intercept_)


class NgramScorer:
    def __init__(self, tables: Tables) -> None:
        self.index = Index(len(tables["ngram_keys"]))
        self.index.add(tables["ngram_keys"])
        self.weights = tables["ngram_weights"].astype(np.float32)
        self.bias = tables["ngram_bias"]
        self.n_labels = len(tables["labels"])

    def __call__(self, lowers: Hashes, lengths: Ints) -> Floats:
        """Logits (texts, labels)."""
        found = self.index.find(ngram_keys(np.ascontiguousarray(lowers), lengths))
        logits: Floats = self.bias + sum_distinct(found, lengths, self.weights)
        # Two exclusive classes share one regression.
        is_shared = logits.shape[1] < self.n_labels
        return np.hstack([logits, -logits]) / np.float32(2) if is_shared else logits
