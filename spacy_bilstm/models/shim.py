"""thinc's PyTorch shim, mended once for all our models."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
from thinc.api import (
    ArgsKwargs,
    Model,
    Optimizer,
    PyTorchShim,
    PyTorchWrapper_v3,
    Shim,
    get_array_module,
    get_torch_default_device,
    torch2xp,
    xp2torch,
)
from thinc.util import is_xp_array
from torch import Tensor, nn

from ..arrays import Ints
from ..errors import InputError
from ..nn.ragged import upload
from .storage import Tables, pack, unpack

T = TypeVar("T")

# Adam's momentum carries a dense row on for many steps after each gradient. A row
# that only moves when it is used needs a longer stride to learn as quickly.
SPARSE_STRIDE = 4.0


class ModuleShim(PyTorchShim):
    """Holds a module whose sizes come from `tables`, the data's own vocabulary.

    Unlike the stock shim, it never switches the module's mode, updates weights in
    place, takes sparse gradients, honours averages, and unpickles nothing.
    """

    def __init__(self, build: Callable[[Tables], nn.Module]) -> None:
        super().__init__(None)
        self._build = build
        self.tables: Tables = {}
        self._from_tables: dict[Any, Any] = {}
        self._from_weights: dict[Any, Any] = {}
        self._awaits_gradient = False
        self._deferred: Optimizer | None = None
        _survive_forks()

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def module(self) -> Any:
        if self._model is None:
            raise InputError(
                "The component has not been trained. Load a trained pipeline, or "
                "call nlp.initialize(get_examples) and train it."
            )
        return self._model

    @property
    def device(self) -> torch.device:
        return self.from_weights(_device_of)

    @property
    def has_fast_path(self) -> bool:
        return self.device.type == "cpu"

    def build(self, tables: Tables) -> None:
        self._model = self._build(tables).to(get_torch_default_device())
        self.tables = tables
        self._from_tables, self._from_weights = {}, {}
        # New weights must not inherit an optimizer's state.
        self.id = Shim(None).id

    def from_tables(self, make: Callable[[Tables], T]) -> T:
        """`make(tables)`, kept for as long as the tables."""
        kept = self._from_tables
        if make not in kept:
            kept[make] = make(self.tables)
        return kept[make]

    def from_weights(self, make: Callable[[Any], T]) -> T:
        """`make(module)`, kept until the weights change."""
        kept = self._from_weights
        if make not in kept:
            kept[make] = make(self.module)
        return kept[make]

    def predict(self, inputs: ArgsKwargs) -> Any:
        with torch.no_grad():
            return self.module(*inputs.args, **inputs.kwargs)

    def begin_update(self, inputs: ArgsKwargs) -> tuple[Any, Callable[..., Any]]:
        with torch.enable_grad():
            output = self.module(*inputs.args, **inputs.kwargs)
        self._awaits_gradient, self._deferred = True, None

        def backprop(gradients: ArgsKwargs) -> ArgsKwargs:
            self._awaits_gradient = False
            torch.autograd.backward(*gradients.args, **gradients.kwargs)
            if self._deferred is not None:
                self.finish_update(self._deferred)
            return inputs

        return output, backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        # `nlp.update` steps a shared encoder before its listeners have run. That
        # would change weights which the backward pass still needs.
        self._deferred = optimizer if self._awaits_gradient else None
        if self._awaits_gradient:
            return
        gradients = {
            name: (weights, weights.grad)
            for name, weights in self._parameters().items()
            if weights.grad is not None
        }
        if not gradients:
            return
        self.module.zero_grad()
        sums = [
            (g._values() if g.is_sparse else g).sum() for _, g in gradients.values()
        ]
        if not torch.stack(sums).isfinite().all():
            raise FloatingPointError(
                "A gradient is not finite, so training stops with the weights as "
                "they were. Lower the learning rate, and check any vectors for NaN."
            )
        self._from_weights = {}
        for name, (weights, gradient) in gradients.items():
            step = _step_rows if gradient.is_sparse else _step
            step(optimizer, (self.id, name), weights.detach(), gradient)

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        backups = []
        for name, weights in self._parameters().items():
            if (self.id, name) in params:
                backups.append((weights, weights.detach().clone()))
                weights.detach().copy_(xp2torch(params[self.id, name]))
        self._from_weights = {}
        try:
            yield
        finally:
            for weights, backup in backups:
                weights.detach().copy_(backup)
            self._from_weights = {}

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.is_built:
            super().to_device(device_type, device_id)
        self._from_weights = {}

    def to_bytes(self) -> bytes:
        weights = {k: v.numpy(force=True) for k, v in self._parameters().items()}
        return pack(self.tables if self.is_built else None, weights)

    def from_bytes(self, bytes_data: bytes) -> "ModuleShim":
        tables, weights = unpack(bytes_data)
        if tables is None:
            return self
        self.build(tables)
        try:
            self.module.load_state_dict(
                {name: torch.from_numpy(array) for name, array in weights.items()}
            )
        except RuntimeError as error:
            self._model = None
            raise InputError(
                f"its weights do not fit the settings in the config. {error}"
            ) from None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {"build": self._build, "data": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ModuleShim.__init__(self, state["build"])
        self.from_bytes(state["data"])

    def _parameters(self) -> dict[str, nn.Parameter]:
        return dict(self._model.named_parameters()) if self.is_built else {}


def wrap(build: Callable[[Tables], nn.Module]) -> Model[tuple[Any, ...], Any]:
    """Wrap a module that takes a tuple of arguments, and then a dropout rate.

    If the first argument is an array, backprop returns its gradient.
    """
    model = PyTorchWrapper_v3(None, convert_inputs=_convert_inputs)  # type: ignore[arg-type]
    model.shims[0] = ModuleShim(build)
    model.attrs["dropout_rate"] = 0.0
    return model


def shim_of(model: Model[Any, Any]) -> ModuleShim:
    """The shim of one of our architectures, whose last layer is the wrapper."""
    return model.layers[-1].shims[0]  # type: ignore[return-value]


def send(arrays: dict[str, Ints], device: torch.device) -> dict[str, Tensor]:
    """Move integer arrays to a device in one transfer."""
    flat = torch.from_numpy(np.concatenate([a.ravel() for a in arrays.values()]))
    parts = upload(flat, device).split([array.size for array in arrays.values()])
    return {
        name: part.view(array.shape)
        for (name, array), part in zip(arrays.items(), parts, strict=True)
    }


def _device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def _convert_inputs(
    model: Model[Any, Any], inputs: tuple[Any, ...], is_train: bool
) -> tuple[ArgsKwargs, Callable[[ArgsKwargs], Any]]:
    first, *rest = inputs
    has_gradient = is_xp_array(first)
    if has_gradient:
        first = xp2torch(first, device=model.shims[0].device)  # type: ignore[attr-defined]
        first.requires_grad_(is_train)
    dropout = model.attrs["dropout_rate"] if is_train else 0.0
    if not 0 <= dropout < 1:
        raise InputError(f"Expected 'dropout' to be from 0 to below 1, got {dropout}.")

    def get_gradient(_: ArgsKwargs) -> Any:
        return torch2xp(first.grad) if has_gradient else None

    return ArgsKwargs((first, *rest, dropout), {}), get_gradient


def _step(
    optimizer: Optimizer, key: Any, weights: Tensor, gradient: Tensor, **settings: float
) -> None:
    array: Any = torch2xp(weights)
    gradient_array: Any = torch2xp(gradient.contiguous())
    updated, _ = optimizer(key, array, gradient_array, **settings)
    if not get_array_module(array).may_share_memory(updated, array):
        array[...] = updated


def _step_rows(optimizer: Optimizer, key: Any, table: Tensor, gradient: Tensor) -> None:
    """Step only the rows that have a gradient, by lending their state to thinc."""
    gradient = gradient.coalesce()
    rows = gradient.indices()[0]
    part_key: Any = (*key, "rows")
    stores = (optimizer.mom1, optimizer.mom2)
    moments = []
    for store in stores:
        if key not in store:
            store[key] = torch2xp(torch.zeros_like(table))  # type: ignore[assignment]
        moments.append(xp2torch(store[key]))
        store[part_key] = torch2xp(moments[-1].index_select(0, rows).view(-1))  # type: ignore[assignment]
    part = table.index_select(0, rows)
    _step(optimizer, part_key, part, gradient.values(), lr_scale=SPARSE_STRIDE)
    table.index_copy_(0, rows, part)
    for store, moment in zip(stores, moments, strict=True):
        moment.index_copy_(0, rows, xp2torch(store.pop(part_key)).view_as(part))
    if optimizer.averages is not None:
        # A rarely used row has no meaningful average, so tables stay as they are.
        del optimizer.averages[part_key]


@cache
def _survive_forks() -> None:
    """OpenMP's threads do not survive a fork, and a child that waits for them hangs."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
