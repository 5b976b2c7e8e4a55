"""Fit an n-gram model afresh, as a blend that suits the amount of data."""

import numpy as np
from sklearn.preprocessing import normalize
from spacy.vectors import Vectors

from ...features.ngrams import NgramModel
from ..calibration import fit_temperature
from .regression import WordVectors, solve_regressions
from .svm import Svm
from .texts import MAX_WEIGHTS, LabelledTexts

# A corpus is mature with so many texts a class, or so many words. A smaller one's
# maturity is its share of either, to this power.
MATURE_TEXTS, MATURE_WORDS, MATURITY_POWER = 600, 400_000, 0.85
# With word vectors, a text is worth so many.
VECTOR_WORTH = 8
# Logits are about so many times an SVM's margins. The SVM's part is scaled by twice
# that, as the n-gram model usually has half of the vote.
LOGITS_A_MARGIN = 4.0
# A model is fitted afresh only on data that has this share of its texts.
REFIT_SHARE = 0.75


def measure_maturity(n_texts: int, n_classes: int, n_words: int = 0) -> float:
    share = max(n_texts / n_classes / MATURE_TEXTS, n_words / MATURE_WORDS)
    return float(min(share, 1) ** MATURITY_POWER)


def can_refit(old: NgramModel, texts: LabelledTexts, n_old_texts: int) -> bool:
    """Whether a model that is fitted on the texts would know what `old` knows."""
    if old["n_texts"] is None or not {*old["labels"]} <= {*texts.labels}:
        return False
    return n_old_texts >= REFIT_SHARE * old["n_texts"]


def fit_ngrams(
    texts: LabelledTexts, vectors: Vectors | None, ngram_share: float
) -> tuple[NgramModel, float | None]:
    """The model and, on a small corpus, a guess at the classifier's temperature."""
    labels, n_texts = texts.labels, len(texts.lengths)
    columns = labels[:1] if texts.exclusive and len(labels) == 2 else labels
    keys, present = texts.find_ngrams()
    keys = keys[: MAX_WEIGHTS // len(columns)]
    features = normalize(present[:, : len(keys)])
    word_vectors = (
        None if vectors is None else WordVectors(vectors, texts, keys, features)
    )
    solution = solve_regressions(texts, columns, features, word_vectors)
    maturity, characters, temperature = 1.0, None, None
    # The SVM takes each text's likeliest class, and needs texts of all of them.
    if texts.exclusive and 1 < len(labels) == len(np.unique(texts.gold.argmax(1))):
        worth = 1 if vectors is None else VECTOR_WORTH
        maturity = measure_maturity(worth * n_texts, len(labels), len(texts.lowers))
    if maturity < 1:
        svm, scale = Svm(texts, features), 2 * LOGITS_A_MARGIN * (1 - maturity)
        words, characters = svm.solve(scale)
        solution = maturity * solution + words
        # The margins stand in for the network and the regression too.
        margins, gold = svm.cross_validate()
        logits = margins * (ngram_share * scale + LOGITS_A_MARGIN * maturity)
        temperature = fit_temperature(logits, gold, 1)
    ngrams: NgramModel = {
        "keys": keys,
        "labels": labels,
        # Half precision is ample, and halves the saved model.
        "weights": solution[:-1].astype(np.float16),
        "bias": solution[-1],
        "characters": characters,
        "n_texts": n_texts,
        "maturity": maturity,
    }
    return ngrams, temperature
