import pickle

import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam

from spacy_bilstm.errors import InputError
from spacy_bilstm.models.encoding import BlockEncoder
from tests.helpers import (
    ROOT,
    SMALL,
    TEXTS,
    assert_same,
    examples_for,
    fit,
    listener,
    untrained,
)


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


def test_the_encoder_runs_once_for_all_heads(saved, monkeypatch):
    config = {"components.bilstm_encoder.set_tensor": False}
    nlp, calls = spacy.load(saved("bilstm_encoder"), config=config), []
    encode = BlockEncoder._encode
    monkeypatch.setattr(
        BlockEncoder, "_encode", lambda *a: calls.append(1) or encode(*a)
    )
    docs = list(nlp.pipe(TEXTS))
    assert len(calls) == 1
    assert docs[0].ents
    assert not docs[0].tensor.size


@pytest.mark.parametrize("rival", [None, "tok2vec", "bilstm_encoder"])
def test_sourced_heads_carry_their_encoder(saved, trained, tmp_path, rival):
    nlp, source = spacy.blank("en"), spacy.load(saved("bilstm_encoder"))
    if rival:
        nlp.add_pipe(rival, config={"model": SMALL} if rival != "tok2vec" else {})
        nlp.initialize(lambda: examples_for(nlp, "iob"))
    for name in ("bilstm_tagger", "bilstm_ner"):
        nlp.add_pipe(name, source=source)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(
        nlp.to_bytes()
    )
    for pipeline in (nlp, loaded, from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert_same(pipeline.pipe(TEXTS), trained("bilstm_encoder").pipe(TEXTS))
    assert loaded.pipeline[-1][1].encoder is loaded.pipeline[-2][1].encoder


@pytest.mark.parametrize("how", ["exclude", "disable"])
def test_a_saved_encoder_is_stored_once_and_heads_need_not_its_component(
    saved, trained, how
):
    path = saved("bilstm_encoder")
    assert not list(path.glob("*/encoder"))
    nlp = spacy.load(path, **{how: ["bilstm_encoder"]})
    assert_same(nlp.pipe(TEXTS), trained("bilstm_encoder").pipe(TEXTS))


def test_training_one_head_alone_leaves_the_other_as_it_was(saved, tmp_path):
    nlp = spacy.load(saved("bilstm_encoder"))
    tags = [token.tag_ for token in nlp(TEXTS[0])]
    example = Example.from_dict(
        nlp.make_doc("old clocks"), {"entities": ["O", "U-ITEM"]}
    )
    with nlp.select_pipes(enable="bilstm_ner"):
        fit(nlp, [example], initialize=False)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp("old clocks").ents[0].label_ == "ITEM"
    assert [token.tag_ for token in nlp(TEXTS[0])] == tags


@pytest.mark.parametrize("upstream", ["bilstm_encoder", "tok2vec"])
def test_a_wrong_width_is_named_with_the_right_one(upstream):
    nlp = spacy.blank("en")
    nlp.add_pipe(upstream, config={"model": SMALL} if upstream != "tok2vec" else {})
    nlp.add_pipe(
        "bilstm_tagger", config={"model": {"tok2vec": listener() | {"width": 7}}}
    )
    with pytest.raises(InputError, match=r"Set 'width' to (40|96)"):
        fit(nlp, examples_for(nlp, "conllu"), 1)


def test_a_head_whose_encoder_is_not_there_refuses():
    path = ROOT / "tests" / "fixtures" / "format-1" / "bilstm_encoder"
    nlp = spacy.load(path, exclude=["tokenizer", "bilstm_encoder"])
    with pytest.raises(InputError, match="has not run"):
        nlp("Maria sings.")
