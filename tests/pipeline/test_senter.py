from collections import Counter

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_bilstm.errors import InputError
from spacy_bilstm.features import sentences
from spacy_bilstm.features.abbreviations import (
    find_abbreviations,
    follow_abbreviations,
    words_before_stops,
)
from spacy_bilstm.features.vocabulary import WordCounts, hash_words
from spacy_bilstm.features.words import Words
from spacy_bilstm.training.reader import make_corpus
from tests.helpers import EXAMPLES, fit, untrained


@pytest.fixture(scope="module")
def nlp():
    nlp = untrained("bilstm_senter")
    return fit(nlp, list(make_corpus(EXAMPLES / "train.conllu")(nlp)))


def split(nlp, text):
    return [sentence.text for sentence in nlp(text).sents]


@pytest.mark.parametrize(
    "expected",
    [
        ["The kettle boils.", "Maria sings."],
        ["The old\nkettle boils.\n", "Maria\r\nsings."],
        ["The kettle\n\n", "the lake\r\n \r\n", "and the hill"],
        ["\n\n The kettle boils."],
        ["  "],
    ],
)
def test_it_splits_at_sentences_and_blank_lines_but_not_at_line_breaks(nlp, expected):
    text = "".join(s if s[-1].isspace() else f"{s} " for s in expected)
    assert split(nlp, text[: -1 if expected[-1].strip() else None]) == expected


@pytest.mark.parametrize(
    ("text", "found", "settled"),
    [
        ('Go . "Now" he said', [3], [2]),
        ("Go . („Now“ he said )", [4], [2]),
        ("Go . »Now« he said", [3], [2]),
        ('"Go!") Then he left', [3], [5]),
        ('"Go!" Then he left', [4], [4]),
    ],
)
def test_marks_go_with_the_sentence_that_they_open_or_close(text, found, settled):
    layout = sentences.Layout(Words([spacy.blank("de")(text)], sentences.ATTRIBUTES))
    starts = layout.is_forced.copy()
    starts[found] = True
    assert np.flatnonzero(layout.settle(starts)).tolist() == [0, *settled]


def test_boundaries_that_are_set_stay(nlp):
    doc = nlp.make_doc("The kettle boils. Maria sings.")
    doc[2].is_sent_start, doc[4].is_sent_start = True, False
    assert split(nlp, doc) == ["The kettle", "boils. Maria sings."]
    words = ["It", "boils", ".", "Maria", "sings"]
    parsed = Doc(nlp.vocab, words, heads=[1] * 5, deps=["dep", "ROOT", *["dep"] * 3])
    assert len(split(nlp, parsed)) == 1


def test_single_sentences_are_refused():
    nlp = untrained("bilstm_senter")
    example = Example.from_dict(nlp.make_doc("It boils"), {"sent_starts": [1, 0]})
    with pytest.raises(InputError, match="several sentences"):
        nlp.initialize(lambda: [example] * 3)


def test_abbreviations_are_the_words_that_a_stop_mostly_follows_within_a_text():
    nlp = spacy.blank("en")
    texts = [
        "Ask Brig. Lee in Rome. He left Rome today for Oslo.",
        "Yes. Rome has it.",
    ] * 3
    words = Words([*nlp.pipe(texts)], [spacy.attrs.SPACY, spacy.attrs.SENT_START])
    flags = (words.extra == 1).T
    stopped = words_before_stops(words.orths, *flags, words.lengths.cumsum())
    forms = (Counter(words.spell_out(keys.tolist())) for keys in (words.orths, stopped))
    counts = WordCounts(occurrences=next(forms), before_stops=next(forms))
    counts.occurrences["Mme."] = 3
    found = find_abbreviations(counts)
    assert set(found) == set(hash_words(["Brig", "Mme"]))
    words = Words([nlp("Brig. Lee saw Rome. Brig . No")], sentences.ATTRIBUTES)
    spacing = sentences.Layout(words).spacing
    assert follow_abbreviations(words.orths, spacing, found).tolist() == [2]
