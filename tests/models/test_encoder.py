import numpy as np
import pytest
import spacy

from spacy_bilstm.errors import InputError
from spacy_bilstm.inference import cache
from spacy_bilstm.models.encoder import build_encoder
from spacy_bilstm.models.shim import shim_of
from tests.helpers import TEXTS, add_vectors, examples_for, fit, untrained


def encoder_of(nlp):
    return nlp.get_pipe("bilstm_tagger").model.get_ref("tok2vec")


def with_vectors(steps=5, **encoder):
    nlp = add_vectors(untrained("bilstm_tagger", encoder=encoder))
    return fit(nlp, examples_for(nlp, "conllu"), steps)


@pytest.mark.parametrize(
    "settings",
    [
        {"lookups": True},
        {"characters": "lstm", "combine": "gate", "vectors": "tuned"},
        {"vector_hidden_width": 9, "vectors": "tuned", "recurrent_dropout": 1.0},
        {"words": False, "combine": "concat", "hidden_width": 7},
        {"characters": None, "bidirectional": False, "residual": False, "n_layers": 3},
        {"n_layers": 0, "combine": "concat"},
    ],
    ids=str,
)
def test_fast_path_matches_the_module_whatever_the_batch(settings):
    nlp = with_vectors(**settings)
    encoder, docs = encoder_of(nlp), [nlp.make_doc(text) for text in TEXTS]
    encoder.layers[0].attrs["dropout_rate"] = 0.0
    expected, _ = encoder.begin_update(docs)
    together = encoder.predict(docs)
    for doc, states, plain in zip(docs, together, expected, strict=True):
        assert states.shape == (len(doc), encoder.get_dim("nO"))
        np.testing.assert_allclose(states, plain, atol=0.02)
        assert (encoder.copy().predict([doc])[0] == states).all()


def test_fast_path_follows_the_weights():
    nlp = with_vectors(steps=1)
    before = encoder_of(nlp).predict([nlp.make_doc("the kettle")])[0]
    fit(nlp, examples_for(nlp, "conllu"), 1, initialize=False)
    assert not np.allclose(
        before, encoder_of(nlp).predict([nlp.make_doc("the kettle")])[0]
    )


def test_word_cache_is_bounded_and_changes_no_result(trained, monkeypatch):
    nlp = trained("bilstm_tagger")
    docs = [nlp.make_doc(f"the w{i} and x{i}") for i in range(50)]
    expected = encoder_of(nlp).predict(docs)
    monkeypatch.setattr(cache, "CACHE_WORDS", 9)
    encoder = encoder_of(nlp).copy()
    for doc, states in zip(docs, expected, strict=True):
        assert (encoder.predict([doc])[0] == states).all()
    assert len(shim_of(encoder).compiled._compiled._cache._table) == 9


@pytest.mark.parametrize(
    "mode", [{}, {"vectors": "tuned"}, {"vectors": "tuned", "vectors_l2": 1.0}], ids=str
)
def test_an_unseen_word_uses_its_vector_in_any_letter_case(mode):
    nlp = with_vectors(characters=None, **mode)
    original = add_vectors(spacy.blank("en")).vocab.vectors.data
    docs = [nlp.make_doc(word) for word in ["zebra", "Zebra", "okapi", "gnu", "yak"]]
    zebra, capitalized, okapi, gnu, yak = encoder_of(nlp).predict(docs)
    assert (zebra == capitalized).all()
    assert (gnu == yak).all()
    assert not np.allclose(zebra, okapi)
    assert (nlp.vocab.vectors.data == original).all()
    assert original[4].tobytes() not in encoder_of(nlp).to_bytes()


def test_l2_pulls_tuned_vectors_back():
    free, pulled = (
        shim_of(
            encoder_of(with_vectors(20, vectors="tuned", vectors_l2=l2))
        ).module.words.vectors.changes.weight.norm()
        for l2 in (0.0, 10.0)
    )
    assert 0 < pulled < free / 2


def test_other_vectors_are_refused(tmp_path):
    nlp = with_vectors()
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("the zebra")[0].tag_ == nlp("the zebra")[0].tag_
    for other in (spacy.blank("en"), add_vectors(spacy.blank("en"), seed=1)):
        with pytest.warns(UserWarning, match="W113"):
            other.add_pipe("bilstm_tagger", source=nlp)
        with pytest.raises(InputError, match="other word vectors"):
            other("the zebra")


def test_a_few_docs_from_one_of_spacys_components_get_a_warning():
    with pytest.warns(UserWarning, match="bilstm_encoder"):
        build_encoder(lookups=False).initialize(X=[spacy.blank("en")("a b")] * 10)
