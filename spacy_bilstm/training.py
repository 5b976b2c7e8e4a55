"""A batcher that sizes a `spacy train` run to its corpus, and schedules to match."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from spacy.training import Example
from spacy.util import minibatch, registry

from .errors import InputError, check_range

# spaCy tells a schedule nothing about the run, so the batcher leaves word here.
_progress: ContextVar[float] = ContextVar("spacy_bilstm_progress", default=0.0)
_run_steps: ContextVar[int] = ContextVar("spacy_bilstm_run_steps", default=0)

# A small corpus gets smaller batches, so that an epoch still has this many.
MIN_BATCHES = 25
# Examples are sorted by length within pools of this size, to save padding.
POOL_SIZE = 2000


@dataclass
class SizedBatcher:
    words: int
    min_examples: int
    steps: int
    min_epochs: int
    max_epochs: int
    max_steps: int
    eval_frequency: int

    def __post_init__(self) -> None:
        self._epoch = self._step = self._n_steps = 0

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        """Yield an epoch's batches, or none when the run is over."""
        self._epoch += 1
        if self._n_steps and self._step >= self._n_steps:
            return
        if not self._n_steps:
            self._plan(examples)
            _run_steps.set(self._n_steps)
        while True:
            for batch in self._batches(examples):
                self._step += 1
                _progress.set(self._step / self._n_steps)
                yield batch
                if self._step == self._n_steps:
                    return
            # spaCy allows no further epoch, so the last one runs on to the end.
            if self._epoch != self.max_epochs:
                return
            examples = random.sample(list(examples), k=len(examples))  # type: ignore[arg-type]

    def _plan(self, examples: Any) -> None:
        if not isinstance(examples, Sized) or self.max_epochs <= 0:
            self._n_steps = self.max_steps + 1
            return
        examples = list(examples)  # type: ignore[call-overload]
        n_words, full_batch = sum(map(len, examples)), self.words
        self.words = min(self.words, n_words // MIN_BATCHES)
        self.min_examples = min(self.min_examples, len(examples) // MIN_BATCHES)
        per_epoch = sum(1 for _ in self._batches(examples))
        epochs = max(self.steps * full_batch / max(n_words, 1), self.min_epochs)
        wanted = math.ceil(min(epochs, self.max_epochs) * per_epoch)
        # Only evaluated steps can become model-best, so the run ends on one.
        last = max(round(wanted / self.eval_frequency), 1) * self.eval_frequency
        if last - wanted > max(wanted, 1000):
            last = wanted
        self._n_steps = min(last, self.max_steps or math.inf) + 1  # type: ignore[assignment]

    def _batches(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        for pool in minibatch(examples, POOL_SIZE):
            batches: list[list[Example]] = [[]]
            n_words = 0
            # The noise mixes neighbouring lengths, and so varies the batches.
            for example in sorted(
                pool, key=lambda eg: len(eg) * random.uniform(1, 1.2)
            ):
                if (
                    n_words >= max(self.words, 1)
                    and len(batches[-1]) >= self.min_examples
                ):
                    batches.append([])
                    n_words = 0
                batches[-1].append(example)
                n_words += len(example)
            random.shuffle(batches)
            yield from batches


@registry.batchers("spacy_bilstm.SizedBatcher.v1")
def make_batcher(
    *,
    words: int,
    min_examples: int,
    steps: int,
    min_epochs: int,
    max_epochs: int,
    max_steps: int,
    eval_frequency: int,
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """docs/training.md describes the settings."""
    check_range("words", words, 1)
    check_range("min_examples", min_examples, 1)
    check_range("steps", steps, 1)
    check_range("min_epochs", min_epochs, 0)
    check_range("max_steps", max_steps, 0)
    check_range("eval_frequency", eval_frequency, 1)
    if max_epochs <= 0 and not max_steps:
        raise InputError("With no limit on the epochs, set --training.max_steps.")
    return SizedBatcher(
        words, min_examples, steps, min_epochs, max_epochs, max_steps, eval_frequency
    )


@registry.schedules("spacy_bilstm.WarmupDecay.v1")
def warmup_decay(*, peak: float, warmup: float) -> Iterable[float]:
    """Rise for the share `warmup` of a SizedBatcher's run, then fall to zero."""
    check_range("peak", peak, 0)
    check_range("warmup", warmup, 1e-6, 0.9)
    return _WarmupDecay(peak, warmup)


@dataclass
class _WarmupDecay:
    """Not a generator, because a pipeline is pickled with its optimizer."""

    peak: float
    warmup: float
    started: bool = False

    def __iter__(self) -> "_WarmupDecay":
        return self

    def __next__(self) -> float:
        if not self.started:
            self.started = True
            _progress.set(0.0)
        progress = _progress.get()
        if not progress:
            # The first step, or a loop of the user's own, which has no known end.
            return self.peak / 4
        rise, fall = progress / self.warmup, (1 - progress) / (1 - self.warmup)
        return self.peak * min(rise, fall)


@registry.schedules("spacy_bilstm.SizedDecay.v1")
def sized_decay(*, total: float, most: float) -> Iterable[float]:
    """A weight decay of `total` over a SizedBatcher's steps, up to `most`."""
    check_range("total", total, 0)
    check_range("most", most, 0)
    return _SizedDecay(total, most)


@dataclass
class _SizedDecay:
    total: float
    most: float

    def __iter__(self) -> "_SizedDecay":
        return self

    def __next__(self) -> float:
        if not _progress.get():
            return 0.0
        return min(self.total / _run_steps.get(), self.most)
