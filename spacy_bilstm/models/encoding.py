"""Run an encoder on a batch of words: compiled on a CPU, and in torch on a GPU."""

import copy
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..features.spelling import N_COLUMNS, WordFeatures
from ..features.vocabulary import Vocabulary
from ..features.windows import Windows
from ..features.words import Words
from ..inference.cache import WordCache
from ..inference.encoder import CompiledEncoder
from ..inference.lexicon import Lexicon
from ..inference.threads import count_threads, map_in_threads
from ..nn.encoder import Encoder
from ..nn.ragged import upload
from .tensors import send

R = TypeVar("R")

# Words to encode at once: on a CPU, few enough for their states to stay in cache.
CPU_BLOCK_VALUES, GPU_BLOCK_WORDS = 2048 * 192, 65_536
# Handing less than this to a thread costs more than it saves.
MIN_THREAD_WORDS = 300
# The states of a larger batch are not kept for the next head.
MAX_KEPT_VALUES = 2**26


class FeatureReader:
    """Makes the torch module's arguments, and describes each distinct word once."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.lexicon = Lexicon(vocabulary)
        self._cache = WordCache(N_COLUMNS, np.int32)

    def module_inputs(
        self, words: Words, windows: Windows, device: torch.device
    ) -> tuple[dict[str, Tensor], Tensor]:
        positions, lengths, kept = windows.with_context()
        distinct, types = np.unique(words.orths[positions], return_inverse=True)

        def fill(new: list[int], out: Any) -> None:
            out[...] = self.lexicon.tabulate(words.spell_out(new))

        table, rows = self._cache.look_up(distinct, fill)
        found = WordFeatures.from_table(table.take(rows, 0), None)
        arrays = {
            "words": found.words,
            "lookups": found.lookups,
            "characters": found.characters,
            "types": types,
        }
        features = send(arrays if kept is None else {**arrays, "kept": kept}, device)
        features["n_characters"] = torch.from_numpy(found.n_characters.astype(np.int64))
        if self.lexicon.vocabulary.vectors is not None:
            strings = words.spell_out(distinct.tolist())
            vectors = self.lexicon.find_vectors(strings, words.vocab.vectors)
            features["vectors"] = upload(torch.from_numpy(vectors), device)
        return features, torch.from_numpy(lengths)


def reader_of(vocabulary: Vocabulary) -> FeatureReader:
    """It does not depend on the weights, so it lives as long as the vocabulary."""
    kept = vars(vocabulary)
    if "reader" not in kept:
        kept["reader"] = FeatureReader(vocabulary)
    reader: FeatureReader = kept["reader"]
    return reader


class BlockEncoder:
    """Encodes a block of words at a time, which bounds the memory."""

    def __init__(self, module: Encoder, vocabulary: Vocabulary) -> None:
        self._module = module
        self._reader = reader_of(vocabulary)
        self._device = next(module.parameters()).device
        self._compiled = CompiledEncoder(module) if uses_kernels(self._device) else None
        # A new object for new weights, by which a table of logits knows it is stale.
        self.word_index = copy.copy(self._reader.lexicon.word_index)
        self._last = threading.local()
        names = [name for name, _ in module.named_parameters()]
        self.is_word_table = names == ["words.words.weight"]

    def map_blocks(
        self, words: Words, work: Callable[[Windows, Any], R], *, is_shared: bool
    ) -> list[R]:
        """Call `work(block, states)` for each block, in threads where that pays.

        A shared encoder keeps a batch's states, so that it runs once for all heads.
        """
        self._reader.lexicon.check_vectors(words.vocab.vectors)
        spread: Any = map_in_threads if self._compiled else lambda f, x: [*map(f, x)]
        if not is_shared or len(words) * self._module.width > MAX_KEPT_VALUES:
            return spread(lambda b: work(b, self._encode(words, b)), self._cut(words))
        key = words.orths.tobytes(), words.lengths.tobytes()
        last = self._last
        if getattr(last, "key", None) == key:
            return spread(lambda pair: work(*pair), last.blocks)
        last.key = last.blocks = None

        def encode(block: Windows) -> tuple[tuple[Windows, Any], R]:
            states = self._encode(words, block)
            return (block, states), work(block, states)

        done = spread(encode, self._cut(words))
        last.key, last.blocks = key, [pair for pair, _ in done]
        return [result for _, result in done]

    def _cut(self, words: Words) -> list[Windows]:
        windows = Windows.cut(words.lengths)
        if self._compiled is None:
            return list(windows.blocks(GPU_BLOCK_WORDS))
        if self._compiled.lstm is None:
            windows = windows._replace(margins=None)
        if len(words) < 2 * MIN_THREAD_WORDS:
            return [windows] if len(words) else []
        # Blocks of even size, and as many for each thread.
        size = CPU_BLOCK_VALUES // self._module.width
        n_threads = min(count_threads(), len(words) // MIN_THREAD_WORDS)
        n_blocks = -(-len(words) // (size * n_threads)) * n_threads
        return list(windows.blocks(-(-len(words) // n_blocks)))

    def _encode(self, words: Words, block: Windows) -> Any:
        if self._compiled is None:
            with torch.no_grad():
                inputs = self._reader.module_inputs(words, block, self._device)
                return self._module(*inputs)

        def describe(orths: list[int]) -> WordFeatures:
            lexicon = self._reader.lexicon
            return lexicon.describe(words.spell_out(orths), words.vocab.vectors)

        positions, lengths, kept = block.with_context()
        states = self._compiled(words.orths[positions], lengths, describe)
        return states if kept is None else states.take(kept, axis=0)


def uses_kernels(device: torch.device) -> bool:
    return device.type == "cpu"
