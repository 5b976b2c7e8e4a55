import json
import random

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.train import train
from spacy.util import load_config

from spacy_bilstm.corpus.reader import make_corpus
from spacy_bilstm.training import make_batcher, sized_decay, warmup_decay
from tests.helpers import EXAMPLES, ROOT, SMALL

CONFIGS = sorted((ROOT / "configs").glob("*.cfg"))
SETTINGS = {"words": 50, "min_examples": 1, "steps": 300, "min_epochs": 2}


def run(name, output, use_gpu=-1, small=True, **overrides):
    suffix = (
        "csv"
        if "cat" in name or name == "cbow"
        else "conllu"
        if "tagger" in name
        else "iob"
    )
    overrides = {f"training.{key}": value for key, value in overrides.items()}
    overrides |= {
        f"paths.{s}": str(EXAMPLES / f"{s}.{suffix}") for s in ("train", "dev")
    }
    if "vectors" in name:
        overrides["paths.vectors"] = str(output / "vectors")
    path = ROOT / "configs" / f"{name}.cfg"
    [pipe, *others] = load_config(path)["nlp"]["pipeline"]
    if small and not others:
        overrides |= {
            f"components.{pipe}.model.tok2vec.{k}": v for k, v in SMALL.items()
        }
    train(path, output, use_gpu=use_gpu, overrides=overrides)
    return json.loads((output / "model-best" / "meta.json").read_text())["performance"]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_trains(config, tmp_path, write):
    if "vectors" in config.stem:
        from spacy.training.initialize import convert_vectors

        glove = write("glove.txt", "the 0.1 0.2 0.3\nkettle 0.5 -0.2 0.1\n")
        convert_vectors(nlp := spacy.blank("en"), glove, truncate=0, prune=0)
        nlp.to_disk(tmp_path / "vectors")
    run(config.stem, tmp_path, max_steps=4, eval_frequency=4)
    doc = spacy.load(tmp_path / "model-best")("The kettle boils.")
    assert doc.cats or doc[0].tag or doc[0].ent_iob


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_is_complete_enough_for_spacy_debug(config, capsys):
    debug_config(config)
    assert "Config is valid" in capsys.readouterr().out


def test_a_tiny_corpus_gives_a_well_trained_best_model(tmp_path):
    assert run("tagger", tmp_path, max_epochs=7)["pos_acc"] > 0.8


def test_with_averages_the_saved_model_scores_what_the_log_said(tmp_path):
    settings = {"optimizer.use_averages": True, "max_steps": 30, "eval_frequency": 30}
    logged = run("tagger", tmp_path, **settings)
    nlp = spacy.load(tmp_path / "model-best")
    scores = nlp.evaluate(make_corpus(EXAMPLES / "dev.conllu", gold_preproc=True)(nlp))
    for key in ("tag_acc", "pos_acc", "morph_acc"):
        assert scores[key] == pytest.approx(logged[key])


def test_a_sourced_model_trains_further(saved, tmp_path):
    config = load_config(ROOT / "configs" / "tagger.cfg")
    config["components"]["bilstm_tagger"] = {"source": str(saved("bilstm_tagger"))}
    config.to_disk(tmp_path / "more.cfg")
    overrides = {f"paths.{s}": str(EXAMPLES / "train.conllu") for s in ("train", "dev")}
    train(
        tmp_path / "more.cfg", tmp_path, overrides=overrides | {"training.max_steps": 3}
    )
    nlp, old = spacy.load(tmp_path / "model-last"), spacy.load(saved("bilstm_tagger"))
    assert nlp.meta["performance"]["pos_acc"] > 0.95
    assert nlp.pipeline[0][1].shim.to_bytes() != old.pipeline[0][1].shim.to_bytes()


@pytest.mark.parametrize(
    ("n_examples", "n_steps"), [(1, 101), (30, 201), (500, 301), (5000, 1001)]
)
def test_the_run_is_sized_to_the_corpus_and_ends_on_an_evaluation(n_examples, n_steps):
    batcher = make_batcher(**SETTINGS, max_epochs=10, max_steps=0, eval_frequency=100)
    schedule = iter(warmup_decay(peak=1.0, warmup=0.1))
    next(schedule)
    examples = [[i] * 5 for i in range(n_examples)]
    steps = [(batch, next(schedule)) for _ in range(10) for batch in batcher(examples)]
    batches, rates = zip(*steps, strict=True)
    assert len(steps) == n_steps
    assert {example[0] for batch in batches for example in batch} == {
        *range(n_examples)
    }
    assert max(rates) == pytest.approx(1, abs=0.02)
    assert rates[-1] == 0


@pytest.mark.parametrize(("n_examples", "decay"), [(1, 0.5), (5000, 0.1)])
def test_weight_decay_is_sized_to_the_run(n_examples, decay):
    batcher = make_batcher(**SETTINGS, max_epochs=10, max_steps=0, eval_frequency=100)
    next(batcher([[0] * 5] * n_examples))
    assert next(sized_decay(total=100, most=0.5)) == pytest.approx(decay, rel=0.01)


def test_a_streamed_corpus_runs_to_max_steps():
    batcher = make_batcher(**SETTINGS, max_epochs=-1, max_steps=7, eval_frequency=100)
    assert len(list(batcher(iter(lambda: [0] * random.randint(1, 9), None)))) == 8


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["tagger", "ner", "textcat", "cbow", "shared_encoder"])
def test_a_model_trained_on_a_gpu_predicts_the_same_on_a_cpu(gpu, name, tmp_path):
    run(name, tmp_path, use_gpu=0, small=False, max_steps=200, eval_frequency=200)
    text = "Maria planted three trees in Lisbon."
    on_gpu = spacy.load(tmp_path / "model-best")
    assert on_gpu.pipeline[-1][1].shim.device.type == "cuda"
    expected = on_gpu(text)
    spacy.require_cpu()
    doc = spacy.load(tmp_path / "model-best")(text)
    assert (
        doc.to_array(["TAG", "ENT_TYPE"]) == expected.to_array(["TAG", "ENT_TYPE"])
    ).all()
    assert doc.cats == pytest.approx(expected.cats, abs=0.01)
