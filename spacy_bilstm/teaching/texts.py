"""All that a run labels: the unlabelled files, and then the variations."""

from collections.abc import Iterator
from itertools import chain, filterfalse

from spacy.tokens import Doc

from ..corpus.items import Summary
from . import fingerprints
from .inputs import Passage, Unlabelled, has_user_data, keys_of, text_of
from .variations import default_count, make_variations


class Texts:
    """Text that is also in the dev data is left out, or it would raise the score."""

    def __init__(self, unlabelled: Unlabelled, dev: list[Doc]) -> None:
        self.unlabelled = unlabelled
        self.dev_keys = {key for doc in dev for key in keys_of(doc)}
        self.variations: list[Doc] = []
        self.n_texts = self.n_characters = self.n_left_out = 0
        self.has_user_data = False
        # Reading it all now finds a bad file before the teacher is fitted.
        self.summary = Summary()
        for passage in unlabelled.read(self.summary):
            if self._is_dev(passage):
                self.n_left_out += 1
            else:
                self._count(passage)

    def __iter__(self) -> Iterator[Passage]:
        read = filterfalse(self._is_dev, self.unlabelled.read(Summary()))
        return chain(read, self.variations)

    def add_variations(self, docs: list[Doc], count: int | None, seed: int) -> None:
        if count is None:
            count = default_count(docs, self.n_characters)
        for variation in filterfalse(self._is_dev, make_variations(docs, count, seed)):
            self.variations.append(variation)
            self._count(variation)

    def fingerprint(self) -> str:
        return fingerprints.fingerprint(
            [
                fingerprints.of_files(self.unlabelled.paths),
                [settings for _, settings in self.unlabelled.files],
                sorted(self.dev_keys),
                fingerprints.of_docs(self.variations),
            ]
        )

    def __str__(self) -> str:
        lines = [f"Read the unlabelled text: {self.summary}"]
        if self.dev_keys:
            lines.append(
                f"  left out {self.n_left_out:,} that are also in the dev data"
            )
        if self.variations:
            lines.append(f"Made {len(self.variations):,} variations of training texts")
        return "\n".join(lines)

    def _is_dev(self, passage: Passage) -> bool:
        return bool(self.dev_keys) and not self.dev_keys.isdisjoint(keys_of(passage))

    def _count(self, passage: Passage) -> None:
        self.n_texts += 1
        self.has_user_data |= has_user_data(passage)
        self.n_characters += len(text_of(passage))
