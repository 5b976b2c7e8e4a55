"""The features of a candidate lemma, and of its styles, as places among the weights.

A saved model's weights mean something only with exactly these features.
"""

from numpy import uint64

from ..arrays import Hashes, Ints
from ..inference.kernels.compiler import kernel
from .edits import AS_TYPED, NO_COMMAS, Letters
from .entries import (
    CAPITALIZED,
    CLASS_OF_POS,
    DICTIONARY_CLASSES,
    FREQUENCY,
    FROM_AFFIX,
    FROM_LOOKUP,
    FROM_WORD,
    IS_TRAINING_WORD,
    LEMMA_CASES,
    LEMMA_CLASSES,
    LEMMA_FORMS,
)
from .lexicon import (
    ADDITION,
    CUT_END,
    CUT_START,
    HASH,
    MULTIPLIER,
    SOURCES,
    TAIL,
    find_traits,
    hash_letters,
    mix,
)
from .ranker import WEIGHT_BITS, Lexicon

# The columns of an analysis. The last three are 0 unless the word needs its context.
POS, TAG, MORPH, NEXT_ANALYSIS, NEXT_TAG, SECOND_ANALYSIS = range(6)
# The shapes of a word.
SMALL, CAPITAL_FIRST, CAPITALS, CAPITALS_FIRST, MIXED, GROUPED_DIGITS = range(6)
# How many features hold for any word. Those after them name one word.
N_GENERAL_EDIT_FEATURES, N_GENERAL_STYLE_FEATURES = 28, 7
MAX_FEATURES = 36
# The first weights start at these values. They are for a lemma that the dictionary
# does not give, one that it gives, and an exception that it lists for the word's class.
PRIORS = (0.0, 1.0, 10.0)


@kernel
def _place(feature: int, template: int) -> int:
    return int(
        (uint64(feature) + uint64(template)) * MULTIPLIER >> uint64(64 - WEIGHT_BITS)
    )


@kernel
def _match(classes: int, pos: int) -> int:
    """Whether the classes hold the word's, another or none. With no POS, all count."""
    if pos == 0 or pos >= len(CLASS_OF_POS):
        return classes + 3
    return 2 if classes & CLASS_OF_POS[pos] else min(classes, 1)


@kernel
def shape_of(typed: Letters, word: Letters) -> int:
    n_capitals = n_small = n_digits = n_commas = n_groups = 0
    for i in range(len(word) - 1, -1, -1):
        letter = word[i]
        is_letter = 97 <= letter <= 122 or 0xDF <= letter < 0x2000
        n_capitals += typed[i] != letter
        n_small += is_letter and typed[i] == letter
        n_commas += letter == 44
        n_groups += letter == 44 and n_digits == 3
        n_digits = n_digits + 1 if 48 <= letter <= 57 else 0
    if n_capitals == 0:
        return GROUPED_DIGITS if 0 < n_groups == n_commas else SMALL
    if typed[0] == word[0]:
        return MIXED
    if n_capitals == 1:
        return CAPITAL_FIRST
    if n_small == 0:
        return CAPITALS
    return MIXED if typed[1] == word[1] else CAPITALS_FIRST


