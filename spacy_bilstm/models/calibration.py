"""Temperature scaling: one number that makes probabilities match accuracy."""

import numpy as np

from ..arrays import Doubles, Floats

# How firmly a guess holds against the texts: the precision of its logarithm.
FIRMNESS = 20.0
# How far the logarithm may move.
REACH = 3.0


def log_softmax(logits: Doubles) -> Doubles:
    normalized: Doubles = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return normalized


def fit_temperature(logits: Doubles, gold: Floats, guess: float) -> float:
    """The divisor of the logits that gives unseen texts' gold labels the least loss.

    A few texts move it only a little from the guess.
    """
    from scipy.optimize import minimize_scalar

    def loss(shift: float) -> float:
        log_likelihood = (gold * log_softmax(logits / guess / np.exp(shift))).sum()
        return float(FIRMNESS / 2 * shift**2 - log_likelihood)

    return float(guess * np.exp(minimize_scalar(loss, bounds=(-REACH, REACH)).x))
