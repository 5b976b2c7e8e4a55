import pickle

import numpy as np
import pytest
import torch
from thinc.api import Adam

from spacy_bilstm.training.optimizer import make_muon, orthogonalize
from tests.helpers import examples_for, untrained

SETTINGS = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "L2": 0.0, "grad_clip": 0.0}
SETTINGS |= {"L2_is_weight_decay": True, "use_averages": False}


def step(optimizer, name, gradient):
    return optimizer((1, name), np.ones_like(gradient), gradient.copy())[0] - 1


@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_orthogonalize_evens_out_the_singular_values(shape, size):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrix = left * torch.logspace(0, -1.5, 12) @ right
    inner = left.T @ orthogonalize(matrix * size) @ right.T
    assert inner.numpy() == pytest.approx(np.eye(12), abs=0.35)


def test_a_zero_gradient_moves_nothing():
    assert not orthogonalize(torch.zeros(3, 5)).any()


@pytest.mark.parametrize(
    ("name", "is_adam"),
    [
        ("lstm.layers.0.0.weight_hh_l0", False),
        ("words.vectors.output.weight", False),
        ("words.characters.table.weight", True),
        ("output.weight", True),
        ("W", True),
    ],
)
def test_only_the_encoders_layers_leave_adam(name, is_adam):
    gradient = np.random.default_rng(0).normal(size=(30, 20)).astype("f")
    change = step(make_muon(learn_rate=0.1, stride=0.5, **SETTINGS), name, gradient)
    assert np.allclose(change, step(Adam(0.1, **SETTINGS), name, gradient)) == is_adam
    assert (change * gradient).sum() < 0
    assert change.std() == pytest.approx(0.1 if is_adam else 0.05, rel=0.3)


def test_muon_trains_a_tagger_with_averages_and_survives_pickling():
    nlp = untrained("bilstm_tagger")
    examples = examples_for(nlp, "conllu")
    nlp.initialize(lambda: examples)
    settings = SETTINGS | {"use_averages": True}
    optimizer = pickle.loads(
        pickle.dumps(make_muon(learn_rate=0.02, stride=0.5, **settings))
    )
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    with nlp.use_params(optimizer.averages):
        assert nlp.evaluate(examples)["tag_acc"] > 0.95
