import numba
import numpy as np
import pytest

from spacy_bilstm.inference.kernels.layers import Dense, argmax_by_field
from spacy_bilstm.inference.kernels.tile import make_tile

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("height", "width", "adds_pairs"), [(6, 32, True), (4, 16, True), (4, 8, False)]
)
def test_the_tile_of_each_processor_is_exact(height, width, adds_pairs):
    tile = make_tile(height, width, adds_pairs)
    x = RANDOM.integers(-4095, 4095, (height, 10), np.int16)
    weights = RANDOM.integers(-32767, 32767, (2, 5, width, 2), np.int16)
    sums = np.zeros((height, 2 * width), np.int32)
    numba.njit(lambda x, weights, sums: tile(x, weights, 1, sums))(x, weights, sums)
    expected = x.astype(int) @ weights[1].transpose(0, 2, 1).reshape(10, width)
    assert (sums[:, width:] == expected).all()
    assert not sums[:, :width].any()


@pytest.mark.parametrize("shape", [(1, 1), (7, 33), (50, 192)])
def test_dense_is_close_and_ignores_the_batch(shape):
    weights, bias = RANDOM.normal(size=shape).astype("f"), np.ones(shape[0], "f")
    x = (RANDOM.normal(size=(7, shape[1])) * 10.0 ** np.arange(-3, 4)[:, None]).astype(
        "f"
    )
    x[0] = 0
    dense = Dense(weights, bias)
    errors = np.abs(dense(x) - x @ weights.T - bias).max(1)
    assert (errors <= 0.005 * np.abs(x).max(1) + 1e-6).all()
    for cut in range(1, len(x)):
        assert (dense(x) == np.vstack([dense(x[:cut]), dense(x[cut:])])).all()


def test_the_largest_possible_sum_does_not_overflow():
    dense = Dense(np.ones((1, 4000), "f"), np.zeros(1, "f"))
    assert dense(np.ones((1, 4000), "f"))[0, 0] == pytest.approx(4000, rel=0.01)


def test_argmax_by_field_with_scores_of_either_sign():
    scores = (RANDOM.normal(size=(99, 40)) + RANDOM.normal(0, 3, (99, 1))).astype("f")
    expected = [part.argmax(1) for part in np.split(scores, [3, 4], axis=1)]
    assert (expected == argmax_by_field(scores, np.array([0, 3, 4, 40])).T).all()
