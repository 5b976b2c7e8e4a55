"""Operations on sequences that are laid end to end."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


def upload(x: Tensor, device: torch.device) -> Tensor:
    """Copy from the host. A plain `to` would wait for all that a GPU has queued."""
    return x.to(device, non_blocking=True)


def starts_of(lengths: Tensor) -> Tensor:
    return lengths.cumsum(0) - lengths


def places_of(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For each item, its sequence and its position in it."""
    sequences = torch.repeat_interleave(lengths)
    return sequences, torch.arange(len(sequences)) - starts_of(lengths)[sequences]


def unpad(padded: Tensor, lengths: Tensor) -> Tensor:
    """(sequences, positions, ...) to (items, ...)."""
    sequences, steps = upload(torch.stack(places_of(lengths)), padded.device)
    return padded[sequences, steps]


def pool(x: Tensor, lengths: Tensor, mode: str) -> Tensor:
    """(items, width) to (sequences, width), by "sum", "mean" or "max"."""
    items = torch.arange(len(x), device=x.device)
    starts = upload(starts_of(lengths), x.device)
    return nn.functional.embedding_bag(items, x, starts, mode=mode)


def final_states(x: Tensor, lengths: Tensor, n_directions: int) -> Tensor:
    """What each direction of an LSTM holds when it has read a whole sequence."""
    firsts = starts_of(lengths)
    ends = upload(torch.stack([firsts + lengths - 1, firsts]), x.device)
    parts = x.chunk(n_directions, dim=1)
    return torch.cat([part[end] for part, end in zip(parts, ends, strict=False)], 1)


def drop(x: Tensor, rate: float) -> Tensor:
    """Dropout. Cutting random 64-bit numbers into four is far quicker on a CPU."""
    if not rate:
        return x
    noise = torch.empty(-(-x.numel() // 4), dtype=torch.int64, device=x.device)
    draws = noise.random_(-(2**63), None).view(torch.int16)[: x.numel()].view(x.shape)
    keep = draws.to(x.dtype).ge_(rate * 2**16 - 2**15)
    return x * keep.div_(1 - rate)


class Padding:
    """Runs a one-way LSTM over sequences, in either direction.

    Packed sequences would miss oneDNN. Padding on the right is exact, because a
    one-way LSTM never looks ahead; the backward direction reverses each sequence.
    """

    def __init__(self, lengths: Tensor, device: torch.device) -> None:
        self.shape = (int(lengths.max()), len(lengths))
        sequences, steps = places_of(lengths)
        steps = torch.stack([steps, lengths[sequences] - 1 - steps])
        self.slots = upload(steps * len(lengths) + sequences, device)

    def run(
        self, lstm: Callable[[Tensor], Any], x: Tensor, backwards: bool = False
    ) -> Tensor:
        slots = self.slots[int(backwards)]
        padded = x.new_zeros(self.shape[0] * self.shape[1], x.shape[1])
        states: Tensor = lstm(padded.index_copy_(0, slots, x).view(*self.shape, -1))[0]
        return states.flatten(0, 1).index_select(0, slots)


def split_by_step(x: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
    """Each time step's items, longest sequence first, with no padding."""
    sequences, steps = places_of(lengths)
    ranks = lengths.argsort(descending=True, stable=True).argsort()
    order = (steps * len(lengths) + ranks[sequences]).argsort()
    return x.index_select(0, upload(order, x.device)).split(steps.bincount().tolist())
