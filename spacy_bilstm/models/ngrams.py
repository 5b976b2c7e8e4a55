"""Logistic regression on word n-grams that are scaled by naive-Bayes ratios.

The idea is Wang and Manning's, in "Baselines and Bigrams" (2012). The problem is
convex, so it is solved once, at `initialize`, and has no schedule to tune.

With word vectors, a second regression is solved on the sum of a text's vectors. That
is linear in the words too, so it is added into their weights.
"""

from typing import Any

import numpy as np

from ..arrays import Floats, Hashes
from ..features.vectors import look_up_vectors
from ..features.words import Words
from ..inference.kernels.bags import ngram_keys

# The rarest n-grams are left out of a model that would be larger.
MAX_WEIGHTS = 4_000_000
# The vectors' share of the weights, and of the n-grams' inverse penalty.
VECTOR_SHARE, VECTOR_STRENGTH = 0.3, 0.2
# The vectors' features are dense, so a sample of the texts bounds their memory.
MAX_VECTOR_TEXTS = 50_000
# The logit of a label that every text has, or none has.
CERTAIN = 30.0


def fit_ngrams(
    words: Words,
    gold: Floats,
    class_weights: Floats,
    *,
    exclusive: bool,
    use_vectors: bool,
) -> dict[str, Any]:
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
    vectors = None
    if use_vectors and words.vocab.vectors.size:
        vectors = _WordVectors(words, keys[common], features)
    solutions = np.zeros((len(common) + 1, n_columns), np.float32)
    for label in range(n_columns):
        known = ~np.isnan(gold[:, label])
        truth = gold[known, label] >= 0.5
        if exclusive:
            importance = gold[known] @ class_weights
        else:
            importance = np.where(truth, class_weights[label], 1)
        if truth.any() and not truth.all():
            problem = features[known], truth, importance
            solution = _solve(*problem)
            if vectors is not None:
                solution *= 1 - VECTOR_SHARE
                solution += VECTOR_SHARE * vectors.solve(*problem)
            solutions[:, label] = solution
        elif known.any():
            solutions[-1, label] = CERTAIN if truth.any() else -CERTAIN
    # Half precision is ample, and halves the saved model.
    return {
        "keys": keys[common],
        "weights": solutions[:-1].astype(np.float16),
        "bias": solutions[-1],
    }


def add_columns(ngrams: dict[str, Any], n_labels: int, n_new: int) -> dict[str, Any]:
    """Give new labels the mean of the others' logits."""
    grown = dict(ngrams)
    for name in ("weights", "bias"):
        old = ngrams[name]
        if old.shape[-1] < n_labels:
            old = np.concatenate([old, -old], axis=-1) / 2
        mean = old.mean(-1, keepdims=True).repeat(n_new, axis=-1)
        grown[name] = np.concatenate([old, mean], axis=-1)
    return grown


def _solve(features: Any, truth: Any, importance: Any) -> Floats:
    """One label's weights, followed by its bias."""
    from sklearn.linear_model import LogisticRegression

    inside, outside = (1 + features[rows].getnnz(axis=0) for rows in (truth, ~truth))
    scales = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    strength = _strength(len(truth))
    model = LogisticRegression(C=strength, solver="liblinear", tol=1e-3, random_state=0)
    model.fit(features.multiply(scales).tocsr(), truth, sample_weight=importance)
    return np.append(model.coef_[0] * scales, model.intercept_)


def _strength(n_texts: int) -> float:
    """A fixed penalty on the mean loss suited corpora from 1,400 to 40,000 texts."""
    return min(max(400_000 / n_texts, 3), 200)


class _WordVectors:
    """The vectors of the n-grams that are words: of length 1, then centred."""

    def __init__(self, words: Words, keys: Hashes, features: Any) -> None:
        [self.columns] = np.isin(keys, words.lowers).nonzero()
        strings = words.spell_out(keys[self.columns].tolist())
        vectors = look_up_vectors(words.vocab.vectors, strings)
        sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= sizes.clip(1e-12)
        counts = features.getnnz(axis=0)[self.columns, None] * (sizes > 0)
        mean = (counts * vectors).sum(0) / max(counts.sum(), 1)
        self.vectors = (vectors - mean) * (sizes > 0)

    def solve(self, features: Any, truth: Any, importance: Any) -> Floats:
        """As `_solve`."""
        from sklearn.linear_model import LogisticRegression

        # Both classes keep their share of the sample, however rare.
        stride = -(-len(truth) // MAX_VECTOR_TEXTS)
        rows = np.hstack([np.flatnonzero(side)[::stride] for side in (truth, ~truth)])
        sums = features[rows][:, self.columns] @ self.vectors
        model = LogisticRegression(
            C=VECTOR_STRENGTH * _strength(len(rows)), max_iter=1000
        )
        model.fit(sums, truth[rows], sample_weight=importance[rows])
        solution = np.zeros(features.shape[1] + 1, np.float32)
        solution[self.columns] = self.vectors @ model.coef_[0]
        solution[-1] = model.intercept_[0]
        return solution
