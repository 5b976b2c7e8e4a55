import random

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_bilstm.teaching.encoder import load_encoder
from spacy_bilstm.teaching.pieces import Cutter, batch_by_length

SIZE = 18
VOCAB = spacy.blank("en").vocab
# One piece, several, more than a window, none, whitespace, and a special piece's name.
WORDS = ["kettle", "zyx", "q" * 40, "\u200b", "\n", "[SEP]"]


@pytest.fixture(scope="module")
def cutter(encoder):
    return Cutter(load_encoder(str(encoder))[1], SIZE)


def windows_of(cutter, words, run=slice(None)):
    [pieces] = cutter.split([Doc(VOCAB, words=words)], by_word=True)
    return list(cutter.windows(0, pieces, run))


@given(st.lists(st.sampled_from(WORDS), max_size=40), st.data())
def test_each_word_is_labelled_once_at_its_first_piece(cutter, tokens, data):
    tokens = [*tokens, "kettle"]
    words = [token for token in tokens if token != "\n"]
    first = data.draw(st.integers(0, len(words) - 1))
    end = data.draw(st.integers(first + 1, len(words)))
    labelled = []
    for window in windows_of(cutter, tokens, slice(first, end)):
        pieces = cutter.tokenizer.convert_ids_to_tokens(window.ids.tolist())
        assert len(pieces) <= SIZE
        assert (pieces[0], pieces.index("[SEP]")) == ("[CLS]", len(pieces) - 1)
        labelled += range(len(words))[window.words]
        for word, position in zip(words[window.words], window.positions, strict=True):
            assert word in WORDS[3:] or word.startswith(pieces[position])
    assert labelled == list(range(first, end))


@pytest.mark.parametrize("rng", [None, random.Random(0)])
def test_batches_are_bounded_and_have_little_padding(cutter, rng):
    windows = [w for n in range(300) for w in windows_of(cutter, ["a"] * (n % 16 + 1))]
    batches = batch_by_length(windows, 100, rng)
    sizes = [len(batch) * max(len(w.ids) for w in batch) for batch in batches]
    assert sorted(id(w) for batch in batches for w in batch) == sorted(map(id, windows))
    assert max(sizes) <= 100
    assert sum(sizes) < 1.1 * sum(len(window.ids) for window in windows)
