"""The encoder's forward pass on a CPU, built from the trained module's weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor, nn

from ..arrays import Floats, Hashes, Ints, starts_of
from ..features.spelling import WordFeatures
from ..nn.characters import KERNEL_SIZE, CharacterCNN, CharacterLSTM
from ..nn.encoder import Encoder
from ..nn.lstm import StackedLSTM
from ..nn.words import StaticVectors, WordRepresentation
from .cache import WordCache
from .kernels.layers import (
    Dense,
    Recurrence,
    convolve_and_pool,
    layer_norm,
    longest_first,
)


def _array(weights: Tensor) -> Floats:
    return weights.numpy(force=True)


def compile_linear(linear: nn.Linear) -> Dense:
    return Dense(_array(linear.weight), _array(linear.bias))


class CompiledLSTM:
    """A StackedLSTM whose first step, `project`, depends on each item alone."""

    def __init__(self, stack: StackedLSTM) -> None:
        self.width = stack.width
        self.residual = stack.skip is not None
        self.projections: list[Dense] = []
        self.recurrences: list[list[Recurrence]] = []
        for layer in stack.directions():
            weights = [_array(lstm.weight_ih_l0) for lstm in layer]
            biases = [_array(lstm.bias_ih_l0 + lstm.bias_hh_l0) for lstm in layer]
            if stack.skip is not None and not self.projections:
                weights.append(_array(stack.skip.weight))
                biases.append(_array(stack.skip.bias))
            self.projections.append(Dense(np.vstack(weights), np.hstack(biases)))
            self.recurrences.append(
                [
                    Recurrence(_array(lstm.weight_hh_l0), backwards=bool(i))
                    for i, lstm in enumerate(layer)
                ]
            )
        self.project = self.projections[0]

    def __call__(self, projected: Floats, rows: Ints, lengths: Ints) -> Floats:
        """Read sequences whose items are the given rows of `projected`."""
        spans = longest_first(lengths)
        if self.residual:
            states = projected[rows, -self.width :]
        else:
            states = np.zeros((len(rows), self.width), np.float32)
        for depth, layer in enumerate(self.recurrences):
            if depth:
                projected, rows = self.projections[depth](states), np.arange(len(rows))
                if not self.residual:
                    states.fill(0)
            for recurrence in layer:
                recurrence(projected, rows, spans, states)
        return states


class CompiledCharacterCNN:
    def __init__(self, cnn: CharacterCNN) -> None:
        table, weights = _array(cnn.table.weight), _array(cnn.filters.weight)
        # Tabulate what each character adds at each offset of the kernel.
        parts = np.split(weights, KERNEL_SIZE, axis=1)
        self.table = np.stack([np.einsum("cw,fw->cf", table, p) for p in parts])
        self.table[0] += _array(cnn.filters.bias)
        self.output = compile_linear(cnn.output)

    def __call__(self, characters: Any, lengths: Any) -> Floats:
        return self.output(convolve_and_pool(self.table, characters, lengths))


class CompiledCharacterLSTM:
    def __init__(self, encoder: CharacterLSTM) -> None:
        self.lstm = CompiledLSTM(encoder.lstm)
        self.table = self.lstm.project(_array(encoder.table.weight))
        self.output = compile_linear(encoder.output)

    def __call__(self, characters: Any, lengths: Any) -> Floats:
        rows = characters[np.arange(characters.shape[1]) < lengths[:, None]]
        forward, backward = np.hsplit(self.lstm(self.table, rows, lengths), 2)
        firsts = starts_of(lengths)
        return self.output(np.hstack([forward[firsts + lengths - 1], backward[firsts]]))


class CompiledVectors:
    def __init__(self, module: StaticVectors) -> None:
        self.changes = None
        if module.changes is not None:
            self.changes = _array(module.changes.weight).copy()
            self.changes[0] = 0
        self.hidden = module.hidden and compile_linear(module.hidden)
        self.output = compile_linear(module.output)

    def __call__(self, features: Any) -> Floats:
        x = features.vectors
        if self.changes is not None:
            x = x + self.changes[features.words]
        if self.hidden is not None:
            x = np.hstack([x, np.maximum(self.hidden(x), 0)])
        return self.output(x)


class CompiledWords:
    """A WordRepresentation."""

    def __init__(self, module: WordRepresentation) -> None:
        self.sources: list[Callable[[Any], Floats]] = []
        if module.words is not None:
            words = _array(module.words.weight)
            self.sources.append(lambda s: words.take(s.words, 0))
        if module.characters is not None:
            encoder: Any = module.characters
            is_cnn = isinstance(encoder, CharacterCNN)
            read = (
                CompiledCharacterCNN(encoder)
                if is_cnn
                else CompiledCharacterLSTM(encoder)
            )
            self.sources.append(lambda s: read(s.characters, s.n_characters))
        if module.lookups is not None:
            lookups = _array(module.lookups.weight)
            self.sources.append(lambda s: _add(*lookups.take(s.lookups.T, 0)))
        if module.vectors is not None:
            self.sources.append(CompiledVectors(module.vectors))
        self.concatenate = module.combine == "concat"
        self.gate = module.gate and compile_linear(module.gate)
        norm = module.norm
        self.norm: Any = norm and (_array(norm.weight), _array(norm.bias), norm.eps)

    def __call__(self, features: WordFeatures) -> Floats:
        parts = [source(features) for source in self.sources]
        if self.gate is not None:
            logits = np.stack(np.hsplit(self.gate(np.hstack(parts)), len(parts)))
            shares = np.exp(logits - logits.max(0))
            parts = list(parts * shares / _add(*shares.copy()))
        x = np.hstack(parts) if self.concatenate else _add(*parts)
        if self.norm is not None:
            layer_norm(x, *self.norm)
        return x


def _add(total: Floats, *others: Floats) -> Floats:
    for other in others:
        total += other
    return total


class CompiledEncoder:
    """An Encoder that keeps, up to a bound, what each word's spelling gives.

    A word's row is the same to the last bit whenever it is worked out, so the
    cache never changes a result.
    """

    def __init__(self, encoder: Encoder) -> None:
        self.words = CompiledWords(encoder.words)
        self.lstm = encoder.lstm and CompiledLSTM(encoder.lstm)
        width = len(self.lstm.project.bias) if self.lstm else encoder.width
        self._cache = WordCache(width)

    def __call__(
        self,
        orths: Hashes,
        lengths: Ints,
        describe: Callable[[list[int]], WordFeatures],
    ) -> Floats:
        def fill(new: list[int], out: Floats) -> None:
            if self.lstm:
                self.lstm.project(self.words(describe(new)), out=out)
            else:
                out[...] = self.words(describe(new))

        table, rows = self._cache.look_up(orths, fill)
        return self.lstm(table, rows, lengths) if self.lstm else table.take(rows, 0)
