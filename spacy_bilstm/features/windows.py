"""Cut Docs into windows, so that time and memory are linear and batches even."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, ranges, starts_of

# Saved models were trained with these two, so they are part of the format.
WINDOW = 160
MARGIN = 10


class Windows(NamedTuple):
    """Stretches that cover a batch's words once, in order.

    `margins` (windows, 2) counts the words before and after that are read as
    context. It is None if no Doc is long enough to be cut.
    """

    docs: Ints
    starts: Ints
    lengths: Ints
    margins: Ints | None

    @classmethod
    def cut(cls, doc_lengths: Ints) -> "Windows":
        if max(doc_lengths.tolist()) <= WINDOW:
            [docs] = doc_lengths.nonzero()
            lengths = doc_lengths[docs]
            return cls(docs, starts_of(lengths), lengths, None)
        counts = -(-doc_lengths // WINDOW)
        docs = np.arange(len(counts)).repeat(counts)
        place, count, total = (
            ranges(0 * counts, counts),
            counts[docs],
            doc_lengths[docs],
        )
        lengths = total * (place + 1) // count - total * place // count
        margins = MARGIN * np.stack([place > 0, place + 1 < count], axis=1)
        return cls(docs, starts_of(lengths), lengths, margins)

    @property
    def words(self) -> slice:
        """The words covered, without context."""
        return slice(self.starts[0], self.starts[-1] + self.lengths[-1])

    def with_context(self) -> tuple[Ints | slice, Ints, Ints | None]:
        """The words to read, each window's count of them, and which to keep."""
        if self.margins is None:
            return self.words, self.lengths, None
        lengths = self.lengths + self.margins.sum(1)
        kept = ranges(starts_of(lengths) + self.margins[:, 0], self.lengths)
        return ranges(self.starts - self.margins[:, 0], lengths), lengths, kept

    def blocks(self, size: int) -> Iterator["Windows"]:
        """Group the windows into blocks of about `size` words."""
        for group in group_by_size(self.lengths, size):
            margins = None if self.margins is None else self.margins[group]
            yield Windows(
                self.docs[group], self.starts[group], self.lengths[group], margins
            )


def group_by_size(lengths: Ints, size: int) -> list[slice]:
    """Group neighbouring sequences so that each group has about `size` items."""
    if sum(lengths.tolist()) <= size:
        return [slice(0, len(lengths))] if len(lengths) else []
    firsts = np.flatnonzero(np.diff(starts_of(lengths) // size, prepend=-1))
    return [slice(*pair) for pair in pairwise([*firsts.tolist(), len(lengths)])]


def cut_for_decoding(
    doc_lengths: Ints, scores: Floats, certainty: Callable[[Floats], Floats]
) -> Ints:
    """Lengths of pieces to decode alone. Long Docs are cut after a certain word."""
    pieces = []
    for start, length in zip(
        starts_of(doc_lengths).tolist(), doc_lengths.tolist(), strict=True
    ):
        end = start + length
        while end - start > 2 * WINDOW:
            candidates = certainty(scores[start + WINDOW : start + 2 * WINDOW])
            pieces.append(WINDOW + int(candidates.argmax()) + 1)
            start += pieces[-1]
        if end > start:
            pieces.append(end - start)
    return np.array(pieces, np.int64)
