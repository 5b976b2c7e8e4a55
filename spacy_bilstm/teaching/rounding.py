"""Run a fitted encoder on the int16 products that our own models use."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn

from ..inference.kernels.layers import Dense

T = TypeVar("T")
R = TypeVar("R")


def round_layers(model: nn.Module) -> None:
    """The model can't learn afterwards. Its float32 weights stay, to be saved."""
    for layer in model.modules():
        if type(layer) is nn.Linear and "forward" not in vars(layer):
            weights = layer.weight.detach().numpy()
            bias = torch.zeros(len(weights)) if layer.bias is None else layer.bias
            layer.forward = partial(_multiply, Dense(weights, bias.detach().numpy()))  # type: ignore[method-assign]


def map_on_cores(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """A product runs on one core, so each core takes whole batches.

    Torch's own threads are turned off meanwhile, as they spin while they wait.
    """
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(n_threads) as pool:
            yield from pool.map(work, items)
    finally:
        torch.set_num_threads(n_threads)


def _multiply(dense: Dense, input: Tensor) -> Tensor:
    outputs = dense(input.reshape(-1, input.shape[-1]).numpy())
    return torch.from_numpy(outputs).reshape(*input.shape[:-1], -1)
