"""A trained lemmatizer: a lexicon that proposes lemmas, and weights that rank them."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Hashes, Ints
from .edits import (
    Edit,
    Letters,
    apply_style,
    bounds_of,
    code_points,
    encode,
    straighten,
)

WEIGHT_BITS = 20
# A weight is saved as a whole number of these.
WEIGHT_UNIT = 1 / 12
BUCKET_BITS = 17

Buckets = NDArray[np.int32]


class Lexicon(NamedTuple):
    """The arrays in which the kernels find candidates."""

    entries: Hashes
    # Where the entries with each value of the first BUCKET_BITS bits start.
    buckets: Buckets
    # A row for each edit: its two cuts, and the number of its addition.
    edits: Ints
    # The bounds in `letters` of what each addition puts at the start and at the end.
    additions: Ints
    letters: Letters
    # The additions that may follow any cut.
    endings: Ints


@dataclass
class Ranker:
    language: str
    # The apostrophe that the training data's lemmas are written with.
    apostrophe: str
    edits: list[Edit]
    endings: list[str]
    entries: Hashes
    # The sorted hashes of the words whose lemma depends on the next tokens.
    ambiguous: Hashes
    weights: NDArray[np.int8]

    @cached_property
    def additions(self) -> list[tuple[str, str]]:
        endings = [("", ending) for ending in ["", *self.endings]]
        return list(dict.fromkeys([*endings, *(edit[2:] for edit in self.edits)]))

    @cached_property
    def lexicon(self) -> Lexicon:
        numbers = {addition: i for i, addition in enumerate(self.additions)}
        parts = [part for addition in self.additions for part in addition]
        buckets = (self.entries >> 64 - BUCKET_BITS).astype(np.int64)
        sizes = np.bincount(buckets + 1, minlength=2**BUCKET_BITS + 1)
        return Lexicon(
            self.entries,
            sizes.cumsum(dtype=np.int32),
            np.array([(*edit[:2], numbers[edit[2:]]) for edit in self.edits]),
            bounds_of(parts),
            code_points("".join(parts)).copy(),
            np.array([numbers["", ending] for ending in self.endings], np.int64),
        )

    def lemmatize(
        self, words: list[str], analyses: Ints
    ) -> tuple[list[int], list[str], Flags]:
        """The places of the words that may change, and their lemmas.

        Also returns which of all the words the training data had.
        """
        from .ranking import choose

        language, additions, apostrophe = self.language, self.additions, self.apostrophe
        changes, is_known = choose(
            self.lexicon, self.weights, *encode(words, language), analyses
        )
        places, *columns = changes.tolist()
        lemmas = []
        for i, start, end, addition, style in zip(places, *columns, strict=True):
            before, after = additions[addition]
            lemma = apply_style(before + words[i][start:end] + after, style, language)
            if "'" in lemma or not lemma.isascii():
                lemma = straighten(lemma).replace("'", apostrophe)
            lemmas.append(words[i] if words[i].isspace() else lemma)
        return places, lemmas, is_known

    def to_dict(self) -> dict[str, Any]:
        # Sorted entries compress well as differences, with like bytes side by side.
        gaps = np.diff(self.entries >> 32, prepend=np.uint64(0))
        packed = (gaps << 32 | self.entries & 2**32 - 1).astype("<u8")
        return {
            "language": self.language,
            "apostrophe": self.apostrophe,
            "edits": [list(edit) for edit in self.edits],
            "endings": self.endings,
            "entries": zlib.compress(packed.view(np.uint8).reshape(-1, 8).T.tobytes()),
            "ambiguous": self.ambiguous.tolist(),
            "weights": zlib.compress(self.weights.tobytes()),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Ranker":
        planes = np.frombuffer(zlib.decompress(saved["entries"]), np.uint8)
        packed = planes.reshape(8, -1).T.copy().view("<u8").ravel()
        return cls(
            saved["language"],
            saved["apostrophe"],
            [Edit(*edit) for edit in saved["edits"]],
            list(saved["endings"]),
            (packed >> 32).cumsum() << 32 | packed & 2**32 - 1,
            np.array(saved["ambiguous"], np.uint64),
            np.frombuffer(zlib.decompress(saved["weights"]), np.int8).copy(),
        )