@kernel
def edit_features(
    lexicon: Lexicon,
    word: Letters,
    shape: int,
    analysis: Ints,
    held_out: Hashes,
    is_unlisted: bool,
    candidates: Ints,
    places: Ints,
) -> int:
    """Fill a row of `places` for each candidate. Returns the length of the rows.

    With `is_unlisted`, nothing is known of the candidates but their frequencies.
    """
    entries, buckets, _, additions, letters, _ = lexicon
    size, word_hash = len(word), candidates[0, HASH]
    word_traits = find_traits(entries, buckets, held_out, word_hash)
    is_known = word_traits & IS_TRAINING_WORD and not len(held_out)
    pos, tag = analysis[POS], analysis[TAG]
    # Capitals count only where there is no analysis to tell names from other words.
    kind = pos or tag or int(shape == CAPITAL_FIRST)
    full = mix(mix(kind, tag), analysis[MORPH])
    start = hash_letters(0, word, 0, min(size, 2))
    # An exception for the word's class outranks a lookup, which knows no classes.
    heeded = -1
    for i in range(len(candidates)):
        if _match(candidates[i, SOURCES] & DICTIONARY_CLASSES, pos) == 2:
            heeded = ~FROM_LOOKUP
    width = 0
    for i in range(len(candidates)):
        lemma, tail = candidates[i, HASH], candidates[i, TAIL]
        cut, sources = candidates[i, CUT_END], candidates[i, SOURCES] & heeded
        end, at = size - cut, 2 * candidates[i, ADDITION]
        added = hash_letters(1, letters, additions[at], additions[at + 2])
        edit = added
        if sources & FROM_AFFIX:
            edit = mix(hash_letters(edit, word, 0, candidates[i, CUT_START]), 0)
            edit = hash_letters(edit, word, end, size)
        elif candidates[i, SOURCES]:
            edit = 0
        # The letters before the cut, and the first ones that are cut.
        last1, last2, last3, last4 = (
            hash_letters(edit, word, max(end - 1, 0), end),
            hash_letters(edit, word, max(end - 2, 0), end),
            hash_letters(edit, word, max(end - 3, 0), end),
            hash_letters(edit, word, max(end - 4, 0), end),
        )
        cut1 = hash_letters(added, word, end, min(end + 1, size))
        cut3 = hash_letters(cut1, word, end + 1, min(end + 3, size))
        traits = find_traits(entries, buckets, held_out, lemma)
        if is_unlisted:
            traits, sources = traits & 7 << FREQUENCY, sources & FROM_AFFIX
        is_same, forms = int(i == 0), traits >> LEMMA_FORMS & 7
        listed = _match(traits & DICTIONARY_CLASSES, pos) * 2 + is_same
        trained = _match(traits >> LEMMA_CLASSES & 63, pos) * 2 + is_same
        exception = _match(sources & DICTIONARY_CLASSES, pos)
        proposed = mix(exception, sources & ~DICTIONARY_CLASSES)
        frequency = traits >> FREQUENCY & 7
        gain = max(-2, min(frequency - (word_traits >> FREQUENCY & 7), 2))
        general = (
            edit,
            mix(edit, kind),
            mix(edit, tag),
            mix(edit, full),
            mix(last1, kind),
            mix(last1, full),
            mix(last2, kind),
            mix(last3, kind),
            last4,
            mix(edit, start),
            mix(tail & 2**42 - 1, kind),
            mix(tail, kind),
            mix(cut1, tail & 2**21 - 1),
            mix(cut3, kind),
            mix(min(cut, 12), full),
            mix(mix(min(end, 7), listed), forms),
            mix(listed, kind),
            mix(mix(listed, trained), 0 if pos else kind),
            mix(mix(trained, forms), kind),
            mix(mix(frequency, word_traits >> FREQUENCY & 7), is_same),
            mix(mix(gain, min(frequency, 1)), is_same),
            mix(mix(mix(gain, min(frequency, 1)), is_same), full),
            mix(mix(frequency, listed), min(forms, 1)),
            mix(mix(proposed, is_same), full),
            mix(exception * 2 + is_same, sources & ~(DICTIONARY_CLASSES | FROM_WORD)),
            mix(mix(min(cut, 12), int(candidates[i, SOURCES] == 0)), min(end, 4)),
            mix(lemma if forms > 1 else 0, kind),
        )
        pair = mix(word_hash, lemma)
        particular = (
            pair,
            mix(pair, kind),
            mix(pair, tag),
            mix(pair, full),
            mix(mix(pair, kind), analysis[NEXT_TAG]),
            mix(mix(pair, analysis[NEXT_TAG]), analysis[SECOND_ANALYSIS]),
            mix(mix(pair, kind), analysis[NEXT_ANALYSIS]),
            # This cancels its place in the list, to share the weight of the one above.
            mix(mix(pair, kind), analysis[SECOND_ANALYSIS]) - 1,
        )
        is_listed = sources & (DICTIONARY_CLASSES | FROM_LOOKUP) != 0
        places[i, 0] = 0 if is_same else is_listed + (exception == 2)
        width = 1 + len(general)
        for j in range(1, width):
            places[i, j] = _place(general[j - 1], j)
        if is_known:
            for j in range(len(particular) if analysis[NEXT_TAG] else 4):
                places[i, width] = _place(particular[j], width)
                width += 1
    return width


@kernel
def count_styles(shape: int) -> int:
    """A word of this shape may take the styles below this number."""
    if shape == GROUPED_DIGITS:
        return NO_COMMAS + 1
    return AS_TYPED if shape <= CAPITAL_FIRST else AS_TYPED + 1


@kernel
def style_features(
    lemma: int, traits: int, size: int, shape: int, analysis: Ints, places: Ints
) -> int:
    """Fill a row of `places` for each style. Returns the length of the rows."""
    pos = analysis[POS]
    kind = mix(pos or analysis[TAG], shape)
    cases = traits >> LEMMA_CASES & 3
    listed = _match(traits & DICTIONARY_CLASSES, pos)
    features = (
        mix(shape, 0),
        kind,
        mix(mix(kind, analysis[TAG]), analysis[MORPH]),
        mix(kind, min(size, 6)),
        mix(kind, traits >> CAPITALIZED & 3),
        mix(mix(kind, cases), listed),
        mix(mix(shape, cases), traits >> CAPITALIZED & 3),
        mix(lemma, kind),
        mix(lemma, min(shape, 1)),
    )
    width = len(features) if cases else N_GENERAL_STYLE_FEATURES
    for style in range(count_styles(shape)):
        for j in range(width):
            places[style, j] = _place(features[j], MAX_FEATURES * (style + 1) + j)
    return width
