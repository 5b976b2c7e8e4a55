"""What the tagger and the entity recognizer share: fields of labels for words."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.attrs import ORTH
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..arrays import Flags, Hashes, Ints, find
from ..errors import InputError
from ..features.words import MISSING, Words
from ..models.labeller import Labelling, LabelTables
from ..nn.labeller import WordTargets
from .head import HeadComponent
from .scorers import Scorer


class LabellerComponent(HeadComponent[LabelTables, Labelling]):
    """With `store_scores`, it keeps its probabilities in extension attributes."""

    # The field that `add_label` adds to, until the data has said which there are.
    first_field: str

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str,
        *,
        store_scores: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        super().__init__(vocab, model, name, scorer=scorer)
        self.store_scores = store_scores
        self._added: list[str] = []
        if store_scores:
            self._register_scores()

    @property
    def fields(self) -> dict[str, list[str]]:
        """The labels of each field that is learned."""
        if self.shim.is_built:
            return self.tables.labels
        return {self.first_field: self._added} if self._added else {}

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the first field that is learned."""
        return tuple(next(iter(self.fields.values()), ()))

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(self.fields) or (self.first_field,)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str):
            raise InputError(f"Expected a label to be a string, got {label!r}.")
        if label in self.labels:
            return 0
        if self.shim.is_built:
            self._add_labels(self.output_names[0], [label])
        else:
            self._added.append(label)
        return 1

    def predict(self, docs: Iterable[Doc]) -> Labelling | None:
        docs = list(docs)
        return self._predict(docs, probabilities=self.store_scores) if docs else None

    def _add_labels(self, field: str, labels: list[str]) -> None:
        self._check_labels({field: labels})
        grown = {**self.fields, field: [*self.fields[field], *labels]}
        self._rebuild(replace(self.tables, labels=grown), self)

    def _merge_labels(
        self, old: LabelTables | None, found: dict[str, set[str]]
    ) -> LabelTables:
        tables = old or LabelTables(width=self._width, labels={})
        known = {field: tables.labels.get(field, []) for field in found}
        merged = {k: [*known[k], *sorted(found[k] - {*known[k]})] for k in found}
        return replace(tables, labels={k: v for k, v in merged.items() if v})

    def _prepare(self) -> None:
        """Intern the labels now: strings added in a memory zone would vanish."""
        if self.shim.is_built:
            self._names = [label for labels in self.fields.values() for label in labels]
            self._firsts = np.cumsum([0, *map(len, self.fields.values())])[:-1]
            keys = [self.vocab.strings.add(name, False) for name in self._names]
            self._hashes: Hashes = np.array(keys, np.uint64)

    def _intern(self, words: Words, numbers: Ints, *others: str) -> None:
        """Make the labels with these numbers known to Docs of another vocabulary."""
        if words.vocab is not self.vocab or not words.has_one_vocab:
            used = [self._names[i] for i in set(numbers.ravel().tolist())]
            for vocab in {id(doc.vocab): doc.vocab for doc in words.docs}.values():
                for label in [*used, *others]:
                    vocab.strings.add(label)

    def _number_labels(self, field: str, hashes: Hashes, references: Words) -> Ints:
        """Each hash's place among a field's labels, to which new ones are added."""
        labels = self.tables.labels[field]
        keys = np.fromiter(map(get_string_id, labels), np.uint64, len(labels))
        order = keys.argsort()
        places = find(keys[order], hashes)
        new = np.unique(hashes[(places < 0) & (hashes != 0)]).tolist()
        if not new:
            return np.where(places < 0, MISSING, order[places])
        stores = [doc.vocab.strings for doc in references.docs]
        self._add_labels(field, [next(s[k] for s in stores if k in s) for k in new])
        return self._number_labels(field, hashes, references)

    def _targets(self, examples: list[Example], words: Words) -> WordTargets:
        lengths = words.lengths[words.lengths > 0]
        labels = self._gold_labels(examples, words).T.copy()
        return WordTargets(torch.from_numpy(lengths), torch.from_numpy(labels))

    def _find_mistakes(self, examples: list[Example]) -> Flags:
        docs = [example.predicted for example in examples]
        result = self._predict(docs, probabilities=False)
        gold = self._gold_labels(examples, result.words)
        wrong = ((gold != MISSING) & (gold != result.labels)).any(1)
        return result.words.any_in_text(wrong)

    def _gold_bytes(self, reference: Doc) -> bytes:
        return reference.to_array([ORTH, *self.shim.blueprint.attributes]).tobytes()

    def _check_labels(self, labels: dict[str, list[str]]) -> None:
        """Refuse labels that a Doc can't hold."""

    def _gold_labels(self, examples: list[Example], words: Words) -> Ints:
        """The number of each word's gold label, (words, fields), or MISSING."""
        raise NotImplementedError

    def _register_scores(self) -> None:
        raise NotImplementedError
