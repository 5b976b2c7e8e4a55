import math
import random
from itertools import product

import numpy as np
import pytest
import spacy
from spacy.cli.find_threshold import find_threshold
from spacy.training import Example

from spacy_bilstm.errors import InputError
from spacy_bilstm.models.shim import shim_of
from tests.helpers import (
    EXAMPLES,
    SMALL,
    TEXTS,
    assert_same,
    bilstm,
    examples_for,
    fit,
    listener,
    train,
    untrained,
)


def labelled(nlp, rows):
    return [Example.from_dict(nlp.make_doc(t), {"cats": c}) for t, c in rows]


def fitted(kind, rows, drop=0.1, **settings):
    nlp = untrained(kind, **settings)
    return fit(nlp, labelled(nlp, rows), drop=drop)


@pytest.mark.parametrize(
    ("kind", "head", "encoder"),
    [
        *(("bilstm_textcat", {"pooling": p}, {}) for p in ("mean", "max", "attention")),
        ("bilstm_textcat", {"pooling": "final"}, {"bidirectional": False}),
        ("bilstm_textcat_multilabel", {"pooling": "final"}, {"n_layers": 2}),
        ("cbow_textcat", {}, {"min_freq": 1}),
    ],
    ids=str,
)
def test_the_network_alone_overfits(kind, head, encoder):
    nlp = train(kind, head=head | {"ngram_share": 0.0}, encoder=encoder)
    scores = nlp.evaluate(examples_for(nlp, "csv"))
    assert scores["cats_accuracy"] == 1
    assert scores["cats_score"] == pytest.approx(1)
    assert all(map(math.isfinite, nlp("").cats.values()))


def test_the_ngrams_alone_fit_and_see_word_order():
    rows = [("dog bites man", {"a": 1}), ("man bites dog", {"b": 1}), ("cat", {"c": 1})]
    nlp = fitted("cbow_textcat", rows, head={"ngram_share": 1.0})
    for text, cats in rows:
        assert nlp(text).cats[min(cats)] > 0.6
        assert sum(nlp(text).cats.values()) == pytest.approx(1)


@pytest.mark.parametrize(("vectors", "shares"), [("frozen", True), (None, False)])
def test_words_with_like_vectors_share_their_ngram_weights(vectors, shares):
    nlp = untrained(
        "cbow_textcat", head={"ngram_share": 1.0}, encoder={"vectors": vectors}
    )
    for word, sign in {"good": 1, "fine": 1, "bad": -1, "poor": -1}.items():
        nlp.vocab.set_vector(word, np.array([sign, 0], "f"))
    # The labels alone say nothing of "fine" and "poor".
    rows = [("good", "a"), ("bad", "b")] * 3
    rows += product(["fine", "poor"], "ab")
    examples = [Example.from_dict(nlp.make_doc(t), {"cats": {c: 1}}) for t, c in rows]
    nlp.initialize(lambda: examples * 15)
    assert (nlp("fine").cats["a"] - nlp("poor").cats["a"] > 0.03) == shares


@pytest.mark.parametrize("pooling", ["final", "mean+max"])
def test_both_ends_of_a_long_text_count(pooling):
    nlp = train("bilstm_textcat", 10, head={"pooling": pooling, "ngram_share": 0.0})
    filler = "the box " * 1000
    for form in ("{} " + filler, filler + "{}"):
        good, bad = (
            nlp(form.format(word)).cats["positive"] for word in ("great", "poor")
        )
        assert good > bad


def test_a_whole_text_is_learned_from_a_cue_in_one_window():
    filler = "the box " * 300
    rows = [(filler + "great", {"a": 1}), (filler + "poor", {"b": 1}), ("", {"a": 1})]

    def effect_of_cue(whole_texts):
        head = {"ngram_share": 0.0, "whole_texts": whole_texts}
        nlp = fitted("bilstm_textcat", rows, head=head)
        # A difference, because the filler's own score swings with rounding errors.
        return nlp(filler + "great").cats["a"] - nlp(filler + "poor").cats["a"]

    # Taught a window at a time, the three windows with no cue water it down.
    assert 0 < effect_of_cue(False) < 0.7 < effect_of_cue(True)


