"""Build the lexicon: the edits, what they apply to, and the traits of words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress

import numpy as np

from ..arrays import Flags, Hashes, Ints, find
from .dictionary import load_dictionary
from .edits import NO_EDIT, Edit, encode, find_edit
from .entries import (
    ADJ,
    CLASS_OF_POS,
    FROM_AFFIX,
    FROM_LOOKUP,
    FROM_WORD,
    IS_EDIT,
    IS_TRAINING_WORD,
    LEMMA_CASES,
    LEMMA_CLASSES,
    LEMMA_FORMS,
    NOUN,
    PREFIX,
    SOURCE_BITS,
    SUFFIX,
    VALUE_BITS,
    VERB,
    WORD,
    merge,
)
from .lexicon import find_contradictions, make_entries
from .ranker import WEIGHT_BITS, Ranker
from .treebank import Treebank, adds_only_letters

# An ending may follow any cut if this share of the words need it after a unique cut.
MIN_ENDING_SHARE = 0.003
MAX_ENDINGS = 5
# Where more of a class's rare words differ from the dictionary, that is a convention.
MAX_ODD_SHARE = 0.04
# How many of a word's lemmas are hidden when it stands in for a new word.
MAX_HELD_OUT = 3


def dictionary_ranker(language: str) -> Ranker:
    """An untrained ranker that knows what spacy-lookups-data does."""
    dictionary = load_dictionary(language)
    edits = {NO_EDIT: 0}
    listed = []
    for (form, lemma), sources in dictionary.forms.items():
        edit = find_edit(form, lemma)
        if adds_only_letters(edit, lemma):
            listed.append((form, edit, sources))
    traits = dictionary.traits
    entries = [
        make_entries(WORD, list(traits), list(traits.values())),
        _edit_entries(WORD, listed, edits),
    ]
    return Ranker(
        language,
        apostrophe="'",
        edits=list(edits),
        endings=[],
        entries=merge(np.concatenate(entries)),
        ambiguous=np.zeros(0, np.uint64),
        weights=np.zeros(2**WEIGHT_BITS, np.int8),
    )


def contradicted(ranker: Ranker, pairs: list[tuple[str, str]], sources: Ints) -> Flags:
    """Whether the dictionary's `sources` give each folded word only other lemmas."""
    _, letters, bounds = encode([word for word, _ in pairs], ranker.language)
    lemmas = make_entries(WORD, [lemma for _, lemma in pairs], [0] * len(pairs))
    return find_contradictions(ranker.lexicon, letters, bounds, lemmas, sources)


def odd_pairs(treebank: Treebank, ranker: Ranker) -> Flags:
    """Flag the lemmas that a word has only once and the dictionary contradicts."""
    counts: Counter[tuple[str, str]] = Counter()
    classes = {}
    for pair, (pos,), n in treebank.count(1):
        counts[pair.folded_word, pair.folded_lemma] += n
        classes[pair.folded_word, pair.folded_lemma] = CLASS_OF_POS[pos]
    odd: set[tuple[str, str]] = set()
    for word_class in (NOUN, VERB, ADJ):
        single = [k for k, n in counts.items() if n == 1 and classes[k] == word_class]
        flags = contradicted(
            ranker, single, np.full(len(single), word_class | FROM_LOOKUP)
        )
        if flags.sum() <= MAX_ODD_SHARE * len(single) + 3:
            odd.update(compress(single, flags))
    return np.array([(p.folded_word, p.folded_lemma) in odd for p in treebank.pairs])


