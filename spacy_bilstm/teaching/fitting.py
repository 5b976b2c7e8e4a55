"""Fine-tune a teacher, for as long as the size of its training data calls for."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from spacy.tokens import Doc

from ..errors import import_extra
from .encoder import split_layers
from .fitted import FittedTeacher
from .hardware import check_memory
from .network import Network
from .pieces import Cutter, Pieces, Window, batch_by_length
from .progress import progress_bar
from .task import sentence_starts, words_of

# A corpus is read again and again, until this many pieces have been read.
PIECES_TO_READ = 250_000
MIN_EPOCHS, MAX_EPOCHS = 2, 20
# Batches are sized to give about this many steps.
STEPS = 600
MIN_BATCH, MAX_BATCH = 256, 2048
CLASS_RATE, WORD_RATE, HEAD_RATE = 5e-5, 1e-4, 1e-3
WARMUP_SHARE = 0.1
# How many sentences are read together, so that both short and long texts are familiar.
RUN_LENGTHS = [1, 1, 1, 2, 3, 5, 8]


def fit(teacher: FittedTeacher, docs: list[Doc], epochs: int | None, seed: int) -> None:
    network = teacher.network
    gold = [teacher.task.encode(doc) for doc in docs]
    batches = plan_batches(teacher, docs, epochs, random.Random(seed))
    # Fitting the lower layers too would take far more time and memory.
    lower, upper = split_layers(network.encoder)
    network.encoder.requires_grad_(False)
    upper.requires_grad_(True)
    network.encoder.get_input_embeddings().requires_grad_(False)
    if network.device.type == "cpu":
        check_memory(_memory_needed(network, batches))
    if "cats" in network.heads and not teacher.exclusive:
        _start_from_priors(network, np.stack([text["cats"] for text in gold]))
    # The same divisor for all batches, or long texts would outweigh short ones.
    n_targets = sum(len(w.positions) or 1 for batch in batches for w in batch)
    divisor = n_targets / len(batches)
    rate = WORD_RATE if teacher.task.word_fields else CLASS_RATE
    optimizer = torch.optim.AdamW(
        [
            {"params": network.encoder.parameters(), "lr": rate},
            {"params": network.heads.parameters(), "lr": HEAD_RATE},
        ],
        fused=True,
    )
    schedule = import_extra("transformers", "teach").get_linear_schedule_with_warmup(
        optimizer, int(WARMUP_SHARE * len(batches)), len(batches)
    )
    # Not transformers' Trainer, which can't be told which GPU to use.
    network.train()
    lower.eval()
    with progress_bar("Fitting", len(batches)) as bar:
        for batch in batches:
            (network.loss(batch, gold) / divisor).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            bar.update()


def plan_batches(
    teacher: FittedTeacher, docs: list[Doc], epochs: int | None, rng: random.Random
) -> list[list[Window]]:
    """The batches of all epochs, in order."""
    texts = teacher.split(docs)
    n_pieces = sum(len(text.ids) + 2 for text in texts)
    if epochs is None:
        epochs = math.ceil(PIECES_TO_READ / n_pieces)
        epochs = min(max(epochs, MIN_EPOCHS), MAX_EPOCHS)
    size = min(max(epochs * n_pieces // STEPS, MIN_BATCH), MAX_BATCH)
    # Classes belong to a whole text, so its sentences stay together.
    starts = [
        [0] if doc.cats else np.flatnonzero(sentence_starts(words_of(doc))).tolist()
        for doc in docs
    ]
    batches = []
    for _ in range(epochs):
        windows = list(_cut_runs(teacher.cutter, texts, starts, rng))
        batches += batch_by_length(windows, size, rng)
    return batches


def _cut_runs(
    cutter: Cutter, texts: list[Pieces], starts: list[list[int]], rng: random.Random
) -> Iterator[Window]:
    for number, (pieces, firsts) in enumerate(zip(texts, starts, strict=True)):
        sentence = 0
        while sentence < len(firsts):
            following = sentence + rng.choice(RUN_LENGTHS)
            end = firsts[following] if following < len(firsts) else None
            yield from cutter.windows(number, pieces, slice(firsts[sentence], end))
            sentence = following


def _start_from_priors(network: Network, values: np.ndarray) -> None:
    """Spare the first steps from learning that most labels are rare."""
    true, false = np.nansum(values, 0) + 1, np.nansum(1 - values, 0) + 1
    with torch.no_grad():
        bias = network.get_parameter("heads.cats.bias")
        bias.copy_(torch.as_tensor(np.log(true / false)))


def _memory_needed(network: Network, batches: Sequence[Sequence[Window]]) -> int:
    """A gradient and two moments for each weight, and the largest batch's states."""
    n_weights = sum(p.numel() for p in network.parameters() if p.requires_grad)
    n_pieces = max(len(b) * max(len(window.ids) for window in b) for b in batches)
    config = network.encoder.config
    n_states = n_pieces * config.hidden_size * config.num_hidden_layers
    return int(12 * n_weights + 100 * n_states)
