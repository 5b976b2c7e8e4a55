"""Cut texts into windows of word pieces, and windows into batches."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..arrays import Ints

# A window's share of pieces that are only context, on each side.
MARGIN = 1 / 8


@dataclass(frozen=True)
class Pieces:
    """A text's word pieces, and the first piece of each word."""

    ids: Ints
    firsts: Ints


@dataclass(frozen=True)
class Window:
    """What the encoder reads at once.

    text: the number of the text that it is cut from
    words: those of the text's words that it labels
    positions: where in `ids` each of those words starts
    """

    text: int
    ids: Ints
    words: slice
    positions: Ints


class Cutter:
    """`size` is the most pieces in a window, with the encoder's special ones."""

    def __init__(self, tokenizer: Any, size: int) -> None:
        self.tokenizer = tokenizer
        sample = tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.array(sample["special_tokens_mask"]) == 0)
        ids = np.array(sample["input_ids"])
        self.prefix, self.suffix = ids[: plain[0]], ids[plain[-1] + 1 :]
        self.room = size - len(self.prefix) - len(self.suffix)

    def split(self, docs: Sequence[Doc], *, by_word: bool) -> list[Pieces]:
        """`by_word` puts a space before each word, so that no two share a piece."""
        words = [
            [token.text for token in doc if not token.is_space] if by_word else []
            for doc in docs
        ]
        texts = [
            " " + " ".join(listed) if by_word else doc.text.strip()
            for doc, listed in zip(docs, words, strict=True)
        ]
        encoded = self.tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
        )
        split = []
        for listed, ids, offsets in zip(
            words, encoded["input_ids"], encoded["offset_mapping"], strict=True
        ):
            # A tokenizer may drop a word, or a whole text, of control characters.
            ids = ids or [self.tokenizer.unk_token_id or 0]
            starts = np.cumsum([1, *(len(word) + 1 for word in listed)])[:-1]
            firsts = np.searchsorted([end for _, end in offsets], starts, "right")
            split.append(Pieces(np.array(ids), firsts.clip(max=len(ids) - 1)))
        return split

    def windows(self, text: int, pieces: Pieces, words: slice) -> Iterator[Window]:
        """Windows of equal size, which label each of a run of words once."""
        first, last, _ = words.indices(len(pieces.firsts))
        start = pieces.firsts[first] if first else 0
        end = len(pieces.ids)
        if last < len(pieces.firsts):
            end = max(pieces.firsts[last], pieces.firsts[last - 1] + 1)
        margin = int(self.room * MARGIN) if end - start > self.room else 0
        n_windows = -((start - end) // (self.room - 2 * margin))
        bounds = np.linspace(start, end, n_windows + 1).round().astype(int)
        for low, high in pairwise(bounds):
            own = slice(*np.searchsorted(pieces.firsts, [low, high]).clip(first, last))
            low, high = max(low - margin, start), min(high + margin, end)
            ids = np.concatenate([self.prefix, pieces.ids[low:high], self.suffix])
            yield Window(text, ids, own, pieces.firsts[own] - low + len(self.prefix))


def batch_by_length(
    windows: Sequence[Window], size: int, rng: random.Random | None = None
) -> list[list[Window]]:
    """Batches of up to `size` pieces with their padding, longest windows first.

    With `rng`, the batches are shuffled, and their members vary between calls.
    """

    def length(window: Window) -> float:
        return len(window.ids) * (rng.uniform(0.92, 1.08) if rng else 1)

    batches: list[list[Window]] = []
    longest = 0
    for window in sorted(windows, key=length, reverse=True):
        longest = max(longest, len(window.ids))
        if not batches or longest * (len(batches[-1]) + 1) > size:
            batches.append([])
            longest = len(window.ids)
        batches[-1].append(window)
    if rng:
        rng.shuffle(batches)
    return batches
