"""Train a ranker on a treebank."""

from dataclasses import replace

import numpy as np
from spacy.training import Example

from ..arrays import Doubles, Ints
from .building import contradicted, dictionary_ranker, extend_lexicon, odd_pairs
from .edits import NO_COMMAS, apply_style, encode, straighten
from .entries import ADJ, CLASS_OF_POS, NOUN, VERB, WORD
from .features import NEXT_ANALYSIS, PRIORS
from .lexicon import make_entries
from .ranker import WEIGHT_UNIT, Ranker
from .ranking import fit
from .tokens import analyse
from .treebank import Pair, Treebank

# Which of POS, tag and features a copy of the data keeps, and the copy's weight.
COPIES = {
    (1, 1, 1): 1.0,
    (1, 0, 1): 0.1,
    (1, 0, 0): 0.2,
    (0, 1, 0): 0.2,
    (0, 0, 0): 0.3,
}
# The weights of copies with a tagger's mistakes: each word has the analysis of one
# that ends like it, of one with its POS, or of any word.
MISTAKES = (0.2, 0.05, 0.02)
# A run has MIN_STEPS steps, as far as that takes from the first to the second number
# of epochs. A very large treebank is sampled.
EPOCHS = (8, 40)
MIN_STEPS, MAX_STEPS = 100_000, 5_000_000
# Learning rates: for general features, for one word's edit, and for its style.
RATES = (0.15, 0.5, 0.1)
# The share of its rate that a general feature has if the base ranker already uses it.
BASE_RATE = 0.02


def train_ranker(
    examples: list[Example], language: str, base: Ranker | None
) -> Ranker | None:
    """Returns `base` if the examples have no lemma to learn."""
    treebank = Treebank(examples, language)
    if not treebank.pairs:
        return base
    start = base or dictionary_ranker(language)
    treebank.drop(odd_pairs(treebank, start))
    if not treebank.pairs:
        return base
    ranker, held_out = extend_lexicon(start, treebank)
    random = np.random.default_rng(0)
    numbers, analyses, as_known, as_new = _samples(treebank, ranker, random)
    # Each sample is also learned as if its word were new, as that is the hard case.
    weights = np.concatenate([as_known, as_new])
    fewest, most = (int(epochs * weights.sum()) for epochs in EPOCHS)
    n_steps = min(max(fewest, MIN_STEPS), most, MAX_STEPS)
    marks = np.linspace(0, weights.sum(), n_steps, endpoint=False)
    order = random.permutation(weights.cumsum().searchsorted(marks))
    pairs = treebank.pairs
    lemmas = make_entries(WORD, [p.folded_lemma for p in pairs], [0] * len(pairs))
    styles = np.array([_right_styles(pair, language) for pair in pairs])
    state = np.ones((len(ranker.weights), 3), np.float32)
    state[:, 0] = ranker.weights * WEIGHT_UNIT
    state[ranker.weights != 0, 2] = BASE_RATE
    if not base:
        state[: len(PRIORS), 0] = PRIORS
    fit(
        ranker.lexicon,
        state,
        *encode([pairs[i].word for i in numbers], language),
        analyses,
        lemmas[numbers],
        styles[numbers],
        held_out[numbers],
        order % len(numbers),
        order >= len(numbers),
        RATES,
    )
    rounded = np.rint(state[:, 0] / WEIGHT_UNIT).clip(-127, 127)
    return replace(ranker, weights=rounded.astype(np.int8))


def _samples(
    treebank: Treebank, ranker: Ranker, random: np.random.Generator
) -> tuple[Ints, Ints, Doubles, Doubles]:
    """Each sample's pair and analysis, and its weights as a known and as a new word."""
    has_lemma = treebank.numbers >= 0
    numbers = treebank.numbers[has_lemma]
    copies: list[tuple[Ints, Ints, Doubles, Doubles]] = []
    for kept, weight in COPIES.items():
        rows = treebank.rows * np.array([1, *kept, 1], np.uint64)
        analyses, keys = analyse(rows, treebank.lengths, ranker.ambiguous)
        analyses, keys = analyses[has_lemma], keys[has_lemma]
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        _, first, counts = np.unique(
            groups * len(treebank.pairs) + numbers,
            return_index=True,
            return_counts=True,
        )
        # Common words count for more, but far less than in proportion.
        size = sizes[groups[first]]
        share = weight * counts / size
        as_new = share * (analyses[first, -1] == 0)
        copies.append((numbers[first], analyses[first], share * size**0.5, as_new))
    numbers, analyses, _, as_new = copies[0]
    pairs = [(pair.folded_word, pair.folded_lemma) for pair in treebank.pairs]
    endings = np.array([word[-2:] for word, _ in pairs])[numbers]
    likenesses = endings, analyses[:, 0], np.zeros(len(numbers))
    for likeness, weight in zip(likenesses, MISTAKES, strict=True):
        one, other = (np.lexsort((random.random(len(numbers)), likeness)) for _ in "12")
        wrong = analyses[other]
        wrong[:, NEXT_ANALYSIS:] = 0
        # "leaves" as a noun is no mistaken verb: it has a lemma of its own.
        classes = CLASS_OF_POS[wrong[:, 0]] & (NOUN | VERB | ADJ)
        is_valid = contradicted(ranker, [pairs[i] for i in numbers[one]], classes)
        share = weight * as_new[one] * ~is_valid
        copies.append((numbers[one], wrong, share, share))
    numbers, analyses, as_known, as_new = map(np.concatenate, zip(*copies, strict=True))
    return numbers, analyses, as_known, as_new


def _right_styles(pair: Pair, language: str) -> int:
    """A bit for each style that gives the lemma as it is written."""
    edited, lemma = pair.edit.apply(straighten(pair.word)), straighten(pair.lemma)
    return sum(
        (apply_style(edited, style, language) == lemma) << style
        for style in range(NO_COMMAS + 1)
    )
