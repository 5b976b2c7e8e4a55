"""Teach an n-gram model new texts, where those that it was fitted on are not at hand.

It gets the smallest change that explains the new texts. A change costs more the
commoner its n-gram is, since more of the old texts had a say in that weight.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.preprocessing import normalize

from ...arrays import Doubles, Hashes
from ...features.ngrams import NgramModel, split_shared_column
from ...inference.classifier import CompiledNgrams
from ...inference.kernels.index import Index
from ..calibration import log_softmax
from .fitting import measure_maturity
from .texts import MAX_WEIGHTS, LabelledTexts

# The inverse penalty on the rarest n-grams, and how fast it falls for commoner ones.
STRENGTH, RARITY_POWER = 100.0, 4.0
# How far a new independent label's logit starts below zero.
HANDICAP = 4.0
MAX_ITERATIONS = 100


def adapt_ngrams(
    old: NgramModel, texts: LabelledTexts, rivals: Doubles | None = None
) -> NgramModel:
    """`rivals` (texts, labels) has the votes of a network that will not learn them."""
    keys, present = texts.find_ngrams()
    ngrams = _add_keys(_add_labels(old, texts), keys)
    rows = Index.of(ngrams["keys"]).find(keys)
    features, rows = normalize(present[:, rows >= 0]), rows[rows >= 0]
    # An n-gram's rank tells how rare it is.
    scales = (np.log(rows + 2) / np.log(len(old["keys"]) + 2)).clip(
        0, 1
    ) ** RARITY_POWER
    gold = texts.gold[:, ngrams["labels"]]
    logits = CompiledNgrams(ngrams).score(texts.lowers, texts.lengths, texts.strings)
    offsets = logits.astype(np.float64)
    if rivals is not None:
        offsets += rivals[:, ngrams["labels"]]
    change = _solve(texts, features.multiply(scales).tocsr(), offsets, gold)
    if ngrams["weights"].shape[1] < gold.shape[1]:
        change = change[:, :1] - change[:, 1:]
    ngrams["weights"][rows] += change * scales[:, None]
    if old["n_texts"] is not None:
        n_texts = ngrams["n_texts"] = old["n_texts"] + len(gold)
        maturity = measure_maturity(n_texts, gold.shape[1])
        ngrams["maturity"] = max(old["maturity"], maturity)
    return ngrams


def _add_labels(old: NgramModel, texts: LabelledTexts) -> NgramModel:
    """A new exclusive class starts with the mean of the others' logits."""
    new = sorted(set(texts.labels).difference(old["labels"]))

    def widen(values: Any, start: float = 0) -> Any:
        values = split_shared_column(values, len(old["labels"]))
        added = np.full((*values.shape[:-1], len(new)), start, values.dtype)
        if texts.exclusive:
            added[:] = values.mean(-1, keepdims=True)
        return np.concatenate([values, added], axis=-1)

    ngrams = old.copy()
    if new:
        ngrams["labels"] = [*old["labels"], *new]
        ngrams["weights"] = widen(old["weights"])
        ngrams["bias"] = widen(old["bias"], -HANDICAP)
        if own := old["characters"]:
            ngrams["characters"] = {**own, "weights": widen(own["weights"])}
    return ngrams


def _add_keys(old: NgramModel, keys: Hashes) -> NgramModel:
    """A table that is full may still grow by a quarter."""
    room = max(5 * MAX_WEIGHTS // 4 // old["weights"].shape[1] - len(old["keys"]), 0)
    new = keys[Index.of(old["keys"]).find(keys) < 0][:room]
    weights = np.pad(old["weights"], [(0, len(new)), (0, 0)])
    return {**old, "keys": np.append(old["keys"], new), "weights": weights}


def _solve(texts: LabelledTexts, features: Any, offsets: Doubles, gold: Any) -> Doubles:
    """The weights (features, labels) whose logits, added to `offsets`, fit `gold`."""
    weights = STRENGTH * texts.text_weights[:, None] * ~np.isnan(gold)
    gold, shape = np.nan_to_num(gold), (features.shape[1], gold.shape[1])

    def loss_and_gradient(flat: Doubles) -> tuple[float, Doubles]:
        logits = offsets + features @ flat.reshape(shape)
        if texts.exclusive:
            logits = log_softmax(logits)
            losses, errors = -gold * logits, np.exp(logits) - gold
        else:
            losses = np.logaddexp(0, logits) - gold * logits
            errors = expit(logits) - gold
        gradient = features.T @ (weights * errors)
        return (weights * losses).sum() + flat @ flat / 2, gradient.ravel() + flat

    options = {"maxiter": MAX_ITERATIONS, "maxcor": 5, "ftol": 1e-5}
    start = np.zeros(shape).ravel()
    best = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
    )
    change: Doubles = best.x.reshape(shape)
    return change
