import os
import shutil
import subprocess
import sys

import pytest

from spacy_bilstm.analysis.judgements import Case, overall_score, tasks_of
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
            ["Parts of speech", "trigram tagger", "unknown words", "Hover"],
        ),
        ("bilstm_encoder", ["Tags", "Entities", "unigram tagger", "PER"]),
        ("bilstm_textcat_multilabel", ["majority class", "linear SVM", "micro F"]),
        ("cbow_textcat", ["accuracy", "There is no map"]),
    ],
)
def test_each_kind_of_model(saved, tmp_path, kind, parts):
    dev, training = (
        EXAMPLES / f"{s}.{SUFFIXES.get(kind, 'iob')}" for s in ("dev", "train")
    )
    body = report(saved(kind), dev, training, tmp_path / "a.html").split("</head>")[-1]
    assert [part for part in parts if part not in body] == []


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
    examples, component = examples_for(nlp, SUFFIXES[kind]), nlp.get_pipe(kind)
    cases = [
        Case(eg.y, nlp(eg.x.copy()), component.unknown_words(eg.y), {})
        for eg in examples
    ]
    judgements = [j for case in cases for j in tasks_of(component)[0].judge(case)]
    assert overall_score(judgements) == pytest.approx(nlp.evaluate(examples)[key])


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
