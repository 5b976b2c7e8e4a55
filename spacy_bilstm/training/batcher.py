"""A batcher that carries out the plan of a `spacy train` run."""

import os
import random
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain

from spacy.training import Example
from spacy.util import minibatch, registry
from thinc.api import get_current_ops

from ..errors import InputError, check_range
from ..run import STEP, Step, TrainingData
from .plan import RunPlan, RunSize, plan_run, plan_stream

# Examples are sorted by length within pools, to save padding. A pool has this many,
# and more where the batches have grown.
POOL_SIZE = 2000
# The most empty steps to take on the way to an evaluation.
MAX_PADDING = 5000

# A number of words, with a gold example or the number of one of the teacher's texts.
Item = tuple[int, Example | int]


class SizedBatcher:
    """spaCy calls it once for each epoch. After the run's end it yields nothing."""

    plan: RunPlan

    def __init__(self, size: RunSize) -> None:
        self.size = size
        self._data = TrainingData([])
        self._n_epochs = self._n_steps = self._n_words = 0
        self._is_over = False

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        if self._is_over:
            return
        self._n_epochs += 1
        if self._n_epochs == 1:
            self._make_plan(examples)
        for items in self._group(self._list_epoch(examples)):
            yield from self._take_step(items)
            if self._is_over:
                break
        self._is_over |= self._n_epochs == self.size.max_epochs
        if self._is_over:
            # Only a step that is evaluated can become model-best.
            n_empty = -(self._n_steps - 1) % self.size.eval_frequency
            if n_empty <= MAX_PADDING and self._n_steps != self.size.max_steps + 1:
                yield from ([] for _ in range(n_empty))

    def _make_plan(self, examples: Iterable[Example]) -> None:
        if not isinstance(examples, Sized):
            self.plan = plan_stream(self.size)
            return
        self._data = TrainingData.of(list(examples))
        self._data.on_start()
        on_gpu = get_current_ops().device_type == "gpu"
        self.plan = plan_run(self.size, self._data, on_gpu=on_gpu)
        if self._data.taught and not on_gpu:
            _keep_few_kernels()

    def _list_epoch(self, examples: Iterable[Example]) -> Iterable[Item]:
        data, plan = self._data, self.plan
        if not (data.taught or plan.correction_copies):
            return ((len(example), example) for example in examples)
        gold = chain(
            data.gold * plan.gold_copies, data.corrections * plan.correction_copies
        )
        items: list[Item] = [(len(example), example) for example in gold]
        if data.taught:
            items += zip(data.taught.lengths, range(len(data.taught)), strict=True)
        random.shuffle(items)
        return items

    def _group(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        plan = self.plan
        pool_size = POOL_SIZE * max(plan.batch_words // self.size.words, 1)
        for pool in minibatch(items, pool_size):
            batches: list[list[Item]] = [[]]
            n_words = 0
            # The noise mixes neighbouring lengths, and so varies the batches.
            for item in sorted(pool, key=lambda item: item[0] * random.uniform(1, 1.2)):
                if (
                    n_words >= plan.batch_words
                    and len(batches[-1]) >= plan.batch_examples
                ):
                    batches.append([])
                    n_words = 0
                batches[-1].append(item)
                n_words += item[0]
            random.shuffle(batches)
            yield from batches

    def _take_step(self, items: list[Item]) -> Iterator[list[Example]]:
        plan, data = self.plan, self._data
        batch = [item for _, item in items if not isinstance(item, int)]
        if data.taught:
            batch += data.taught.read(
                [item for _, item in items if isinstance(item, int)]
            )
        n_words = sum(length for length, _ in items)
        progress = (self._n_words + n_words / 2) / plan.n_words
        self._n_words += n_words
        self._n_steps += 1
        self._is_over = self._n_words >= plan.n_words
        if self.size.max_steps:
            # spaCy counts from 0, and so takes one step more.
            progress = max(progress, (self._n_steps - 0.5) / (self.size.max_steps + 1))
            self._is_over |= self._n_steps > self.size.max_steps
        data.step = Step(
            min(progress, 1), plan.n_steps, plan.rate_scale, plan.dropout_scale
        )
        for example in batch:
            example.reference.user_data[STEP] = data.step
        try:
            yield batch
        finally:
            for example in batch:
                example.reference.user_data.pop(STEP, None)


def _keep_few_kernels() -> None:
    """torch keeps a CPU kernel for each of the last thousand shapes of batch.

    Scattered among large batches' freed tensors, those hold on to gigabytes. torch
    reads these variables when it makes its first such kernel.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "8")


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
    min_steps: int = 0,
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """docs/training.md describes the settings."""
    size = RunSize(**locals())
    for name in ("words", "min_examples", "steps", "eval_frequency"):
        check_range(name, getattr(size, name), 1)
    for name in ("min_epochs", "min_steps", "max_steps"):
        check_range(name, getattr(size, name), 0)
    if max_epochs <= 0 and not max_steps:
        raise InputError("With no limit on the epochs, set --training.max_steps.")
    return SizedBatcher(size)
