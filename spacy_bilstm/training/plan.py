"""Size a run to its data and its device."""

import math
from dataclasses import dataclass

from ..run import GOLD_SHARE, MAX_GOLD_COPIES, TrainingData

# A small corpus gets smaller batches, so that an epoch still has this many.
MIN_BATCHES = 25
# To reach `min_steps`, a batch shrinks at most to this share of its words.
MIN_BATCH_SHARE = 0.25
# On a GPU a step costs about the same at any size, so batches grow up to so many
# times, as long as the run keeps enough steps, and up to so many words.
GPU_GROWTH, GPU_MIN_STEPS, GPU_MAX_WORDS = 8, 600, 12_800
# A teacher's labels are read so many times.
TAUGHT_PASSES = 2.5
# The configs' dropout suits up to so many words. It falls by this power of any more.
DROPOUT_WORDS, DROPOUT_POWER = 200_000, 0.27
# Going on from trained weights takes these shares of the words, the rate and the
# dropout. Each correction is read about so many times, within a share of the gold
# words: where most of those are wrong, the base had another task, and none stands out.
CONTINUED_WORDS, CONTINUED_RATE, CONTINUED_DROPOUT = 0.5, 0.5, 0.6
CORRECTION_READS, CORRECTION_SHARE = 40, 0.15


@dataclass(frozen=True, kw_only=True)
class RunSize:
    """The batcher's settings, which docs/training.md describes."""

    words: int
    min_examples: int
    steps: int
    min_steps: int
    min_epochs: int
    max_epochs: int
    max_steps: int
    eval_frequency: int


@dataclass(frozen=True, kw_only=True)
class RunPlan:
    """How one run goes.

    n_words: how many it reads in all
    batch_words, batch_examples: the least that a batch has
    gold_copies, correction_copies: how often an epoch has each of those examples
    rate_scale, dropout_scale: factors on the config's learning rate and dropout
    """

    n_words: float
    n_steps: int
    batch_words: int
    batch_examples: int
    gold_copies: int = 1
    correction_copies: int = 0
    rate_scale: float = 1.0
    dropout_scale: float = 1.0


def plan_stream(size: RunSize) -> RunPlan:
    """For a corpus of unknown size."""
    return RunPlan(
        n_words=math.inf,
        n_steps=size.max_steps,
        batch_words=size.words,
        batch_examples=size.min_examples,
    )


def plan_run(size: RunSize, data: TrainingData, *, on_gpu: bool) -> RunPlan:
    n_gold = max(sum(map(len, data.gold)), 1)
    n_taught = data.taught.n_words if data.taught else 0
    gold_copies = min(max(round(GOLD_SHARE * n_taught / n_gold), 1), MAX_GOLD_COPIES)
    epoch = gold_copies * n_gold + n_taught
    n_examples = gold_copies * len(data.gold) + (len(data.taught) if data.taught else 0)

    usual = size.steps * size.words * (CONTINUED_WORDS if data.is_continued else 1)
    max_epochs = size.max_epochs if size.max_epochs > 0 else math.inf
    min_epochs = TAUGHT_PASSES if n_taught else size.min_epochs
    n_epochs = min(max(usual / epoch, min_epochs), max_epochs)
    if size.max_epochs <= 0:
        n_epochs = math.inf

    correction_copies = 0
    if n_corrected := sum(map(len, data.corrections)):
        limit = CORRECTION_SHARE * gold_copies * n_gold / n_corrected
        correction_copies = int(min(CORRECTION_READS / n_epochs, limit))
    n_words = n_epochs * (epoch + correction_copies * n_corrected)

    growth = 1.0
    if n_taught and math.isfinite(n_words):
        growth = max(math.sqrt(n_words / (size.steps * size.words)), 1)
    elif size.min_steps:
        growth = min(max(n_words / size.min_steps / size.words, MIN_BATCH_SHARE), 1)
    batch = max(size.words, size.min_examples * epoch / n_examples) * growth
    gpu_growth = 1.0
    if on_gpu:
        n_steps = min(n_words / batch, size.max_steps or math.inf)
        gpu_growth = max(
            min(n_steps / GPU_MIN_STEPS, GPU_GROWTH, GPU_MAX_WORDS / batch), 1
        )
    growth *= gpu_growth

    batch_words = max(min(round(size.words * growth), epoch // MIN_BATCHES), 1)
    batch_examples = min(round(size.min_examples * growth), n_examples // MIN_BATCHES)
    batch = max(batch_words, max(batch_examples, 1) * epoch / n_examples)
    dropout_scale = min((DROPOUT_WORDS / epoch) ** DROPOUT_POWER, 1) if n_taught else 1
    return RunPlan(
        n_words=n_words,
        n_steps=math.ceil(min(n_words / batch, size.max_steps or math.inf)),
        batch_words=batch_words,
        batch_examples=batch_examples,
        gold_copies=gold_copies,
        correction_copies=correction_copies,
        rate_scale=math.sqrt(gpu_growth) * (CONTINUED_RATE if data.is_continued else 1),
        dropout_scale=dropout_scale * (CONTINUED_DROPOUT if data.is_continued else 1),
    )
