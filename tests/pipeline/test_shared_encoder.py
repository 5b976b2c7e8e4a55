import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam

from tests.helpers import TEXTS, assert_same, examples_for, fit, listener, untrained


def test_one_encoder_feeds_our_heads_and_spacys():
    nlp = untrained("bilstm_encoder")
    nlp.remove_pipe("bilstm_ner")
    for name in ("ner", "parser"):
        config = {"model": {"tok2vec": listener()}}
        nlp.add_pipe(
            name, config=config | ({"min_action_freq": 1} if name == "parser" else {})
        )
    nlp.add_pipe(
        "bilstm_textcat", config={"model": {"tok2vec": listener(), "pooling": "final"}}
    )
    gold = {
        "tags": ["N", "V", "N"],
        "heads": [1, 1, 1],
        "deps": ["nsubj", "ROOT", "obj"],
        "entities": ["U-PER", "O", "O"],
    }
    rows = [("Ann likes tea", "good"), ("Bob hates rain", "bad")]
    examples = [
        Example.from_dict(nlp.make_doc(text), gold | {"cats": {label: 1.0}})
        for text, label in rows
    ]
    scores = fit(nlp, examples).evaluate(examples)
    for key in ("tag_acc", "ents_f", "dep_las", "cats_accuracy"):
        assert scores[key] == pytest.approx(1)


def test_the_encoder_learns_when_the_last_head_has_no_gold(saved):
    nlp = spacy.load(saved("bilstm_encoder"))
    before = nlp.get_pipe("bilstm_encoder").model.to_bytes()
    example = Example.from_dict(nlp.make_doc("the lake"), {"tags": ["DT", "NN"]})
    nlp.update([example], sgd=Adam(), drop=0.1)
    assert nlp.get_pipe("bilstm_encoder").model.to_bytes() != before


def test_a_new_head_learns_on_a_frozen_annotating_encoder(saved):
    nlp = spacy.blank("en")
    source = spacy.load(
        saved("bilstm_encoder"), exclude=["bilstm_tagger", "bilstm_ner"]
    )
    encoder = nlp.add_pipe("bilstm_encoder", source=source)
    tagger = nlp.add_pipe("bilstm_tagger", config={"model": {"tok2vec": listener()}})
    examples, before = examples_for(nlp, "conllu"), encoder.model.to_bytes()
    tagger.initialize(lambda: examples, nlp=nlp)
    optimizer, frozen = Adam(0.02), ["bilstm_encoder"]
    for _ in range(30):
        nlp.update(examples, sgd=optimizer, exclude=frozen, annotates=frozen)
    assert nlp.evaluate(examples)["pos_acc"] > 0.9
    assert encoder.model.to_bytes() == before


def test_replace_listeners(saved, trained, tmp_path):
    nlp = spacy.load(saved("bilstm_encoder"))
    for name in ("bilstm_tagger", "bilstm_ner"):
        nlp.replace_listeners("bilstm_encoder", name, ["model.tok2vec"])
    nlp.remove_pipe("bilstm_encoder")
    nlp.to_disk(tmp_path)
    assert_same(spacy.load(tmp_path).pipe(TEXTS), trained("bilstm_encoder").pipe(TEXTS))


def test_a_head_works_on_spacys_own_tok2vec():
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    nlp.add_pipe(
        "bilstm_tagger", config={"model": {"tok2vec": listener() | {"width": 96}}}
    )
    examples = examples_for(nlp, "conllu")
    assert fit(nlp, examples, 20).evaluate(examples)["pos_acc"] > 0.9
