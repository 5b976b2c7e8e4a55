"""Set some training Docs aside to score a run on, where no dev data is given."""

from collections import Counter

from spacy.tokens import Doc

from .examples import identify_text

SHARE = 0.1
# More than this would only slow the evaluations.
MAX_TEXTS, MAX_WORDS = 3000, 30_000
# With less than this, every example is needed to learn from.
MIN_TEXTS, MIN_TEXTS_A_CLASS, MIN_WORDS = 500, 40, 10_000
# A class with fewer texts keeps them all.
RARE = 20


def hold_out(docs: list[Doc]) -> tuple[list[Doc], list[Doc]]:
    """The Docs to train on, and those to score on, which may be none.

    A text's hash decides, so its repeats stay together, and it is held out again when
    a later run has more data.
    """
    counts = Counter(label for doc in docs for label in _true_labels(doc))
    if counts:
        is_enough = len(docs) >= max(MIN_TEXTS, MIN_TEXTS_A_CLASS * len(counts))
        share = min(SHARE, MAX_TEXTS / len(docs))
    else:
        n_words = sum(map(len, docs))
        is_enough, share = n_words >= MIN_WORDS, min(SHARE, MAX_WORDS / n_words)
    parts: tuple[list[Doc], list[Doc]] = [], []
    for doc in docs:
        is_common = all(counts[label] >= RARE for label in _true_labels(doc))
        parts[is_enough and is_common and identify_text(doc) < share * 2**32].append(
            doc
        )
    # A corpus of a few long Docs can split very unevenly.
    n_kept, n_held = (sum(map(len, part)) for part in parts)
    return parts if 2 * n_held < n_kept else (docs, [])


def _true_labels(doc: Doc) -> list[str]:
    return [label for label, value in doc.cats.items() if value]
