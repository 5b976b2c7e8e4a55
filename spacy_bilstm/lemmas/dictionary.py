"""What spacy-lookups-data knows of a language's lemmas."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from spacy.util import load_language_data, registry

from .edits import MAX_LETTERS, fold
from .entries import CAPITALIZED, CLASSES, FREQUENCY, FROM_LOOKUP, OTHER

# Some languages list millions of forms. The shortest are kept, as the most common.
MAX_FORMS = 400_000
# The log probability below which a word counts as unknown.
RARE = -16.5


class Dictionary:
    """Folded words with their traits, and (form, lemma) pairs with their sources."""

    def __init__(self) -> None:
        self.traits: dict[str, int] = defaultdict(int)
        self.forms: dict[tuple[str, str], int] = defaultdict(int)


def load_dictionary(language: str) -> Dictionary:
    """The dictionary is empty for a language that has no tables."""
    paths = registry.lookups.get(language) if language in registry.lookups else {}
    dictionary = Dictionary()
    listed: list[tuple[str, str, int]] = []
    for name, path in paths.items():
        if name == "lexeme_prob":
            _add_frequencies(dictionary, _load(path), language)
        elif name == "lemma_index":
            for pos, lemmas in _load(path).items():
                for lemma in fold(lemmas, language):
                    dictionary.traits[lemma] |= CLASSES.get(pos, OTHER)
        elif name == "lemma_exc":
            for pos, table in _load(path).items():
                listed += _pairs(table, CLASSES.get(pos, OTHER))
        elif name.startswith("lemma_lookup"):
            source = CLASSES.get(name.removeprefix("lemma_lookup_"), FROM_LOOKUP)
            listed += _pairs(_load(path), source)
    for lemma, source in {entry[1:] for entry in listed}:
        [folded] = fold([lemma], language)
        dictionary.traits[folded] |= OTHER if source == FROM_LOOKUP else source
    for *pair, source in heapq.nsmallest(MAX_FORMS, listed, lambda e: len(e[0])):
        form, lemma = fold(pair, language)
        if lemma and len(form) <= MAX_LETTERS:
            dictionary.forms[form, lemma] |= source
    return dictionary


def _load(path: Any) -> Any:
    return load_language_data(path)


def _pairs(table: dict[str, Any], source: int) -> Iterator[tuple[str, str, int]]:
    for form, lemmas in table.items():
        for i, lemma in enumerate([lemmas] if isinstance(lemmas, str) else lemmas):
            # The first lemma is the likeliest.
            yield form, lemma, FROM_LOOKUP if i else source


def _add_frequencies(
    dictionary: Dictionary, log_probabilities: dict[str, float], language: str
) -> None:
    common = [w for w, p in log_probabilities.items() if p > RARE and w.isalpha()]
    for word in set(fold(common, language)):
        small, capital = (log_probabilities.get(w, -20) for w in (word, word.title()))
        frequency = min(max(int((max(small, capital) - RARE) / 1.25) + 1, 1), 7)
        capitalized = 1 + (capital > small - 1) + (capital > small + 1)
        dictionary.traits[word] |= frequency << FREQUENCY | capitalized << CAPITALIZED
