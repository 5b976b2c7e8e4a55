"""Schedules that follow a SizedBatcher's run."""

from collections.abc import Iterable
from dataclasses import dataclass

from spacy.util import registry

from ..errors import check_range
from ..run import RunSchedule


@registry.schedules("spacy_bilstm.WarmupDecay.v1")
def warmup_decay(*, peak: float, warmup: float) -> Iterable[float]:
    """Rise for the share `warmup` of the run, then fall to zero."""
    check_range("peak", peak, 0)
    check_range("warmup", warmup, 1e-6, 0.9)
    return WarmupDecay(peak, warmup)


@registry.schedules("spacy_bilstm.SizedDecay.v1")
def sized_decay(*, total: float, most: float) -> Iterable[float]:
    """A weight decay of `total` over the run's steps, up to `most`."""
    check_range("total", total, 0)
    check_range("most", most, 0)
    return SizedDecay(total, most)


@dataclass
class WarmupDecay(RunSchedule):
    peak: float
    warmup: float

    def __next__(self) -> float:
        if self.step is None:
            # Another batcher, or a loop of the user's own, has no known end.
            return self.peak / 4
        progress = self.step.progress
        rise, fall = progress / self.warmup, (1 - progress) / (1 - self.warmup)
        return self.peak * self.step.rate_scale * min(rise, fall)


@dataclass
class SizedDecay(RunSchedule):
    total: float
    limit: float

    def __next__(self) -> float:
        if self.step is None:
            return 0.0
        return min(self.total / self.step.n_steps, self.limit)
