"""Classifiers with little data, with new data, and with a teacher's."""

import random

import numpy as np
import pytest
import srsly
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_bilstm.corpus.items import Settings
from spacy_bilstm.features.ngrams import character_keys
from spacy_bilstm.models.calibration import fit_temperature, log_softmax
from spacy_bilstm.models.ngrams import fitting
from spacy_bilstm.run import RunExample, TrainingData
from spacy_bilstm.training.taught import TaughtCorpus
from tests.helpers import assert_same, fit, spacy_train, untrained

CLASSIFIERS = ["bilstm_textcat", "cbow_textcat", "bilstm_textcat_multilabel"]
CUES = {"a": "refund", "b": "delivery", "c": "password"}
FILLER = [f"{x}{y}o" for x in "bdgklmnt" for y in "aeiu"]
ODD = "refund wombat numbat"


def make_rows(n, classes="ab", noise=0.0, seed=0):
    """With `noise`, that share of the texts get a cue at random."""
    chance, rows = random.Random(seed), []
    for label in classes * n:
        cue = CUES[chance.choice(classes) if chance.random() < noise else label]
        rows.append((" ".join([cue, *chance.sample(FILLER, 4)]), label))
    return rows


def as_examples(nlp, rows, classes="ab"):
    cats = [dict.fromkeys(classes, 0) | {label: 1} for _, label in rows]
    docs = [nlp.make_doc(text) for text, _ in rows]
    return [Example.from_dict(d, {"cats": c}) for d, c in zip(docs, cats, strict=True)]


def started(kind, rows, steps=0, classes="ab", **settings):
    nlp = untrained(kind, **settings)
    return fit(nlp, as_examples(nlp, rows, classes), steps)


def continued(kind, base, rows, classes="ab"):
    nlp = untrained(kind)
    examples = as_examples(nlp, rows, classes)
    nlp.get_pipe(kind).initialize(lambda: examples, nlp=nlp, base=str(base))
    return nlp


def accuracy(nlp, rows):
    cats = [doc.cats for doc in nlp.pipe(text for text, _ in rows)]
    best = np.array([max(scores, key=scores.get) for scores in cats])
    return np.mean(best == [label for _, label in rows])


def overconfidence(nlp, rows):
    docs = nlp.pipe(text for text, _ in rows)
    return np.mean([max(doc.cats.values()) for doc in docs]) - accuracy(nlp, rows)


@pytest.fixture
def save_rows(tmp_path):
    def save(name, rows):
        lines = ({"text": text, "label": label} for text, label in rows)
        srsly.write_jsonl(tmp_path / f"{name}.jsonl", lines)
        return tmp_path / f"{name}.jsonl"

    return save


@pytest.fixture
def mature(monkeypatch):
    """Any corpus counts as large."""
    monkeypatch.setattr(fitting, "MATURE_TEXTS", 1)


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("mature")


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_a_small_corpus_teaches_other_forms_of_its_words(classes):
    nlp = started("cbow_textcat", make_rows(5, classes), classes=classes)
    rows = [("refunded", "a"), ("Deliveries", "b"), ("pasword", "c")][: len(classes)]
    assert accuracy(nlp, rows) == 1
    texts = ["", " ", "refunds \n refunds", "x" * 5000, "💥 deliver"]
    assert_same(nlp.pipe(texts), map(nlp, texts))
    assert all(sum(nlp(text).cats.values()) == pytest.approx(1) for text in texts)


def test_a_large_corpus_reads_no_characters(mature):
    nlp = started("cbow_textcat", make_rows(5))
    assert nlp("refunded").cats == nlp("deliveries").cats


@pytest.mark.parametrize(
    "pair", [("4111222233334444", "5500666677778888"), ("ann@abc.org", "bob@xyz.net")]
)
def test_character_keys_give_no_number_or_address_away(pair):
    first, second = (character_keys([word])[0].tolist() for word in pair)
    assert first == second != []


def test_many_texts_settle_the_temperature_and_a_few_only_nudge_it():
    chance = np.random.default_rng(0)
    logits = chance.normal(0, 2, (3000, 3))
    gold = chance.multinomial(1, np.exp(log_softmax(logits)))
    assert fit_temperature(4 * logits, gold, 1) == pytest.approx(4, rel=0.1)
    assert 0.7 < fit_temperature(np.eye(3), np.eye(3), 1) < 1


@pytest.mark.parametrize("noise", [0.0, 0.6])
def test_probabilities_are_calibrated_with_no_dev_data(noise):
    nlp = started("cbow_textcat", make_rows(50, "abc", noise), classes="abc")
    assert abs(overconfidence(nlp, make_rows(200, "abc", noise, seed=1))) < 0.07


def test_a_run_is_calibrated_on_its_dev_data_alone(tmp_path, save_rows):
    rows = make_rows(10)
    dev, test = (make_rows(300, noise=0.6, seed=seed) for seed in (1, 2))
    nlp = spacy_train(
        "cbow",
        tmp_path,
        paths__train=save_rows("train", rows),
        paths__dev=save_rows("dev", dev + rows * 30),
        training__max_steps=10,
        training__eval_frequency=10,
    )
    assert abs(overconfidence(nlp, test)) < 0.05
    before = nlp.get_pipe("cbow_textcat").to_bytes(exclude=["vocab"])
    nlp.evaluate(as_examples(nlp, make_rows(20, seed=3)))
    assert nlp.get_pipe("cbow_textcat").to_bytes(exclude=["vocab"]) == before


