"""Set the lemmas of Docs, working each out once for a distinct word and analysis."""

import threading
from itertools import groupby
from operator import attrgetter

import numpy as np
from spacy.tokens import Doc

from ..arrays import Hashes, Ints
from ..inference.kernels.compiler import kernel
from ..inference.kernels.index import Index
from .ranker import Ranker
from .rules import Rules
from .tokens import ATTRIBUTES, analyse, read_tokens

MAX_CACHED = 130_000


class Annotator:
    """With both a ranker and rules, the rules take the words that are new to it."""

    def __init__(self, ranker: Ranker | None, rules: Rules | None) -> None:
        self.ranker, self.rules = ranker, rules
        self._ambiguous = ranker.ambiguous if ranker else np.zeros(0, np.uint64)
        self._lock = threading.Lock()
        self._index = Index(MAX_CACHED)
        self._hashes = np.zeros(MAX_CACHED, np.uint64)
        # The lemmas that differ from their words, and "" for the others.
        self._strings = np.empty(MAX_CACHED, object)

    def annotate(self, docs: list[Doc], overwrite: bool) -> None:
        for _, group in groupby(docs, attrgetter("vocab")):
            self._annotate(list(group), overwrite)

    def _annotate(self, docs: list[Doc], overwrite: bool) -> None:
        rows, lengths = read_tokens(docs)
        analyses, keys = analyse(rows, lengths, self._ambiguous)
        lemmas = np.empty(len(keys), np.uint64)
        add = docs[0].vocab.strings.add
        step = self._index.capacity // 4
        for start in range(0, len(keys), step):
            part = slice(start, start + step)
            with self._lock:
                if self._index.size + step > self._index.capacity:
                    self._index = Index(self._index.capacity)
                size = self._index.size
                try:
                    numbers, new = self._index.add(keys[part])
                    if len(new):
                        places = _first_places(numbers, size, len(new), start)
                        self._fill(size, docs, places, rows, analyses)
                except BaseException:
                    # No key may stay without its lemma.
                    self._index = Index(self._index.capacity)
                    raise
                lemmas[part] = self._hashes[numbers]
                needed = set(self._strings[numbers].tolist())
            # A cached lemma may come from another Vocab, or from a closed memory zone.
            for lemma in needed:
                add(lemma)
        if not overwrite:
            _keep_lemmas(rows, lemmas)
        end = 0
        for doc, length in zip(docs, lengths.tolist(), strict=True):
            end += length
            doc.from_array(ATTRIBUTES[-1:], lemmas[end - length : end])  # type: ignore[arg-type]

    def _fill(
        self, size: int, docs: list[Doc], places: Ints, rows: Hashes, analyses: Ints
    ) -> None:
        """Cache the lemmas of the tokens at `places`, after the first `size` ones."""
        strings = docs[0].vocab.strings
        hashes = self._hashes[size : size + len(places)]
        hashes[:] = rows[places, 0]
        changed: list[int] = []
        lemmas: list[str] = []
        is_known = np.zeros(len(places), bool)
        if self.ranker:
            words = [strings[key] for key in hashes.tolist()]
            changed, lemmas, is_known = self.ranker.lemmatize(words, analyses[places])
        if self.rules and len(rest := np.flatnonzero(~is_known)):
            starts = np.cumsum([0, *map(len, docs)])
            owners = starts.searchsorted(places[rest], "right") - 1
            offsets = (places[rest] - starts[owners]).tolist()
            tokens = [docs[d][i] for d, i in zip(owners, offsets, strict=True)]
            # Of two lemmas for one place, numpy assigns the last.
            changed += rest.tolist()
            lemmas += self.rules.lemmatize(tokens)
        texts = self._strings[size : size + len(places)]
        texts.fill("")
        if changed:
            texts[changed] = lemmas
            hashes[changed] = [strings[lemma] for lemma in lemmas]


@kernel
def _first_places(numbers: Ints, first: int, n: int, offset: int) -> Ints:
    """Where each of the `n` numbers from `first` on is first found, plus `offset`."""
    places = np.empty(n, np.int64)
    for i in range(len(numbers) - 1, -1, -1):
        if numbers[i] >= first:
            places[numbers[i] - first] = i + offset
    return places


@kernel
def _keep_lemmas(rows: Hashes, lemmas: Hashes) -> None:
    for i in range(len(lemmas)):
        lemmas[i] = rows[i, -1] or lemmas[i]
