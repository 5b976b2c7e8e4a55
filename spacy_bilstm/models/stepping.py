"""Step a torch module's weights, in place, with one of thinc's optimizers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from thinc.api import Optimizer, get_array_module, torch2xp
from torch import Tensor, nn

from .tensors import as_tensor

# Adam's momentum carries a dense row on for many steps after each gradient. A row
# that only moves when it is used needs a higher rate to learn as quickly.
SPARSE_RATE_SCALE = 4.0

Parameters = dict[str, nn.Parameter]


@torch.no_grad()
def step_weights(optimizer: Optimizer, owner: int, parameters: Parameters) -> bool:
    """Apply the gradients and clear them. Say whether there were any.

    The optimizer keeps its state under `(owner, name)`, or under `(owner, names)`
    for weights that it steps as one.
    """
    dense: dict[str, Tensor] = {}
    sparse: dict[str, Tensor] = {}
    for name, weights in parameters.items():
        if (gradient := weights.grad) is not None:
            (sparse if gradient.is_sparse else dense)[name] = gradient
            weights.grad = None
    if not (dense or sparse):
        return False
    # Clipping, and optimizers such as Muon, need each tensor by itself.
    is_elementwise = type(optimizer) is Optimizer and not optimizer.grad_clip
    joined = None
    if is_elementwise and dense:
        joined = _join(list(dense.values()))
    sparse = {name: gradient.coalesce() for name, gradient in sparse.items()}
    _check_finite(
        [*(dense.values() if joined is None else [joined])]
        + [gradient.values() for gradient in sparse.values()]
    )
    if joined is None:
        for name, gradient in dense.items():
            _step(optimizer, (owner, name), parameters[name], gradient)
    else:
        targets: list[Tensor] = [parameters[name] for name in dense]
        flat = _join(targets)
        _step(optimizer, (owner, tuple(dense)), flat, joined)
        _scatter(flat, targets)
    for name, gradient in sparse.items():
        _step_rows(optimizer, (owner, name), parameters[name], gradient)
    return True


@contextmanager
def averaged_weights(
    averages: dict[Any, Any], owner: int, parameters: Parameters
) -> Iterator[None]:
    """Use the optimizer's averages in place of the weights, for a while."""
    backups = []
    for (key_owner, names, *_), average in averages.items():
        if key_owner == owner:
            group = [names] if isinstance(names, str) else names
            targets = [parameters[name].detach() for name in group]
            backups.append((_join(targets), targets))
            _scatter(as_tensor(average).flatten(), targets)
    try:
        yield
    finally:
        for backup, targets in reversed(backups):
            _scatter(backup, targets)


def _join(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.reshape(-1) for tensor in tensors])


def _scatter(flat: Tensor, targets: list[Tensor]) -> None:
    parts = flat.split([target.numel() for target in targets])
    torch._foreach_copy_(targets, list(map(Tensor.view_as, parts, targets)))


def _check_finite(gradients: list[Tensor]) -> None:
    if not torch.stack([gradient.sum() for gradient in gradients]).isfinite().all():
        raise FloatingPointError(
            "A gradient is not finite, so training stops with the weights as "
            "they were. Lower the learning rate, and check any vectors for NaN."
        )


def _step(
    optimizer: Optimizer, key: Any, weights: Tensor, gradient: Tensor, **settings: float
) -> None:
    array: Any = torch2xp(weights.detach())
    gradient_array: Any = torch2xp(gradient.contiguous())
    updated, _ = optimizer(key, array, gradient_array, **settings)
    if not get_array_module(array).may_share_memory(updated, array):
        array[...] = updated


def _step_rows(optimizer: Optimizer, key: Any, table: Tensor, gradient: Tensor) -> None:
    """Step only the rows that have a gradient, by lending their state to thinc."""
    rows = gradient.indices()[0]
    part_key: Any = (*key, "rows")
    stores = (optimizer.mom1, optimizer.mom2)
    moments = []
    for store in stores:
        if key not in store:
            store[key] = torch2xp(torch.zeros_like(table))  # type: ignore[assignment]
        moments.append(as_tensor(store[key]))
        store[part_key] = torch2xp(moments[-1].index_select(0, rows).view(-1))  # type: ignore[assignment]
    part = table.index_select(0, rows)
    # A rarely used row has no meaningful average, so tables stay as they are.
    averages, optimizer.averages = optimizer.averages, None
    try:
        _step(optimizer, part_key, part, gradient.values(), lr_scale=SPARSE_RATE_SCALE)
    finally:
        optimizer.averages = averages
    table.index_copy_(0, rows, part)
    for store, moment in zip(stores, moments, strict=True):
        moment.index_copy_(0, rows, as_tensor(store.pop(part_key)).view_as(part))
