"""Small trained pipelines, and ways to compare their output."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import spacy
from spacy.cli import app
from spacy.cli.train import train as train_command
from spacy.util import fix_random_seed, load_config
from spacy.vectors import Vectors
from thinc.api import Adam
from typer.testing import CliRunner

import spacy_bilstm.cli  # noqa: F401 - adds the commands
from spacy_bilstm.training.reader import make_corpus

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SMALL = {"width": 24, "hidden_width": 20, "character_width": 32, "lookups": False}
SUFFIXES = {
    "bilstm_tagger": "conllu",
    "bilstm_ner": "iob",
    "bilstm_textcat": "csv",
    "bilstm_textcat_multilabel": "csv",
    "cbow_textcat": "csv",
}
KINDS = [*SUFFIXES, "bilstm_encoder"]
TEXTS = [
    "Maria planted three trees in New Delhi.",
    "",
    " \n ",
    "I love it,  but\nthe zyxwv broke 💥",
    "Omar Haddad repairs old clocks in Oslo. " * 60,
    "x",
]


def examples_for(nlp, suffix):
    return list(make_corpus(EXAMPLES / f"train.{suffix}", gold_preproc=True)(nlp))


def untrained(kind, *, encoder=None, head=None, **settings):
    nlp = spacy.blank("en")
    encoder = SMALL | (encoder or {})
    if kind != "bilstm_encoder":
        model = {"tok2vec": encoder, **(head or {})}
        nlp.add_pipe(kind, config={"model": model, **settings})
        return nlp
    nlp.add_pipe(kind, config={"model": encoder})
    for name in ("bilstm_tagger", "bilstm_ner"):
        nlp.add_pipe(name, config={"model": {"tok2vec": listener()}})
    return nlp


def spacy_train(name, output, use_gpu=-1, *, small=True, **settings):
    """Train one of the configs. A setting's name has __ for each dot."""
    path = ROOT / "configs" / f"{name}.cfg"
    config = load_config(path)
    overrides = {}
    for pipe, section in config["components"].items() if small else ():
        prefix, model = f"components.{pipe}.model", section.get("model")
        if pipe == "bilstm_encoder":
            overrides |= {f"{prefix}.{k}": v for k, v in SMALL.items()}
        elif model and "upstream" in model["tok2vec"]:
            overrides[f"{prefix}.tok2vec.width"] = 40
        elif model:
            overrides |= {f"{prefix}.tok2vec.{k}": v for k, v in SMALL.items()}
    for key, value in settings.items():
        overrides[key.replace("__", ".")] = (
            str(value) if isinstance(value, Path) else value
        )
    train_command(path, output, use_gpu=use_gpu, overrides=overrides)
    return spacy.load(output / "model-best")


def listener():
    return {"@architectures": "spacy.Tok2VecListener.v1", "width": 40, "upstream": "*"}


def fit(nlp, examples, steps=40, *, initialize=True, drop=0.1):
    fix_random_seed(0)
    if initialize:
        nlp.initialize(lambda: examples)
    optimizer = Adam(0.02)
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, drop=drop)
    return nlp


def train(kind, steps=40, **settings):
    nlp = untrained(kind, **settings)
    return fit(nlp, examples_for(nlp, SUFFIXES.get(kind, "iob")), steps)


def add_vectors(nlp, seed=0):
    words = ["the", "kettle", "boils", "lisbon", "zebra", "okapi", "a", "in"]
    data = np.random.default_rng(seed).normal(size=(len(words), 10)).astype("f")
    keys = [nlp.vocab.strings.add(word) for word in words]
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=data, keys=keys)
    return nlp


def annotations(doc):
    tokens = [[t.tag_, t.pos_, str(t.morph), t.ent_iob_, t.ent_type_] for t in doc]
    return {"tokens": tokens, "cats": doc.cats}


def assert_same(actual, expected):
    """Each is a list of Docs or of their `annotations`."""
    for pair in zip(actual, expected, strict=True):
        a, b = (x if isinstance(x, dict) else annotations(x) for x in pair)
        assert a["tokens"] == b["tokens"]
        assert a["cats"].keys() == b["cats"].keys()
        assert np.allclose([*a["cats"].values()], [*b["cats"].values()], 0, 1e-4)


def bilstm(*arguments, stdin=None, fails=False):
    """Run one of our commands, and return what it printed."""
    result = CliRunner().invoke(
        app, ["bilstm", *map(str, arguments)], input=stdin, catch_exceptions=False
    )
    assert (result.exit_code != 0) == fails, result.output
    return result.stderr if fails else result.stdout


def python(*arguments, **settings):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=200, **settings
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