@pytest.mark.parametrize("share", [0.0, 0.5])
def test_cbows_table_of_logits_follows_the_modules(share):
    nlp = train("cbow_textcat", 2, head={"ngram_share": share})
    before = nlp(TEXTS[3]).cats
    fit(nlp, examples_for(nlp, "csv"), 5, initialize=False)
    docs = list(nlp.pipe(TEXTS))
    assert docs[3].cats != pytest.approx(before, abs=1e-3)
    shim_of(nlp.get_pipe("cbow_textcat").encoder).compiled.is_word_table = False
    assert_same(docs, nlp.pipe(TEXTS))


@pytest.mark.parametrize("encoder", ["default", "with layer dropout", "shared"])
def test_dropout_does_not_bias_the_predictions_for_long_texts(encoder):
    chance = random.Random(0)
    filler = [f"w{i}" for i in range(30)]
    # One class has a cue, and the other has none.
    rows = [
        (" ".join([*chance.choices(filler, k=150), cue]), {label: 1})
        for cue, label in [("great", "a"), ("w0", "b")] * 6
    ]
    tok2vec = {
        "default": SMALL,
        "with layer dropout": SMALL | {"layer_dropout": 1.0},
        "shared": listener(),
    }[encoder]
    nlp = spacy.blank("en")
    if encoder == "shared":
        nlp.add_pipe("bilstm_encoder", config={"model": SMALL})
    model = {"tok2vec": tok2vec, "ngram_share": 0.0}
    nlp.add_pipe("bilstm_textcat", config={"model": model})
    fit(nlp, labelled(nlp, rows), drop=0.5)
    mean = np.mean([nlp(text).cats["a"] for text, _ in rows])
    assert mean == pytest.approx(0.5, abs=0.05)


def test_missing_labels_are_masked():
    rows = [("red car", {"red": 1, "car": 1}), ("old hat", {"red": 0, "car": 0})]
    rows += [("red car", {"red": 1})] * 6 + [("old hat", {"car": None})]
    assert fitted("bilstm_textcat_multilabel", rows)("red car").cats["car"] > 0.8


def test_a_single_label_is_a_binary_classifier():
    nlp = fitted(
        "bilstm_textcat_multilabel", [("buy", {"spam": 1}), ("hi", {"spam": 0})]
    )
    assert nlp("buy").cats == {"spam": pytest.approx(1, abs=0.2)}
    assert nlp("hi").cats == {"spam": pytest.approx(0, abs=0.2)}


@pytest.mark.parametrize("kind", ["bilstm_textcat", "bilstm_textcat_multilabel"])
def test_class_weights(kind):
    rows = [("same", {"a": 1, "b": 0})] * 4 + [("same", {"a": 0, "b": 1})]
    plain, sqrt, balanced, heavy = (
        fitted(kind, rows, 0.0, class_weights=weights)("same").cats["b"]
        for weights in (None, "sqrt", "balanced", {"b": 20})
    )
    assert plain + 0.05 < sqrt < 0.4 < balanced < 0.6 < 0.7 < heavy


def test_a_class_of_the_dev_data_alone_is_a_miss(trained):
    nlp = trained("bilstm_textcat")
    example = Example.from_dict(nlp.make_doc("Great."), {"cats": {"new": 1.0}})
    scores = nlp.evaluate([example])
    assert scores["cats_accuracy"] == scores["cats_micro_f"] == 0


def test_find_threshold(saved, tmp_path):
    bilstm("convert", EXAMPLES / "train.csv", tmp_path / "dev.spacy")
    name = "bilstm_textcat_multilabel"
    best, _, scores = find_threshold(
        saved(name),
        tmp_path / "dev.spacy",
        name,
        "threshold",
        "cats_macro_f",
        n_trials=3,
    )
    assert best == 0.5
    assert scores[0] < scores[0.5]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("x", {"a": 1})], "only one class"),
        ([("x", {"a": 1, "b": 0})], "only one class"),
        ([("x", {"a": 1, "b": 1})], "several true labels.*multilabel"),
    ],
)
def test_data_that_does_not_suit_exclusive_classes(rows, message):
    with pytest.raises(InputError, match=message):
        fitted("bilstm_textcat", rows)
