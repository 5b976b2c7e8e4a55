"""A linear SVM on TF-IDF of words, word pairs and character n-grams.

With a few texts a class, it is far more accurate than the regression or the network.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from ...arrays import Doubles, Flags, Floats, Hashes, Ints
from ...features.ngrams import (
    CharacterWeights,
    character_keys,
    count_characters,
    mark_present,
    split_shared_column,
)
from .texts import MAX_WEIGHTS, LabelledTexts

# The inverse penalty, and how much more a feature counts if few classes have it.
STRENGTH, PURITY_POWER = 0.7, 0.8
# Cross-validation stops at the fold that brings it to so many texts.
N_FOLDS, ENOUGH_TEXTS = 10, 500


class Svm:
    """`features` has the texts' words and pairs, with rows of length 1."""

    def __init__(self, texts: LabelledTexts, features: Any) -> None:
        gold = texts.gold[:, texts.labels]
        self._classes = gold.argmax(1)
        self._weights = texts.text_weights * gold.max(1)
        self._word_features = features
        counts = features.getnnz(axis=0)
        rarities = _rarities(counts, len(gold))
        self._word_scales = rarities / np.sqrt(np.average(rarities**2, weights=counts))
        self._keys, self._rarities, characters = _read_characters(texts)
        blocks = [features.multiply(self._word_scales), characters]
        self._features = sparse.hstack(blocks, format="csr", dtype=np.float64)

    def solve(self, scale: float) -> tuple[Floats, CharacterWeights]:
        """As `solve_regressions`, and the characters' weights, all times `scale`."""
        solution = scale * self._solve(np.ones(len(self._classes), bool))
        words, characters, bias = np.split(solution, [len(self._word_scales), -1])
        return np.vstack([words * self._word_scales[:, None], bias]), {
            "keys": self._keys,
            "weights": (characters * self._rarities[:, None]).astype(np.float16),
            "rarities": self._rarities,
        }

    def cross_validate(self) -> tuple[Doubles, Floats]:
        """The margins of texts that were left out in turn, and their gold labels."""
        n_classes = self._classes.max() + 1
        margins = np.full((len(self._classes), n_classes), np.nan)
        folds = self._deal_folds()
        for fold in range(N_FOLDS):
            is_out = folds == fold
            if is_out.any() and np.isfinite(margins[:, 0]).sum() < ENOUGH_TEXTS:
                solution = split_shared_column(self._solve(~is_out), n_classes)
                margins[is_out] = self._as_unseen(is_out) @ solution[:-1] + solution[-1]
        is_scored = np.isfinite(margins[:, 0])
        gold = np.eye(n_classes, dtype=np.float32)[self._classes]
        return margins[is_scored], gold[is_scored]

    def _as_unseen(self, is_out: Flags) -> Any:
        """These texts' features, with the norms of only what the other texts have."""
        is_known = self._features[~is_out].getnnz(axis=0) > 0
        n_words, features = len(self._word_scales), self._features[is_out]
        # Times these, a feature is in proportion to its part of the squared norm.
        factors = np.append(1 / self._word_scales, self._rarities)
        blocks = []
        for block in (slice(n_words), slice(n_words, None)):
            part = features[:, block]
            whole, known = part @ factors[block], part @ (factors * is_known)[block]
            blocks.append(part.multiply(np.sqrt(whole / known.clip(1e-6))[:, None]))
        return sparse.hstack(blocks, format="csr")

    def _deal_folds(self) -> Ints:
        """Spread each class over the folds, or leave it in -1 if it has only one text.

        Equal texts share a fold.
        """
        n_keys = self._word_features.shape[1]
        prints = self._word_features @ np.random.default_rng(0).random(n_keys)
        folds = np.full(len(prints), -1)
        for label in np.unique(self._classes):
            is_own = self._classes == label
            distinct, ranks = np.unique(prints[is_own], return_inverse=True)
            if len(distinct) > 1:
                folds[is_own] = ranks % N_FOLDS
        return folds

    def _solve(self, rows: Flags) -> Floats:
        features, classes = self._features[rows], self._classes[rows]
        # With two classes this does not help, and with many it helps most.
        power = PURITY_POWER * (1 - 2 / (classes.max() + 1))
        scales = _purities(features, classes) ** power
        model = LinearSVC(C=STRENGTH, dual=True, tol=0.01, random_state=0)
        with warnings.catch_warnings():
            # Texts that contradict each other slow it, and what it has by then serves.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(features.multiply(scales).tocsr(), classes, self._weights[rows])
        solution: Floats = np.c_[model.coef_ * scales, model.intercept_].T.astype("f")
        # With two classes, scikit-learn scores the second, and we the first.
        return -solution if solution.shape[1] == 1 else solution


def _read_characters(texts: LabelledTexts) -> tuple[Hashes, Floats, Any]:
    """The character n-grams' keys and rarities, and the texts' features."""
    words, columns = np.unique(texts.lowers, return_inverse=True)
    present = mark_present(columns, texts.lengths, len(words))
    forms = texts.spell_out(words)
    keys = np.unique(character_keys(forms)[0])
    in_words = count_characters(forms, keys)
    in_texts = present @ in_words
    counts = in_texts.getnnz(axis=0)
    limit = MAX_WEIGHTS // len(texts.labels)
    kept = np.sort(np.argsort(-counts, kind="stable")[:limit])
    rarities = _rarities(counts[kept], len(texts.lengths))
    # The norm leaves out what words share, so that it too is a sum over the words.
    norms = np.sqrt((present @ (in_words[:, kept] @ rarities**2)).clip(1))
    features = in_texts[:, kept].multiply(rarities).multiply(1 / norms[:, None])
    return keys[kept], rarities, features


def _purities(features: Any, classes: Ints) -> Doubles:
    """How much each feature tells of a text's class, relative to the mean feature."""
    n_classes = classes.max() + 1
    counts = features.sign().T @ np.eye(n_classes)[classes]
    shares = normalize(counts + 0.5 / n_classes, "l1")
    purities = (np.log(n_classes) - entr(shares).sum(1)).clip(1e-6)
    relative: Doubles = purities / purities[counts.any(1)].mean()
    return relative


def _rarities(counts: Any, n_texts: int) -> Floats:
    rarities: Floats = 1 + np.log((1 + n_texts) / (1 + counts), dtype=np.float32)
    return rarities
