"""What spacy-lookups-data knows of a word, as compact arrays.

That is its Brown cluster, how common it is, how often it is capitalized, and the
word classes under which a dictionary lists it. The data's own tables are too large
to save with a model.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.util import load_language_data, registry

# Log probabilities: rarer words are left out, and count as UNSEEN.
RARE, UNSEEN = -18, -19
WORD_CLASSES = ["noun", "verb", "adj", "adv"]
# A word's traits are three numbers of four bits each; 0 means unknown.
TRAIT_SHIFTS = np.array([0, 4, 8])
TRAIT_ROWS = np.array([0, 16, 32])
CAPITALIZED_ROW, FIRST_CLUSTER_ROW = 48, 64
N_CASINGS = 3
KEY_BITS = np.uint64(2**32 - 1)
N_LOOKUPS = N_CASINGS + len(TRAIT_ROWS)


def load_lookups(language: str) -> dict[str, Any]:
    """Sorted keys, with each one's cluster and traits; {} if the language has none."""
    paths = registry.lookups.get(language) if language in registry.lookups else {}

    def load(name: str) -> Any:
        return load_language_data(paths[name]) if name in paths else {}

    clusters = {word: bits for word, bits in load("lexeme_cluster").items() if bits}
    log_probabilities = {word: p for word, p in load("lexeme_prob").items() if p > RARE}
    classes = _word_classes(load("lemma_index"), load("lemma_rules"), load("lemma_exc"))
    lowered = list(dict.fromkeys(map(str.lower, log_probabilities or classes)))
    if not lowered:
        return {}
    lower, title, upper = (
        np.array([log_probabilities.get(case(word), UNSEEN) for word in lowered])
        for case in (str, str.title, str.upper)
    )
    traits = [
        np.rint(title - lower).clip(-6, 6) + 7,
        (np.maximum.reduce([lower, title, upper]) - UNSEEN) // 2 + 1,
        [classes.get(word, 0) for word in lowered],
    ]
    cluster_keys, trait_keys = _keys(list(clusters)), _keys(lowered)
    keys = np.union1d(cluster_keys, trait_keys)
    numbers, packed = np.zeros((2, len(keys)), np.uint16)
    _, ranks = np.unique(list(clusters.values()), return_inverse=True)
    numbers[keys.searchsorted(cluster_keys)] = ranks + 1
    packed[keys.searchsorted(trait_keys)] = (1 << TRAIT_SHIFTS) @ np.array(traits)
    return {"keys": keys, "clusters": numbers, "traits": packed}


def count_rows(lookups: dict[str, Any]) -> int:
    return FIRST_CLUSTER_ROW + N_CASINGS * (int(lookups["clusters"].max()) + 1)


def _word_classes(index: Any, rules: Any, exceptions: Any) -> dict[str, int]:
    """A bit for each class, for the dictionary's words and their inflections."""
    classes: dict[str, int] = defaultdict(int)
    for bit, name in enumerate(WORD_CLASSES):
        lemmas = index.get(name, [])
        forms = [*lemmas, *exceptions.get(name, ())]
        for inflected, plain in rules.get(name, ()):
            forms += [
                w.removesuffix(plain) + inflected for w in lemmas if w.endswith(plain)
            ]
        for form in forms:
            classes[form] |= 1 << bit
    return classes


def _keys(words: list[str]) -> Any:
    """Half a hash. In English, about one unlisted word in 10,000 matches a key."""
    return np.fromiter(map(hash_string, words), np.uint64, len(words)).astype(np.uint32)
