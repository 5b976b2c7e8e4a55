import warnings

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.training.initialize import convert_vectors

from spacy_bilstm.training.reader import make_corpus
from tests.helpers import EXAMPLES, ROOT, spacy_train

CONFIGS = sorted((ROOT / "configs").glob("*.cfg"))
NAMES = [path.stem for path in CONFIGS]
SUFFIXES = {"tagger": "conllu", "treebank": "conllu", "textcat": "csv", "cbow": "csv"}
SCORED = ["SENT_START", "TAG", "ENT_TYPE", "LEMMA"]


def run(name, output, use_gpu=-1, small=True, taught=False, **settings):
    suffix = SUFFIXES.get(name.split("_")[0], "iob")
    settings = {f"training.{key}": value for key, value in settings.items()}
    settings |= {f"paths.{s}": EXAMPLES / f"{s}.{suffix}" for s in ("train", "dev")}
    if taught:
        settings["paths.taught"] = settings["paths.train"]
    if "vectors" in name:
        (output / "glove.txt").write_text("the 0.1 0.2 0.3\nkettle 0.5 -0.2 0.1\n")
        nlp = spacy.blank("en")
        convert_vectors(nlp, output / "glove.txt", truncate=0, prune=0)
        nlp.to_disk(output / "vectors")
        settings["paths.vectors"] = output / "vectors"
    return spacy_train(name, output, use_gpu, small=small, **settings)


@pytest.mark.parametrize("name", NAMES)
def test_every_config_trains_also_on_a_teachers_labels(name, tmp_path):
    nlp = run(name, tmp_path, taught=True, max_steps=4, eval_frequency=4)
    doc = nlp("The kettle boils.")
    assert doc.cats or doc[0].tag or doc[0].ent_iob


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_is_complete_enough_for_spacy_debug(config, capsys):
    debug_config(config)
    assert "Config is valid" in capsys.readouterr().out


def test_a_tiny_corpus_gives_a_well_trained_best_model(tmp_path):
    assert run("tagger", tmp_path, max_epochs=15).meta["performance"]["pos_acc"] > 0.8


def test_with_averages_the_saved_model_scores_what_the_log_said(tmp_path):
    settings = {"optimizer.use_averages": True, "max_steps": 30, "eval_frequency": 30}
    nlp = run("tagger", tmp_path, **settings)
    logged = nlp.meta["performance"]
    scores = nlp.evaluate(make_corpus(EXAMPLES / "dev.conllu", gold_preproc=True)(nlp))
    for key in ("tag_acc", "pos_acc", "morph_acc"):
        assert scores[key] == pytest.approx(logged[key])


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_a_model_trained_on_a_gpu_predicts_the_same_on_a_cpu(gpu, name, tmp_path):
    on_gpu = run(name, tmp_path, 0, small=False, taught=True, max_steps=200)
    assert on_gpu.pipeline[0][1].shim.device.type == "cuda"
    text = "Maria planted three trees in Lisbon. The kettle boils."
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "(?i).*dlpack")
        expected = on_gpu(text)
    spacy.require_cpu()
    doc = spacy.load(tmp_path / "model-best")(text)
    assert doc.to_array(SCORED).tolist() == expected.to_array(SCORED).tolist()
    assert doc.cats == pytest.approx(expected.cats, abs=0.01)
