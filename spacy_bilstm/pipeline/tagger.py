"""The component that sets `tag`, `pos` and `morph`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.attrs import IDS
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..arrays import Hashes
from ..errors import InputError
from ..features.words import Words, align, read_attributes
from ..models.head import Lesson
from ..models.labeller import Labelling, predict_tags
from .base import GetExamples, HeadComponent, Scorer

# The fields in the order of the model's outputs, with their value for whitespace.
WHITESPACE = {"tag": "_SP", "pos": "SPACE", "morph": "_"}


class BiLSTMTagger(HeadComponent):
    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str = "bilstm_tagger",
        *,
        overwrite: bool = False,
        store_scores: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        super().__init__(vocab, model, name, scorer=scorer)
        self.overwrite = overwrite
        self.store_scores = store_scores
        if store_scores:
            _register_scores()

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the first field that is learned: `tag`, `pos` or `morph`."""
        return tuple(next(iter(self.label_data.values()), ()))

    @property
    def label_data(self) -> dict[str, list[str]]:
        """The labels of each field that is learned."""
        added = {"tag": self._added} if self._added else {}
        labels: dict[str, list[str]] = self.shim.tables.get("labels", added)
        return labels

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: dict[str, list[str]] | None = None,
    ) -> None:
        examples = self._read_examples(get_examples, nlp)
        given = {"tag": self._added} if labels is None else labels
        if unknown := {*given} - {*WHITESPACE} or {*given.get("pos", ())} - {*POS_IDS}:
            raise InputError(
                "Expected 'labels' to map tag, pos and morph to lists, with "
                f"Universal Dependencies tags for pos; got {sorted(unknown)}."
            )
        references = [example.reference for example in examples]
        found = read_attributes(references, [*WHITESPACE, "IS_SPACE"])
        found = found[found[:, -1] == 0]
        merged = {}
        for field, hashes in zip(WHITESPACE, found.T, strict=False):
            seen = {self.vocab.strings[key] for key in np.unique(hashes) if key}
            seen.update(given.get(field, ()))
            if seen - {"_" if field == "morph" else ""}:
                merged[field] = sorted(seen)
        if not merged:
            raise self._no_labels_error("tags, POS or morphology")
        self._build(examples, {"labels": merged})

    def set_annotations(self, docs: Sequence[Doc], scores: Labelling | None) -> None:
        if scores is None:
            return
        words = scores.words
        values = words.to_tokens(
            self._hashes[scores.labels + self._firsts], self._spaces
        )
        if not self.overwrite:
            existing = read_attributes(docs, self._attributes)
            values = np.where(existing, existing, values)
        for doc, rows in zip(docs, words.split_tokens(values), strict=True):
            doc.from_array(self._attributes, rows)
        if self.store_scores and scores.probabilities is not None:
            _register_scores()
            labels, chances = self.labels, iter(scores.probabilities)
            for token in (token for doc in docs for token in doc):
                if token.is_space:
                    token._.tag_scores = {WHITESPACE[next(iter(self.label_data))]: 1.0}
                else:
                    row = next(chances).tolist()
                    token._.tag_scores = dict(zip(labels, row, strict=True))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        own = {"fields": list(self.label_data), "unknown_words": self.unknown_words}
        scores: dict[str, Any] = super().score(examples, **{**own, **kwargs})
        return scores

    def predict_probabilities(self, docs: list[Doc]) -> Labelling:
        return predict_tags(self.model, docs, probabilities=True)

    def _predict(self, docs: list[Doc]) -> Labelling:
        return predict_tags(self.model, docs, self.store_scores)

    def _lesson(self, examples: list[Example], words: Words) -> Lesson:
        references = Words([example.reference for example in examples])
        hashes = read_attributes(references.docs, self._attributes)
        hashes[~references.is_word] = 0
        columns = zip(hashes.T, self.label_data.values(), strict=True)
        numbers = [self._number_labels(*column) for column in columns]
        parts = map(align, examples, references.split_tokens(np.stack(numbers, 1)))
        gold = np.concatenate(list(parts))[words.is_word]
        return Lesson(words, words.lengths[words.lengths > 0], gold.T.copy())

    def _loaded(self) -> "BiLSTMTagger":
        """Intern the labels now: strings added in a memory zone would vanish."""
        if self.shim.is_built:
            fields = self.label_data
            self._attributes = [IDS[field.upper()] for field in fields]
            self._firsts = np.cumsum([0, *map(len, fields.values())])[:-1]
            self._hashes = self._intern(
                (field, label) for field in fields for label in fields[field]
            )
            self._spaces = self._intern((field, WHITESPACE[field]) for field in fields)
        return self

    def _intern(self, labels: Iterable[tuple[str, str]]) -> Hashes:
        strings, morphology = self.vocab.strings, self.vocab.morphology
        keys = [
            morphology.add(label) if field == "morph" else strings.add(label, False)
            for field, label in labels
        ]
        return np.array(keys, np.uint64)


def _register_scores() -> None:
    if not Token.has_extension("tag_scores"):
        Token.set_extension("tag_scores", default=None)
