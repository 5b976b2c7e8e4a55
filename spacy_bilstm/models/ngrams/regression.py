"""Logistic regression on word n-grams that are scaled by naive-Bayes ratios.

The idea is Wang and Manning's, in "Baselines and Bigrams" (2012). With word vectors, a
second regression is solved on the sum of a text's vectors. That is linear in the words
too, so it is added into their weights.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from spacy.vectors import Vectors

from ...arrays import Flags, Floats, Hashes
from ...features.vectors import look_up_vectors
from .texts import LabelledTexts

# The vectors' share of the weights, and of the n-grams' inverse penalty.
VECTOR_SHARE, VECTOR_STRENGTH = 0.3, 0.2
# The vectors' features are dense, so a sample of the texts bounds their memory.
MAX_VECTOR_TEXTS = 50_000
# The logit of a label that every text has, or none has.
CERTAIN = 30.0
# A probability this near to 0 or 1 is not worth a second row.
NEGLIGIBLE = 0.02
# Soft labels have less noise than hard ones, and take a penalty so many times weaker.
SOFT_STRENGTH = 10


class _Problem(NamedTuple):
    """A text with a soft label has a true row and a false row."""

    features: Any
    truth: Flags
    weights: Floats
    strength: float


class WordVectors:
    """The vectors of the n-grams that are words: of length 1, then centred."""

    def __init__(
        self, table: Vectors, texts: LabelledTexts, keys: Hashes, features: Any
    ) -> None:
        [self.columns] = np.isin(keys, texts.lowers).nonzero()
        vectors = look_up_vectors(table, texts.spell_out(keys[self.columns]))
        sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= sizes.clip(1e-12)
        counts = features.getnnz(axis=0)[self.columns, None] * (sizes > 0)
        mean = (counts * vectors).sum(0) / max(counts.sum(), 1)
        self.vectors = (vectors - mean) * (sizes > 0)

    def solve(self, problem: _Problem) -> Floats:
        """As `_solve`."""
        features, truth, weights, strength = problem
        # Both classes keep their share of the sample, however rare.
        stride = -(-len(truth) // MAX_VECTOR_TEXTS)
        rows = np.hstack([np.flatnonzero(side)[::stride] for side in (truth, ~truth)])
        sums = features[rows][:, self.columns] @ self.vectors
        model = LogisticRegression(C=VECTOR_STRENGTH * strength * stride, max_iter=1000)
        model.fit(sums, truth[rows], sample_weight=weights[rows])
        solution = np.zeros(features.shape[1] + 1, np.float32)
        solution[self.columns] = self.vectors @ model.coef_[0]
        solution[-1] = model.intercept_[0]
        return solution


def solve_regressions(
    texts: LabelledTexts, labels: list[int], features: Any, vectors: WordVectors | None
) -> Floats:
    """(n-grams + 1, labels): each label's weights, followed by its bias."""
    solutions = np.zeros((features.shape[1] + 1, len(labels)), np.float32)
    text_weights = texts.text_weights
    for column, label in enumerate(labels):
        gold = texts.gold[:, label]
        true, false = (np.flatnonzero(p > NEGLIGIBLE) for p in (gold, 1 - gold))
        if not (len(true) and len(false)):
            solutions[-1, column] = CERTAIN if len(true) else -CERTAIN
            continue
        rows = np.append(true, false)
        true_weight = 1 if texts.exclusive else texts.class_weights[label]
        shares = np.append(gold[true], 1 - gold[false])
        truth = np.arange(len(rows)) < len(true)
        weights = text_weights[rows] * shares * np.where(truth, true_weight, 1)
        softness = np.mean(1 - gold[true] > NEGLIGIBLE)
        strength = _strength(shares.sum() / SOFT_STRENGTH**softness)
        problem = _Problem(features[rows], truth, weights, strength)
        solution = _solve(problem, shares)
        if vectors is not None:
            solution += VECTOR_SHARE * (vectors.solve(problem) - solution)
        solutions[:, column] = solution
    return solutions


def _solve(problem: _Problem, shares: Floats) -> Floats:
    """One label's weights, then its bias. `shares` has each row's probability."""
    features, truth, weights, strength = problem
    present = features.sign().T
    inside, outside = (1 + present @ (shares * side) for side in (truth, ~truth))
    scales = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    model = LogisticRegression(C=strength, solver="liblinear", tol=1e-3, random_state=0)
    model.fit(features.multiply(scales).tocsr(), truth, sample_weight=weights)
    return np.append(model.coef_[0] * scales, model.intercept_)


def _strength(n_texts: float) -> float:
    """A fixed penalty on the mean loss suited corpora from 1,400 to 40,000 texts."""
    return float(min(max(400_000 / n_texts, 3), 200))
