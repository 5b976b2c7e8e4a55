import shutil

import pytest
import spacy
import srsly
from spacy.language import DEFAULT_CONFIG_PRETRAIN_PATH
from spacy.training import Example
from spacy.training.pretrain import pretrain
from spacy.util import load_config, load_model_from_config

from spacy_bilstm.errors import InputError
from spacy_bilstm.models import storage
from tests.helpers import ROOT, SUFFIXES, examples_for, untrained


@pytest.mark.parametrize("text", ["Hello.", ""])
def test_untrained(kind, text):
    with pytest.raises(InputError, match="not been trained"):
        untrained(kind)(text)


def test_no_labels(kind):
    nlp = untrained(kind)
    with pytest.raises(InputError, match="has no labels"):
        nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("a b"), {})])


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("bilstm_tagger", {"encoder": {"hidden_width": 0}}, "hidden_width"),
        ("bilstm_tagger", {"encoder": {"combine": "mean"}}, "one of 'sum'"),
        ("bilstm_tagger", {"encoder": {"words": False, "characters": None}}, "or both"),
        ("bilstm_tagger", {"head": {"beam_width": 0}}, "beam_width"),
        ("bilstm_textcat", {"head": {"pooling": "mean+min"}}, "pooling"),
        ("bilstm_textcat", {"class_weights": {"a": -1}}, "class_weights"),
        ("bilstm_textcat_multilabel", {"threshold": 2.0}, "0 to 1, got 2"),
    ],
)
def test_setting_out_of_range(kind, settings, message):
    with pytest.raises(InputError, match=message):
        untrained(kind, **settings)


def test_vectors_needed():
    nlp = untrained("bilstm_tagger", encoder={"require_vectors": True})
    with pytest.raises(InputError, match=r"--paths\.vectors"):
        nlp.initialize(lambda: examples_for(nlp, "conllu"))


def test_pretraining_is_refused(tmp_path):
    config = load_config(ROOT / "configs" / "shared_encoder.cfg")
    config = load_config(DEFAULT_CONFIG_PRETRAIN_PATH).merge(config)
    config["pretraining"]["component"] = "bilstm_encoder"
    config["paths"] |= {"raw_text": "none.jsonl", "init_tok2vec": "weights.bin"}
    with pytest.raises(ValueError, match="E874") as caught:
        pretrain(
            load_model_from_config(config, auto_fill=True).config.interpolate(),
            tmp_path,
        )
    assert "spacy pretrain" in str(caught.value.__context__)
    nlp = load_model_from_config(config, auto_fill=True)
    with pytest.raises(InputError, match="init_tok2vec"):
        nlp.initialize(lambda: examples_for(nlp, "iob"))


def test_a_nan_loss_stops_training_before_any_step(saved, kind):
    nlp = spacy.load(saved(kind))
    nlp.pipeline[-1][1].shim.module.output.bias.data[0] = float("nan")
    before = nlp.pipeline[0][1].model.to_bytes()
    with pytest.raises(FloatingPointError, match="not finite"):
        nlp.update(examples_for(nlp, SUFFIXES.get(kind, "iob")), drop=0.1)
    assert nlp.pipeline[0][1].model.to_bytes() == before


def flip_a_bit(data):
    return data[:-50] + bytes([data[-50] ^ 1]) + data[-49:]


@pytest.mark.parametrize("kind", ["bilstm_tagger", "bilstm_encoder"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"", "truncated"),
        (flip_a_bit, "damaged"),
        (lambda data: b"cos\nsystem\n(S'exit 1'\ntR.", "not a spacy-bilstm model"),
        (lambda data: srsly.msgpack_dumps([1]), "not a spacy-bilstm model"),
        (lambda data: data.replace(b"version\x02", b"version\x09"), "newer format 9"),
    ],
)
def test_bad_model_file(saved, tmp_path, kind, damage, message):
    file = shutil.copytree(saved(kind), tmp_path / "copy") / kind / "model"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        spacy.load(tmp_path / "copy")


def test_a_config_that_does_not_fit_the_weights(saved):
    config = {"components.bilstm_tagger.model.tok2vec.width": 5}
    with pytest.raises(InputError, match="do not fit"):
        spacy.load(saved("bilstm_tagger"), config=config)


def test_another_librarys_bytes():
    with pytest.raises(InputError, match="not a spacy-bilstm model"):
        storage.unpack(srsly.msgpack_dumps({"state": b""}))


def test_starting_a_trained_component_afresh_warns(saved, kind):
    nlp = spacy.load(saved(kind))
    with pytest.warns(UserWarning, match="afresh"):
        nlp.initialize(lambda: examples_for(nlp, SUFFIXES.get(kind, "iob")))


def test_rehearsing_is_refused(trained):
    nlp = trained("bilstm_tagger")
    with pytest.raises(NotImplementedError, match=r"--paths\.base"):
        nlp.rehearse(examples_for(nlp, "conllu"))


@pytest.mark.parametrize(
    ("name", "value"), [("ngram_share", 0.9), ("pooling", "max+mean")]
)
def test_an_edited_classifier_setting_is_refused(saved, name, value):
    config = {f"components.bilstm_textcat.model.{name}": value}
    with pytest.raises(InputError, match=f"trained with '{name}'"):
        spacy.load(saved("bilstm_textcat"), config=config)
