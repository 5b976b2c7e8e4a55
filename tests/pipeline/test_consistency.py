"""The same answer in any batch, thread and process, in bounded memory."""

import json
import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_bilstm.models import encoding
from spacy_bilstm.models.shim import shim_of
from tests.helpers import KINDS, TEXTS, annotations, assert_same, python, train

TEXT = st.text() | st.sampled_from(TEXTS)


@pytest.mark.parametrize("kind", KINDS)
@given(texts=st.lists(TEXT, max_size=6), batch_size=st.integers(1, 6))
def test_any_text_gets_the_same_answer_in_any_batch(trained, kind, texts, batch_size):
    nlp = trained(kind)
    docs = list(nlp.pipe(texts, batch_size=batch_size))
    assert_same(docs, map(nlp, texts))
    for doc in docs:
        assert doc.cats or all(token.tag or token.ent_iob for token in doc)


def test_the_torch_modules_which_a_gpu_runs_agree(trained, saved, kind, monkeypatch):
    fast = list(trained(kind).pipe(TEXTS))
    monkeypatch.setattr(encoding, "uses_kernels", lambda _: False)
    for plain, doc in zip(spacy.load(saved(kind)).pipe(TEXTS), fast, strict=True):
        assert annotations(plain)["tokens"] == annotations(doc)["tokens"]
        assert plain.cats == pytest.approx(doc.cats, abs=1e-3)


def test_eight_threads(saved, trained, kind):
    texts = [f"Maria saw w{i} in Oslo. " * (i % 9) for i in range(120)]
    with ThreadPoolExecutor(8) as pool:
        docs = list(pool.map(spacy.load(saved(kind)), texts))
    assert_same(docs, trained(kind).pipe(texts))


NEW_PROCESS = """
import json, multiprocessing, pickle, sys, warnings
import spacy, torch
warnings.simplefilter("error", UserWarning)
job = json.load(sys.stdin)

def record(nlp, **settings):
    row = lambda t: [t.tag_, t.pos_, str(t.morph), t.ent_iob_, t.ent_type_]
    docs = nlp.pipe(job["texts"], batch_size=2, **settings)
    results.append([{"tokens": [*map(row, d)], "cats": d.cats} for d in docs])

results = []
torch.set_num_threads(2)
torch.randn(500, 500) @ torch.randn(500, 500)
combined = spacy.blank("en")
for path, pickled in job["models"]:
    nlp = spacy.load(path)
    record(nlp)
    record(nlp, n_process=2)
    record(pickle.load(open(pickled, "rb")))
    record(spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes()))
    sourced = spacy.blank("en")
    for name in nlp.pipe_names:
        sourced.add_pipe(name, source=nlp)
    record(sourced)
assert torch.get_num_threads() == 2
multiprocessing.set_start_method("spawn", force=True)
record(nlp, n_process=2)
print(json.dumps(results))
"""


def test_saving_pickling_sourcing_fork_and_spawn_in_a_new_process(
    trained, saved, write
):
    models, expected = [], []
    for kind in KINDS:
        expected += [list(trained(kind).pipe(TEXTS))] * 5
        pickled = write(f"{kind}.pickle", pickle.dumps(trained(kind)))
        models.append([str(saved(kind)), str(pickled)])
    output = python(
        "-c", NEW_PROCESS, input=json.dumps({"texts": TEXTS, "models": models})
    )
    for actual, docs in zip(json.loads(output), [*expected, expected[-1]], strict=True):
        assert_same(actual, docs)


def test_the_same_seed_gives_the_same_model(kind):
    first, second = (
        [
            shim.to_bytes()
            for _, pipe in train(kind, steps=3).pipeline
            for node in pipe.model.walk()
            for shim in node.shims
        ]
        for _ in range(2)
    )
    assert first == second


def test_labels_outlive_a_memory_zone_and_nothing_warns(saved, trained, kind):
    expected = [annotations(doc) for doc in trained(kind).pipe(TEXTS)]
    with warnings.catch_warnings(action="error", category=UserWarning):
        nlp = spacy.load(saved(kind))
        for _ in range(2):
            with nlp.memory_zone():
                assert_same(nlp.pipe(TEXTS), expected)


@pytest.mark.parametrize("kind", ["bilstm_tagger", "bilstm_ner", "bilstm_textcat"])
def test_a_huge_text_is_not_held_as_states_all_at_once(trained, kind):
    nlp = trained(kind)
    docs = [
        nlp.make_doc(t) for t in ["Maria is in Oslo " * 25_000, "a" * 10_000, *TEXTS]
    ]
    nlp("Warm up.")
    tracemalloc.start()
    list(nlp.pipe(docs))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert docs[0].cats or docs[0][-1].tag or docs[0][-1].ent_iob
    # The gates alone, for the whole text at once, would take 64 MB.
    assert peak < 40e6


def test_docs_of_any_vocabulary_get_the_same_answer(trained, kind):
    nlp = trained(kind)
    words = [[token.text for token in nlp.make_doc(text)] for text in TEXTS]
    expected = list(nlp.pipe(Doc(nlp.vocab, w) for w in words))
    assert_same([nlp(Doc(Vocab(), w)) for w in words], expected)
    assert_same(nlp.pipe(Doc(Vocab(), w) for w in words), expected)


def test_more_cores_change_no_bit(trained, kind, monkeypatch):
    texts = [f"Maria saw w{i} in Oslo. " * (i % 70) for i in range(90)]
    expected = [annotations(doc) for doc in trained(kind).pipe(texts)]
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert [annotations(doc) for doc in trained(kind).pipe(texts)] == expected


@pytest.mark.parametrize("change", ["in place", "through data", "rebound"])
def test_predictions_follow_weights_that_are_changed_by_hand(saved, kind, change):
    nlp = spacy.load(saved(kind))
    before = annotations(nlp(TEXTS[0]))
    encoder = nlp.pipeline[-1][1].encoder
    for weights in shim_of(encoder).module.parameters():
        if change == "rebound":
            weights.data = -weights.data
        else:
            (weights.detach() if change == "in place" else weights.data).neg_()
    assert annotations(nlp(TEXTS[0])) != before