def extend_lexicon(base: Ranker, treebank: Treebank) -> tuple[Ranker, Hashes]:
    """Add the treebank's words and edits to those of `base`.

    Also returns, for each of the treebank's pairs, the entries that its word's lemmas
    would have if the word were not in the treebank.
    """
    changes = sorted({(p.folded_word, p.folded_lemma, p.edit) for p in treebank.pairs})
    lemmas_of_rule = defaultdict(set)
    for word, lemma, edit in changes:
        lemmas_of_rule[_rule(word, edit)].add(lemma)
    bound, suffixes, prefixes = [], [], []
    for word, _, edit in changes:
        if edit == NO_EDIT:
            continue
        if len(lemmas_of_rule[_rule(word, edit)]) == 1:
            bound.append((word, edit, FROM_WORD))
            continue
        suffixes.append((word[::-1][: max(edit.cut_end, 1)], edit, FROM_AFFIX))
        if edit.cut_start or edit.add_start:
            prefixes.append((word[: max(edit.cut_start, 1)], edit, FROM_AFFIX))
    endings = Counter(
        edit.add_end
        for word, edit, _ in bound
        if edit.cut_start == 0 and len(word) - edit.cut_end > 1
    )
    least = max(MIN_ENDING_SHARE * len(changes), 3)
    common = [ending for ending, n in endings.most_common(MAX_ENDINGS) if n >= least]
    edits = {edit: i for i, edit in enumerate(base.edits)}
    words = [word for word, _, _ in changes]
    traits, held_out = _lemma_traits(treebank, base.entries)
    entries = [
        base.entries,
        traits,
        make_entries(WORD, words, [IS_TRAINING_WORD] * len(words)),
        _edit_entries(WORD, bound, edits),
        _edit_entries(SUFFIX, suffixes, edits),
        _edit_entries(PREFIX, prefixes, edits),
    ]
    ranker = Ranker(
        base.language,
        apostrophe=base.apostrophe if base.weights.any() else treebank.apostrophe(),
        edits=list(edits),
        endings=list(dict.fromkeys(base.endings + common)),
        entries=merge(np.concatenate(entries)),
        ambiguous=np.union1d(base.ambiguous, treebank.ambiguous_words()),
        weights=base.weights,
    )
    return ranker, held_out


def _rule(word: str, edit: Edit) -> tuple[str, str, Edit]:
    """An edit with the letters that it cuts."""
    return word[: edit.cut_start], word[len(word) - edit.cut_end :], edit


def _edit_entries(
    mark: str, items: list[tuple[str, Edit, int]], numbers: dict[Edit, int]
) -> Hashes:
    """Entries for (text, edit, sources). New edits are added to `numbers`."""
    values = [
        IS_EDIT | numbers.setdefault(edit, len(numbers)) << SOURCE_BITS | sources
        for _, edit, sources in items
    ]
    return make_entries(mark, [item[0] for item in items], values)


def _lemma_traits(treebank: Treebank, known: Hashes) -> tuple[Hashes, Hashes]:
    """The entries of the lemmas, and those of each pair with its word held out."""
    forms: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    lemmas_of: dict[str, Counter[str]] = defaultdict(Counter)
    for pair, (pos,), n in treebank.count(1):
        case = 1 if pair.lemma == pair.lemma.lower() else 2
        traits = int(CLASS_OF_POS[pos]) << LEMMA_CLASSES | case << LEMMA_CASES
        forms[pair.folded_lemma][pair.folded_word] |= traits
        lemmas_of[pair.folded_word][pair.folded_lemma] += n
    lemmas, values = [], []
    for pair in treebank.pairs:
        own = [lemma for lemma, _ in lemmas_of[pair.folded_word].most_common()]
        for lemma in (own * MAX_HELD_OUT)[:MAX_HELD_OUT]:
            lemmas.append(lemma)
            values.append(
                _unite(t for w, t in forms[lemma].items() if w != pair.folded_word)
            )
    held_out = make_entries(WORD, lemmas, values)
    known = known[known & IS_EDIT == 0]
    places = find(known >> VALUE_BITS, held_out >> VALUE_BITS)
    held_out[places >= 0] |= known[places[places >= 0]]
    whole = [_unite(traits.values()) for traits in forms.values()]
    return make_entries(WORD, list(forms), whole), held_out.reshape(-1, MAX_HELD_OUT)


def _unite(traits_of_forms: Iterable[int]) -> int:
    united = n = 0
    for traits in traits_of_forms:
        united, n = united | traits, n + 1
    return united | ((n >= 1) | (n >= 2) << 1 | (n >= 4) << 2) << LEMMA_FORMS
