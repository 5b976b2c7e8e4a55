"""Which layers are fitted, and how fitted layers run, in each family of encoders."""

import shutil

import numpy as np
import pytest
import spacy
import torch
from transformers import AutoConfig, AutoModel

from spacy_bilstm.teaching import fitted, fitting
from spacy_bilstm.teaching.fitted import FittedTeacher
from spacy_bilstm.teaching.task import Task

CPU = torch.device("cpu")
TEXTS = {"the kettle broke": "a", "three trees": "b", "old clocks in the sun": "a"}
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 34,
    "pad_token_id": 0,
}
FAMILIES = {
    "roberta": {},
    "distilbert": {"hidden_dim": 32},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "modernbert": dict.fromkeys(
        ["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2
    ),
    "albert": {"embedding_size": 8},
}


@pytest.fixture
def docs():
    docs = list(spacy.blank("en").pipe(TEXTS))
    for doc in docs:
        doc.cats = {label: float(label == TEXTS[doc.text]) for label in "ab"}
    return docs


@pytest.fixture(params=FAMILIES)
def teacher(request, encoder, docs, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    size = AutoConfig.from_pretrained(encoder).vocab_size
    settings = SMALL | FAMILIES[request.param]
    config = AutoConfig.for_model(request.param, vocab_size=size, **settings)
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return FittedTeacher(str(folder), Task.of(docs, multilabel=False), "en", CPU)


def logits(teacher, docs):
    windows = [
        window
        for number, pieces in enumerate(teacher.split(docs))
        for window in teacher.cutter.windows(number, pieces, slice(None))
    ]
    rows = {
        window.text: row
        for batch, outputs in teacher.predict(windows)
        for window, row in zip(batch, outputs["cats"], strict=True)
    }
    return np.stack([rows[number] for number in range(len(docs))])


def test_only_the_upper_layers_are_fitted(teacher, docs):
    encoder = teacher.network.encoder
    before = {name: p.detach().clone() for name, p in encoder.named_parameters()}
    fitting.fit(teacher, docs, epochs=3, seed=0)
    changed = [n for n, p in encoder.named_parameters() if not p.equal(before[n])]
    assert not any("word_embeddings" in name for name in changed)
    if encoder.config.model_type == "albert":
        assert any("albert_layers" in name for name in changed)
    else:
        assert changed
        assert all(".1." in name for name in changed)


def test_int16_gives_what_float32_does(teacher, docs, monkeypatch, tmp_path):
    monkeypatch.setattr(fitted, "INT16_BATCH", 8)
    monkeypatch.setattr("spacy_bilstm.teaching.network.has_bfloat16", lambda _: False)
    monkeypatch.setattr(fitted, "gains_from_int16", lambda _: False)
    exact = logits(teacher, docs)

    monkeypatch.setattr(fitted, "gains_from_int16", lambda _: True)
    n_threads = torch.get_num_threads()
    rounded = logits(teacher, docs)
    assert torch.get_num_threads() == n_threads
    assert not np.array_equal(rounded, exact)
    np.testing.assert_allclose(rounded, exact, atol=1e-3)

    teacher.save(tmp_path / "kept")
    monkeypatch.setattr(fitted, "gains_from_int16", lambda _: False)
    kept = FittedTeacher.load(tmp_path / "kept", CPU)
    np.testing.assert_allclose(logits(kept, docs), exact, atol=1e-6)
