import json
import os
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_bilstm.analysis.sample import Sample
from spacy_bilstm.analysis.sections import evaluate
from tests.helpers import EXAMPLES, SUFFIXES, bilstm, examples_for, train

HOSTILE = "</script><img/src=x/onerror=console.error(1)>"


def report(model, data, training, path):
    bilstm("report", model, data, "--train", training, "--output", path)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        (
            "bilstm_tagger",
            ["Parts of speech", "trigram tagger", "unknown words", "Thresholds"],
        ),
        ("bilstm_encoder", ["Tags", "Entities", "unigram tagger", "PER"]),
        ("bilstm_textcat_multilabel", ["majority class", "linear SVM", "micro F"]),
        ("cbow_textcat", ["accuracy", "worst first", "% of texts kept"]),
    ],
)
def test_each_kind_of_model(saved, tmp_path, kind, parts):
    dev, training = (
        EXAMPLES / f"{s}.{SUFFIXES.get(kind, 'iob')}" for s in ("dev", "train")
    )
    body = report(saved(kind), dev, training, tmp_path / "a.html").split("</head>")[-1]
    assert [part for part in parts if part not in body] == []
    assert ("Word map" in body) == (kind in ("bilstm_tagger", "bilstm_encoder"))


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("bilstm_tagger", "tag_acc"),
        ("bilstm_ner", "ents_f"),
        ("bilstm_textcat", "cats_accuracy"),
        ("bilstm_textcat_multilabel", "cats_micro_f"),
    ],
)
def test_scores_are_those_of_spacy_evaluate(kind, key):
    nlp = train(kind, 5, head={"ngram_share": 0.0} if "cat" in kind else {})
    examples = examples_for(nlp, SUFFIXES[kind])
    section = evaluate(nlp, Sample([eg.reference for eg in examples]), None)[0]
    assert section.judgements.score == pytest.approx(nlp.evaluate(examples)[key])


def test_the_main_scores_are_printed(saved, tmp_path):
    data = EXAMPLES / "train.csv"
    printed = bilstm("report", saved("bilstm_textcat"), data, "-o", tmp_path / "a.html")
    assert "Classes  accuracy 100.00 on 40" in printed


@pytest.mark.parametrize(
    ("kind", "name", "label"),
    [("bilstm_textcat", "train.csv", ",positive"), ("bilstm_ner", "train.iob", "-PER")],
)
def test_labels_take_the_models_spelling(saved, write, tmp_path, kind, name, label):
    text = (EXAMPLES / name).read_text()
    assert label in text
    scores = [
        bilstm("report", saved(kind), write(name, x), "-o", tmp_path / "a.html")
        for x in (text, text.replace(label, label.swapcase()))
    ]
    assert scores[0].splitlines()[-2] == scores[1].splitlines()[-2]
    assert "read as the label" in scores[1]


@Language.factory("scripted_classes", assigns=["doc.cats"])
class ScriptedClasses:
    """Takes a text's first word for its class, and the second for the probability."""

    labels = ("a", "b", "c", "unused")

    def __init__(self, nlp, name):
        self.cfg = {"threshold": None}

    def __call__(self, doc):
        doc.cats = dict.fromkeys(self.labels, 0.0) | {doc[0].text: float(doc[1].text)}
        return doc


def test_labels_pairs_and_thresholds():
    nlp = spacy.blank("en")
    nlp.add_pipe("scripted_classes")
    docs = []
    for line in [
        "a a 0.95",
        "a a 0.85",
        "b a 0.55",
        "b a 0.45",
        "b b 0.75",
        "c b 0.35",
    ]:
        docs.append(nlp.make_doc(line[2:]))
        docs[-1].cats = {line[0]: 1.0}
    [section] = evaluate(nlp, Sample(docs), None)
    labels, pairs = section.details
    assert labels.rows == [
        ["c", 1, None, 0, 0],
        ["b", 3, 1 / 2, 1 / 3, pytest.approx(0.4)],
        ["a", 2, 1 / 2, 1, pytest.approx(2 / 3)],
        ["unused", 0, None, None, None],
    ]
    assert section.averages.rows == [["macro F", pytest.approx((0.4 + 2 / 3) / 3)]]
    assert pairs.rows == [["b", "a", 2, 2 / 3], ["c", "b", 1, 1 / 3]]
    thresholds = {row[0]: row[1:] for row in section.summary[-1].rows}
    assert thresholds["0.5"] == [4 / 6, 3 / 4]
    assert thresholds["0.7"] == [3 / 6, 1]
    assert thresholds["0.99"] == [0, None]
    assert [mistake.confidence for mistake in section.mistakes] == [0.55, 0.45, 0.35]


