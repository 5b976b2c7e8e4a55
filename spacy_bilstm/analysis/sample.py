"""The tokens of many Docs as flat arrays, so that two sets of labels line up."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..arrays import Flags, Floats, Ints
from ..errors import InputError
from ..pipeline.outputs import annotate_with_confidence

Strings = NDArray[np.object_]

# By the value of Token.ent_iob.
PREFIXES = np.array(["", "I-", "O", "B-"], object)
BATCH_DOCS = 256


class Sample:
    """Tokens are numbered across the Docs, none of which may be empty."""

    def __init__(self, docs: list[Doc]) -> None:
        self.docs = docs
        self.edges: Ints = np.cumsum([0, *map(len, docs)])
        self.confidences: dict[str, Floats] = {}

    def __len__(self) -> int:
        return int(self.edges[-1])

    def attribute(self, name: str) -> Any:
        return np.concatenate([doc.to_array(name) for doc in self.docs])

    def labels(self, output: str) -> Strings:
        """Each token's label, or "" if it is missing. Entities are in IOB."""
        if output == "ents":
            return PREFIXES[self.attribute("ENT_IOB")] + self._strings("ENT_TYPE")
        return self._strings(output.upper())

    @cached_property
    def words(self) -> Strings:
        return self._strings("ORTH")

    @cached_property
    def spaces(self) -> Flags:
        return self.attribute("SPACY") == 1

    @cached_property
    def is_word(self) -> Flags:
        return self.attribute("IS_SPACE") == 0

    @cached_property
    def sentence_edges(self) -> Ints:
        """A Doc that has classes stays whole, as they would not hold for its parts."""
        has_cats = np.repeat([bool(d.cats) for d in self.docs], np.diff(self.edges))
        starts = np.flatnonzero((self.attribute("SENT_START") == 1) & ~has_cats)
        return np.union1d(starts, self.edges)

    def text(self, start: int, end: int) -> str:
        pairs = zip(self.words[start:end], self.spaces[start:end], strict=True)
        return "".join(word + " " if space else word for word, space in pairs)

    def predict(self, nlp: Language, edges: Ints) -> "Sample":
        """Run a pipeline on the bare words, cut into Docs at `edges`."""
        words, spaces = self.words.tolist(), self.spaces.tolist()
        bare = (
            Doc(nlp.vocab, words=words[start:end], spaces=spaces[start:end])
            for start, end in pairwise(edges.tolist())
        )
        docs, confidences = [], []
        for batch in minibatch(bare, BATCH_DOCS):
            confidences += annotate_with_confidence(nlp, batch)
            docs += batch
        predicted = Sample(docs)
        if len(predicted) != len(self):
            raise InputError(
                "A component of this pipeline merges or splits tokens, so its labels "
                "can't be set beside those of the gold words."
            )
        for name in confidences[0]:
            values = [found[name] for found in confidences]
            predicted.confidences[name] = np.concatenate(values)
        return predicted

    def _strings(self, attribute: str) -> Strings:
        keys, places = np.unique(self.attribute(attribute), return_inverse=True)
        strings = self.docs[0].vocab.strings
        return np.array([strings[key] for key in keys.tolist()], object)[places]


def commonest_labels(keys: Iterable[Any], labels: Strings) -> dict[Any, str]:
    """The label that each key has most often. Missing labels don't count."""
    pairs = Counter(zip(keys, labels.tolist(), strict=True))
    return {key: label for (key, label), _ in reversed(pairs.most_common()) if label}
