import numpy as np
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example

from spacy_bilstm.features import biluo
from spacy_bilstm.features.lookups import FIRST_CLUSTER_ROW, TRAIT_ROWS
from spacy_bilstm.features.vocabulary import hash_words
from spacy_bilstm.features.windows import MARGIN, WINDOW, Windows, cut_for_decoding
from spacy_bilstm.features.words import MISSING, align
from spacy_bilstm.inference.lexicon import Lexicon
from spacy_bilstm.models.encoder_settings import EncoderSettings
from spacy_bilstm.run import TrainingData

NLP = spacy.blank("en")
LENGTHS = st.lists(st.integers(0, 1500), min_size=1, max_size=8).map(np.array)


def lexicon(text, **settings):
    chosen = EncoderSettings(**{"min_freq": 1, "lookups": False} | settings)
    counts = TrainingData([Example(NLP(text), NLP(text))]).count_words()
    return Lexicon(chosen.extend_vocabulary(chosen.start_vocabulary(NLP.vocab), counts))


@given(LENGTHS)
def test_windows_keep_each_word_once_and_stay_in_their_doc(lengths):
    owners, seen = np.arange(len(lengths)).repeat(lengths), []
    for block in Windows.cut(lengths).blocks(500):
        positions, sizes, kept = block.with_context()
        words = np.arange(len(owners))[positions]
        assert sizes.max() <= WINDOW + 2 * MARGIN
        assert (owners[words] == block.docs.repeat(sizes)).all()
        seen += (words if kept is None else words[kept]).tolist()
    assert seen == list(range(len(owners)))


@given(LENGTHS)
def test_decoding_cuts_at_each_docs_end_and_after_certain_words(lengths):
    certain = np.arange(lengths.sum()) % 50 == 0
    ends = set(cut_for_decoding(lengths, certain.astype("f"), lambda x: x).cumsum())
    assert set(lengths.cumsum()) - {0} <= ends
    assert all(certain[end - 1] for end in ends - set(lengths.cumsum()))


def test_word_table_is_lower_cased_and_limited():
    text = "The the THE cat cat dog dog dog dog bird"
    expected = hash_words(["dog", "the", "cat"]).tolist()
    assert lexicon(text, min_freq=2).vocabulary.words.tolist() == expected
    assert lexicon(text, max_size=1).vocabulary.words.tolist() == expected[:1]


def test_a_long_word_keeps_both_ends():
    middle = "b" * 5000
    words = [f"a{middle}a", f"b{middle}a", f"a{middle}b", "🦓"]
    characters = lexicon("ab ba").describe(words, NLP.vocab.vectors).characters
    assert len({tuple(row) for row in characters}) == 4
    assert characters.shape[1] < 20


def test_clusters_group_words_that_were_not_trained_on():
    words = ["Tuesday", "Thursday", "slowly", "qqqzzz"]
    rows = lexicon("a", lookups=True).describe(words, NLP.vocab.vectors).lookups[:, 0]
    assert rows[0] == rows[1] != rows[2]
    assert rows[3] == FIRST_CLUSTER_ROW


def test_traits_tell_names_from_nouns_and_nouns_from_verbs():
    words = ["nairobi", "kettles", "the", "devoured"]
    rows = lexicon("a", lookups=True).describe(words, NLP.vocab.vectors).lookups
    casing, frequency, classes = (rows[:, 3:] - TRAIT_ROWS).T
    assert casing[0] > 7 > casing[1]
    assert frequency.argmax() == 2
    assert (classes[1] & 3, classes[2], classes[3] & 3) == (1, 0, 2)


def test_alignment_keeps_only_values_that_agree():
    gold = Doc(NLP.vocab, words=["a", "b", "cd", "e", "f"])
    example = Example(Doc(NLP.vocab, words=["ab", "c", "d", "ef"]), gold)
    values = np.array([[1], [2], [3], [4], [4]])
    assert align(example, values)[:, 0].tolist() == [MISSING, 3, 3, 4]


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-1, 2)), min_size=1))
def test_biluo_round_trip_uses_only_allowed_transitions(pieces):
    sizes, types = np.array(pieces).T
    entities = np.where(types < 0, 0, np.arange(len(types)) + 1)
    labels = biluo.encode(entities.repeat(sizes), types.repeat(sizes))
    firsts, lasts, found = biluo.decode(labels)
    assert (lasts - firsts + 1).tolist() == sizes[types >= 0].tolist()
    assert found.tolist() == types[types >= 0].tolist()
    edged = [-1, *labels, -1]
    assert biluo.allowed_transitions(3)[edged[:-1], edged[1:]].all()


def test_broken_spans_are_not_allowed():
    allowed = biluo.allowed_transitions(2)
    assert np.flatnonzero(allowed[1]).tolist() == [2, 3]
    assert np.flatnonzero(allowed[-1]).tolist() == [0, 1, 4, 5, 8, 9]
