from dataclasses import dataclass

import numpy as np
import pytest
import torch
from thinc.api import SGD, Adam

from spacy_bilstm.models import stepping
from spacy_bilstm.models.shim import wrap
from spacy_bilstm.models.storage import pack, round_to_bytes, unpack


class Lookup(torch.nn.Module):
    def __init__(self, tables):
        super().__init__()
        self.table = torch.nn.Embedding(3, 2, sparse=tables.sparse)
        torch.nn.init.ones_(self.table.weight)

    def forward(self, rows, dropout):
        return self.table(rows)


@dataclass
class Tables:
    sparse: bool


class Blueprint:
    build = Lookup

    def read_tables(self, saved):
        return Tables(**saved)


def make(sparse=False):
    model = wrap(Blueprint())
    model.shims[0].build(Tables(sparse))
    return model, model.shims[0].module.table.weight


def step(model, optimizer, rows=(0, 1, 2, 1), gradient=0.1):
    output, backprop = model.begin_update((torch.tensor(rows),))
    backprop(gradient * output)
    model.finish_update(optimizer)


@pytest.mark.parametrize("make_optimizer", [Adam, SGD])
def test_sparse_steps_equal_dense_ones_and_are_in_place(make_optimizer, monkeypatch):
    monkeypatch.setattr(stepping, "SPARSE_RATE_SCALE", 1.0)
    results = []
    for sparse in (False, True):
        (model, weights), optimizer = make(sparse), make_optimizer(0.1)
        address = weights.data_ptr()
        for _ in range(4):
            step(model, optimizer)
        assert weights.data_ptr() == address
        assert (weights < 1).all()
        results.append(weights)
    torch.testing.assert_close(*results)


def test_averages_are_used_and_then_undone():
    (model, weights), optimizer = make(), Adam(0.1, use_averages=True)
    for _ in range(5):
        step(model, optimizer)
    last, [average] = weights.clone(), optimizer.averages.values()
    with model.use_params(optimizer.averages):
        assert (weights.detach().numpy().ravel() == average.ravel()).all()
        assert not weights.equal(last)
    assert weights.equal(last)


def test_a_copy_has_its_own_weights_and_optimizer_state():
    model, weights = make()
    copy = model.copy()
    step(copy, Adam(0.1))
    assert copy.shims[0].id != model.shims[0].id
    assert (weights == 1).all()


@pytest.mark.parametrize("sparse", [False, True])
def test_a_nan_gradient_stops_before_the_step(sparse):
    model, weights = make(sparse)
    with pytest.raises(FloatingPointError, match="not finite"):
        step(model, Adam(0.1), gradient=np.nan)
    assert (weights == 1).all()


def test_half_precision_is_used_only_where_it_loses_nothing():
    fine = np.append(np.zeros(999), 0.1).astype("f")
    coarse = fine.astype(np.float16).astype("f")
    assert len(pack({}, {"w": coarse})) < 0.6 * len(pack({}, {"w": fine}))
    for array in (fine, coarse):
        assert (unpack(pack({}, {"w": array}))[1]["w"] == array).all()


def test_a_rounded_table_is_saved_in_a_byte_a_value():
    table = np.random.default_rng(0).normal(size=(200, 64)).astype("f")
    table[7] = 0
    rounded = round_to_bytes(table)
    np.testing.assert_allclose(rounded, table, atol=0.02)
    assert len(pack({}, {"w": rounded})) < 1.1 * table.size
    assert (unpack(pack({}, {"w": rounded}))[1]["w"] == rounded).all()
