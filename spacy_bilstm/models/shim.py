"""thinc's PyTorch shim, mended once for all our models."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

import torch
from thinc.api import (
    ArgsKwargs,
    Model,
    Optimizer,
    PyTorchShim,
    PyTorchWrapper_v3,
    Shim,
    get_torch_default_device,
)
from torch import Tensor, nn

from ..errors import InputError
from .stepping import averaged_weights, step_weights
from .storage import SavedTables, pack, unpack
from .watch import WeightWatch

TablesT = TypeVar("TablesT")


class Blueprint(Protocol[TablesT]):
    """An architecture's settings. With the tables from the data, they give a module."""

    def build(self, tables: TablesT) -> nn.Module: ...

    def read_tables(self, saved: SavedTables) -> TablesT:
        """Check saved tables against the settings, and migrate older formats."""

    def compile(self, module: Any, tables: TablesT) -> Any:
        """What predicts with the module's present weights, and owns any caches."""


class ModuleShim(PyTorchShim, Generic[TablesT]):
    """Holds a module whose sizes are known only once there is data.

    Unlike the stock shim, it never switches the module's mode, updates weights in
    place, takes sparse gradients, honours averages, and unpickles nothing.
    """

    def __init__(self, blueprint: Blueprint[TablesT]) -> None:
        super().__init__(None)
        self.blueprint: Any = blueprint
        self._tables: TablesT | None = None
        self._compiled: tuple[Any, WeightWatch] | None = None
        self._device = torch.device("cpu")
        _survive_forks()

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def device(self) -> torch.device:
        return self._device

    @property
    def module(self) -> Any:
        if self._model is None:
            raise InputError(
                "The component has not been trained. Load a trained pipeline, or "
                "call nlp.initialize(get_examples) and train it."
            )
        return self._model

    @property
    def tables(self) -> TablesT:
        self.module  # noqa: B018 - raises if there is none yet
        assert self._tables is not None
        return self._tables

    @property
    def compiled(self) -> Any:
        """Made on first use, and again whenever the weights have changed."""
        current = self._compiled
        if current is None or current[1].has_changed():
            compiled = self.blueprint.compile(self.module, self.tables)
            current = self._compiled = compiled, WeightWatch(self.module)
        return current[0]

    def build(self, tables: TablesT) -> None:
        """Start with random weights."""
        self._device = get_torch_default_device()
        self._model = self.blueprint.build(tables).to(self._device)
        self._tables, self._compiled = tables, None
        # New weights must not inherit an optimizer's state.
        self.id = Shim(None).id

    def predict(self, inputs: ArgsKwargs) -> Any:
        with torch.no_grad():
            return self.module(*inputs.args, **inputs.kwargs)

    def begin_update(self, inputs: ArgsKwargs) -> tuple[Any, Callable[..., Any]]:
        with torch.enable_grad():
            output = self.module(*inputs.args, **inputs.kwargs)

        def backprop(gradient: Tensor | None) -> ArgsKwargs:
            output.backward(gradient)
            return inputs

        return output, backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        if step_weights(optimizer, self.id, self._parameters()):
            self._compiled = None

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        self._compiled = None
        try:
            with averaged_weights(params, self.id, self._parameters()):
                yield
        finally:
            self._compiled = None

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.is_built:
            super().to_device(device_type, device_id)
            self._device = next(self.module.parameters()).device
        self._compiled = None

    def to_bytes(self) -> bytes:
        weights = {k: v.numpy(force=True) for k, v in self._parameters().items()}
        if not self.is_built:
            return pack(None, weights)
        tables: Any = self.tables
        return pack({f.name: getattr(tables, f.name) for f in fields(tables)}, weights)

    def from_bytes(self, bytes_data: bytes) -> "ModuleShim[TablesT]":
        saved, weights = unpack(bytes_data)
        if saved is None:
            return self
        self.build(self.blueprint.read_tables(saved))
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
        return {"blueprint": self.blueprint, "data": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ModuleShim.__init__(self, state["blueprint"])
        self.from_bytes(state["data"])

    def _parameters(self) -> dict[str, nn.Parameter]:
        return dict(self._model.named_parameters()) if self.is_built else {}


def wrap(blueprint: Blueprint[Any]) -> Model[tuple[Any, ...], Tensor]:
    """Wrap a module that takes a tuple of arguments, and then a dropout rate.

    Tensors go in and come out. If the first argument is one, backprop returns its
    gradient.
    """
    model = PyTorchWrapper_v3(
        None,  # type: ignore[arg-type]
        convert_inputs=_convert_inputs,
        convert_outputs=_convert_outputs,
    )
    model.shims[0] = ModuleShim(blueprint)
    model.attrs["dropout_rate"] = 0.0
    return model


def shim_of(model: Model[Any, Any]) -> ModuleShim[Any]:
    """The shim of one of our architectures, whose last layer is the wrapper."""
    return model.layers[-1].shims[0]  # type: ignore[return-value]


def _convert_inputs(
    model: Model[Any, Any], inputs: tuple[Any, ...], is_train: bool
) -> tuple[ArgsKwargs, Callable[[ArgsKwargs], Any]]:
    first, *rest = inputs
    if isinstance(first, Tensor) and first.is_floating_point():
        first = first.detach().requires_grad_(is_train)
    dropout = model.attrs["dropout_rate"] if is_train else 0.0
    if not 0 <= dropout < 1:
        raise InputError(f"Expected 'dropout' to be from 0 to below 1, got {dropout}.")
    arguments = ArgsKwargs((first, *rest, dropout), {})
    return arguments, lambda _: getattr(first, "grad", None)


def _convert_outputs(
    model: Model[Any, Any], inputs_and_output: tuple[Any, Tensor], is_train: bool
) -> tuple[Tensor, Callable[[Any], Any]]:
    return inputs_and_output[1].detach(), lambda gradient: gradient


@cache
def _survive_forks() -> None:
    """OpenMP's threads do not survive a fork, and a child that waits for them hangs."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