@pytest.mark.parametrize("share", [0.0, 0.5])
@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("is_added_later", [False, True])
def test_a_class_with_no_texts_is_never_predicted_until_it_is_trained(
    kind, share, is_added_later, mature
):
    nlp = untrained(kind, head={"ngram_share": share})
    texts = ["", "wombat", "refund delivery", "password", "refund"]
    if is_added_later:
        before = [*fit(nlp, as_examples(nlp, make_rows(4)), 5).pipe(texts)]
        nlp.get_pipe(kind).add_label("c")
        for doc in before:
            assert nlp(doc.text).cats == pytest.approx(doc.cats | {"c": 0}, abs=1e-5)
    else:
        nlp.get_pipe(kind).add_label("c")
        fit(nlp, as_examples(nlp, make_rows(4)), 5)
    nlp.from_bytes(nlp.to_bytes())
    assert [doc.cats["c"] for doc in nlp.pipe(texts)] == [0] * len(texts)
    rows = make_rows(4, "abc")
    fit(nlp, as_examples(nlp, rows, "abc"), 30, initialize=False)
    assert accuracy(nlp, rows) == 1


def test_an_empty_class_changes_nothing_for_the_others(any_size):
    plain = started("cbow_textcat", make_rows(5))
    wider = started("cbow_textcat", make_rows(5), classes=["a", "aa", "b"])
    for text in ("refund", "delivery bao", ""):
        assert wider(text).cats == pytest.approx(plain(text).cats | {"aa": 0})


@pytest.mark.parametrize("kind", CLASSIFIERS[1:])
@pytest.mark.parametrize("has_old_data", [False, True])
def test_the_ngrams_learn_new_data_and_keep_the_old(
    kind, has_old_data, any_size, tmp_path
):
    old, unseen = make_rows(20), make_rows(20, seed=1)
    # With the old data, a run would train the network too.
    started(kind, old, 0 if has_old_data else 5).to_disk(tmp_path)
    for new in [(ODD, "b")], [(f"password {word}", "c") for word in FILLER[:8]]:
        nlp = continued(kind, tmp_path, old * has_old_data + new, "abc")
        assert accuracy(nlp, new) == 1
        assert accuracy(nlp, unseen) == 1


def test_a_correction_keeps_its_weight_in_later_runs(tmp_path, mature):
    kind, rows = "cbow_textcat", make_rows(10) + [(ODD, "a")] * 2
    started(kind, rows).to_disk(tmp_path)
    for _ in range(2):
        nlp = continued(kind, tmp_path, [*rows, (ODD, "b")])
        assert nlp(ODD).cats["b"] > 0.5
        nlp.to_disk(tmp_path)


def test_a_run_on_corrections_alone_forgets_nothing(
    tmp_path, save_rows, mature, capsys
):
    started("bilstm_textcat", make_rows(20), 20).to_disk(tmp_path / "base")
    fixes = [(ODD, "b"), ("delivery quokka dingo", "a")]
    nlp = spacy_train(
        "textcat",
        tmp_path,
        small=False,
        paths__train=save_rows("fixes", fixes),
        paths__base=tmp_path / "base",
    )
    assert "Only the n-gram model" in capsys.readouterr().out
    assert accuracy(nlp, fixes) == accuracy(nlp, make_rows(20, seed=1)) == 1


def test_a_small_model_learns_new_texts_in_a_loop_of_ones_own():
    nlp = started("cbow_textcat", make_rows(10), 5)
    new = [(ODD, "b"), ("password please", "c"), ("my password", "c")]
    fit(nlp, as_examples(nlp, make_rows(10) + new), 5, initialize=False)
    assert accuracy(nlp, new) == accuracy(nlp, make_rows(20, seed=1)) == 1


@pytest.mark.parametrize("kind", CLASSIFIERS[1:])
def test_a_teachers_probabilities_are_learned_and_gold_texts_count_for_more(
    kind, tmp_path, mature
):
    nlp = untrained(kind, head={"ngram_share": 1.0})
    if kind.endswith("multilabel"):
        nlp.get_pipe(kind).class_weights = None
    docs = []
    for text, a, n in [("maybe", 0.7, 150), ("hardly", 0.1, 150), (ODD, 1, 3)]:
        docs += [nlp.make_doc(text)] * n
        docs[-1].cats = {"a": a, "b": 1 - a}
    DocBin(docs=[*docs, nlp.make_doc("no label")]).to_disk(tmp_path / "taught.spacy")
    taught = TaughtCorpus(tmp_path / "taught.spacy", nlp, Settings())
    [gold] = as_examples(nlp, [(ODD, "b")])
    example = RunExample(gold.predicted, gold.reference)
    example.data = TrainingData([example], taught)
    nlp.initialize(lambda: [example])
    assert nlp("maybe").cats["a"] == pytest.approx(0.7, abs=0.02)
    assert nlp("hardly").cats["a"] == pytest.approx(0.1, abs=0.02)
    assert nlp(ODD).cats["b"] > 0.5