def test_the_thresholds_of_several_labels_agree_with_the_score(trained):
    nlp = trained("bilstm_textcat_multilabel")
    docs = [example.reference for example in examples_for(nlp, "csv")]
    docs[0].cats = dict.fromkeys(docs[0].cats, 1.0)
    [section] = evaluate(nlp, Sample(docs), None)
    f_scores = {row[0]: row[-1] for row in section.summary[-1].rows}
    assert f_scores["0.5"] == pytest.approx(section.judgements.score)
    assert f_scores["0.5"] < 1


def test_sentence_starts_are_scored_on_whole_documents():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    # The splitter finds "Go", misses "We", and wrongly starts a sentence at "Li".
    words = ["Hi", ".", "Go", "We", "met", "Dr", ".", "Li", ".", "Bye"]
    starts = [word in ("Hi", "Go", "We", "Bye") for word in words]
    gold = Doc(nlp.vocab, words=words, sent_starts=starts)
    unmarked = nlp.make_doc("Not judged. At all.")
    [section] = evaluate(nlp, Sample([gold, unmarked]), None)
    whole = nlp.evaluate([Example(Doc(nlp.vocab, words=words), gold)])["sents_f"]
    assert section.scores.rows == [
        ["all", 3, pytest.approx(2 / 3)],
        ["whole sentences", 4, pytest.approx(whole)],
    ]
    assert [mistake.context[1] for mistake in section.mistakes] == ["We", "Li"]


def test_lemmas_are_scored():
    nlp = spacy.load("spacy_bilstm")
    words = ["The", "dogs", "barked", "."]
    gold = Sample([Doc(nlp.vocab, words=words, lemmas=["the", "dog", "woof", ""])])
    [section] = evaluate(nlp, gold, gold)
    assert (section.title, section.scores.rows[0]) == ("Lemmas", ["all", 3, 2 / 3])
    assert section.details[0].rows == [["woof", "bark", 1, 1]]
    assert section.summary[0].rows[0][1] == 1


def test_the_tagging_baselines_use_their_context(trained):
    nlp = trained("bilstm_tagger")
    sentences = ["to/TO run/VB", "a/DT run/NN", "a/DT run/NN"]
    pairs = [zip(*(w.split("/") for w in s.split()), strict=True) for s in sentences]
    data = Sample([Doc(nlp.vocab, words=[*w], tags=[*tags]) for w, tags in pairs])
    [section] = evaluate(nlp, data, data)
    assert [score for _, score in section.summary[0].rows] == [5 / 6, 1, 1]


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    assert ".[report]" in bilstm("report", "model", "data", fails=True)


def test_the_page_draws_in_a_browser_and_data_stays_text(saved, write, tmp_path):
    data = write(
        "a.iob", (EXAMPLES / "dev.iob").read_text() + f"{HOSTILE}\t{HOSTILE}\tO\n"
    )
    page = report(
        saved("bilstm_tagger"), data, EXAMPLES / "train.iob", tmp_path / "a.html"
    )
    assert HOSTILE not in page
    assert "only in the evaluated data: <code>&lt;/script&gt;" in page
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    command = [
        browser,
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
    ]
    command += ["--disable-background-networking", "--disable-component-update"]
    command += ["--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [
        "--virtual-time-budget=5000",
        "--dump-dom",
        (tmp_path / "a.html").as_uri(),
    ]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=True
    )
    body = result.stdout.split("</head>")[-1]
    assert body.count("js-plotly-plot") == 3
    assert body.count('class="point"') > 40
    assert "<img" not in body
    assert ":CONSOLE" not in result.stderr


def test_entities_by_offsets_in_texts_with_whitespace(saved, write, tmp_path):
    text = "The train from  Oslo arrived late.\n"
    rows = [{"text": text, "label": [[16, 20, label]]} for label in ("LOC", "PER")]
    data = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    arguments = [data, "--train", data, "-o", tmp_path / "a.html"]
    assert "micro F   50.00 on 2" in bilstm("report", saved("bilstm_ner"), *arguments)
