"""The components that set `doc.cats`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from spacy.attrs import ORTH
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..arrays import Doubles, Flags, Floats
from ..errors import InputError, check_choice, check_range
from ..features.windows import Windows
from ..features.words import Words
from ..models.classifier import ClassTables
from ..models.encoder import settings_of
from ..nn.classifier import TextTargets
from ..run import TrainingData
from .base import GetExamples
from .head import HeadComponent
from .scorers import Scorer

# The n-gram model is solved in memory, on at most so many of a teacher's words.
MAX_TAUGHT_WORDS = 4_000_000

ClassWeights = dict[str, float] | str | None


class BiLSTMTextCategorizer(HeadComponent[ClassTables, Doubles]):
    """With a `threshold` the labels are independent; with None, exclusive."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str = "bilstm_textcat",
        *,
        threshold: float | None = None,
        class_weights: ClassWeights = None,
        scorer: Scorer | None = None,
    ) -> None:
        if threshold is not None:
            check_range("threshold", threshold, 0, 1)
        if isinstance(class_weights, dict):
            for label, weight in class_weights.items():
                check_range(f"class_weights.{label}", weight, 1e-6, 1e6)
        else:
            check_choice("class_weights", class_weights, "balanced", "sqrt", None)
        super().__init__(vocab, model, name, scorer=scorer)
        self.multi_label = threshold is not None
        self.class_weights = class_weights
        self._threshold = threshold
        self._added: list[str] = []
        self._prepare()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.label_data)

    @property
    def label_data(self) -> list[str]:
        return self.tables.labels if self.shim.is_built else self._added

    @property
    def output_names(self) -> tuple[str, ...]:
        return ("cats",)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str):
            raise InputError(f"Expected a label to be a string, got {label!r}.")
        if label in self.labels:
            return 0
        if self.shim.is_built:
            self._rebuild(self._with_labels(self.tables, [label]), self)
        else:
            self._added.append(label)
        return 1

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        positive_label: str | None = None,
        base: str | None = None,
    ) -> None:
        self._start(get_examples, nlp, base, given=labels or self._added)
        if positive_label is not None:
            check_choice("positive_label", positive_label, *self.labels)
            self.cfg["positive_label"] = positive_label

    def set_annotations(self, docs: Sequence[Doc], scores: Doubles | None) -> None:
        if scores is not None:
            all_cats = [doc.cats for doc in docs]
            for label, column in zip(self.labels, scores.T.tolist(), strict=True):
                for cats, score in zip(all_cats, column, strict=True):
                    cats[label] = score

    def annotate_with_confidence(self, docs: list[Doc]) -> list[dict[str, Floats]]:
        """The probabilities are in `doc.cats`."""
        self.set_annotations(docs, self.predict(docs))
        return [{} for _ in docs]

    def _tables_for(
        self, data: TrainingData, old: ClassTables | None, **settings: Any
    ) -> ClassTables:
        found = {label for example in data.gold for label in example.reference.cats}
        found.update(
            settings.get("given", ()), data.taught.cat_labels if data.taught else ()
        )
        labels = [*old.labels] if old else []
        labels += sorted(found.difference(labels))
        if not labels:
            raise self._no_labels_error("cats")
        examples = data.gold + (
            data.taught.sample(MAX_TAUGHT_WORDS) if data.taught else []
        )
        gold = self._gold(examples, labels)
        if not self.multi_label and old is None:
            self._check_classes(labels, gold)
        weights, head = self._weigh_classes(labels, gold), self.shim.blueprint
        encoder = self.encoder and settings_of(self.encoder)
        ngrams = None
        if head.ngram_share:
            from ..models.ngrams import fit_ngrams

            ngrams = fit_ngrams(
                Words([example.predicted for example in examples]),
                gold,
                weights,
                exclusive=not self.multi_label,
                use_vectors=bool(encoder and encoder.vectors),
            )
        if old is not None:
            return replace(old, labels=labels, class_weights=weights, ngrams=ngrams)
        return ClassTables(
            width=self._width,
            labels=labels,
            exclusive=not self.multi_label,
            class_weights=weights,
            n_directions=encoder.n_directions if encoder else 1,
            pooling=head.choose_pooling(not encoder or encoder.is_noisy),
            ngram_share=head.ngram_share,
            ngrams=ngrams,
        )

    def _with_labels(self, tables: ClassTables, new: list[str]) -> ClassTables:
        """The n-gram model has nothing to say of the new labels."""
        ngrams = tables.ngrams
        if ngrams is not None:
            from ..models.ngrams import add_columns

            ngrams = add_columns(ngrams, len(tables.labels), len(new))
        weights = np.append(tables.class_weights, np.ones(len(new), np.float32))
        labels = [*tables.labels, *new]
        return replace(tables, labels=labels, class_weights=weights, ngrams=ngrams)

    def _is_like(self, other: HeadComponent[Any, Any]) -> bool:
        return getattr(other, "multi_label", None) == self.multi_label

    def _take_settings(self, former: Self, config: dict[str, Any]) -> None:
        pooling, share = former.tables.pooling, former.tables.ngram_share
        head = self.shim.blueprint
        self.shim.blueprint = replace(head, pooling=pooling, ngram_share=share)
        config.update(pooling="+".join(pooling), ngram_share=share)

    def _targets(self, examples: list[Example], words: Words) -> TextTargets:
        windows = Windows.cut(words.lengths)
        gold = self._gold_for_all(examples)
        if self.shim.blueprint.whole_texts:
            docs, groups = np.unique(windows.docs, return_counts=True)
        else:
            docs, groups = windows.docs, np.ones_like(windows.docs)
        return TextTargets(
            *map(torch.from_numpy, [windows.lengths, groups, gold[docs]])
        )

    def _find_mistakes(self, examples: list[Example]) -> Flags:
        gold = self._gold_for_all(examples)
        docs = [example.predicted for example in examples]
        scores = self._predict(docs, probabilities=False)
        if self._threshold is None:
            wrong = scores.argmax(1)[:, None] != gold.argmax(1)[:, None]
        else:
            wrong = (scores >= self._threshold) != (gold >= 0.5)
        mistakes: Flags = (wrong & ~np.isnan(gold)).any(1)
        return mistakes

    def _gold_bytes(self, reference: Doc) -> bytes:
        true = sorted(label for label, value in reference.cats.items() if value)
        return reference.to_array(ORTH).tobytes() + "\0".join(true).encode()

    def _prepare(self) -> None:
        # The config's threshold wins over a saved one, so that overrides work.
        self.cfg["threshold"] = self._threshold

    def _gold_for_all(self, examples: list[Example]) -> Floats:
        """As `_gold`, once any true labels that are new have been added."""
        true = {k for eg in examples for k, value in eg.reference.cats.items() if value}
        if new := sorted(true.difference(self.tables.labels)):
            self._rebuild(self._with_labels(self.tables, new), self)
        return self._gold(examples, self.labels)

    def _gold(self, examples: list[Example], labels: Sequence[str]) -> Floats:
        """(texts, labels), NaN where a label is missing."""
        gold = np.full((len(examples), len(labels)), np.nan, np.float32)
        columns = {label: column for column, label in enumerate(labels)}
        for row, example in enumerate(examples):
            for label, value in example.reference.cats.items():
                if label in columns and value is not None:
                    check_range(f"cats[{label}]", value, 0, 1)
                    gold[row, columns[label]] = value
        if self.multi_label:
            return gold
        totals = np.nansum(gold, axis=1, keepdims=True)
        for row in np.flatnonzero(totals > 1.001)[:1]:
            reference = examples[row].reference
            true = [label for label, value in reference.cats.items() if value]
            raise InputError(
                f"'{self.name}' needs exclusive classes, but {reference.text[:50]!r} "
                f"has several true labels: {true}. "
                "Use bilstm_textcat_multilabel (textcat_multilabel.cfg)."
            )
        return np.where(totals > 0, np.nan_to_num(gold), np.nan)

    def _check_classes(self, labels: list[str], gold: Floats) -> None:
        used = {labels[i] for i in np.flatnonzero((gold > 0).any(0))}
        if len(labels) < 2 or len(used.union(self._added)) == 1:
            raise InputError(
                f"The training data for '{self.name}' has only one class, "
                f"{min(used or labels)!r}. Add texts of another class or, for a "
                "label that is true or false, use bilstm_textcat_multilabel "
                "(textcat_multilabel.cfg)."
            )

    def _weigh_classes(self, labels: list[str], gold: Floats) -> Floats:
        if isinstance(self.class_weights, dict):
            for label in self.class_weights:
                check_choice("class_weights", label, *labels)
            return np.array([self.class_weights.get(k, 1) for k in labels], np.float32)
        if self.class_weights is None:
            return np.ones(len(labels), np.float32)
        true, false = (np.nansum(g, axis=0).clip(1) for g in (gold, 1 - gold))
        balanced: Floats = (false if self.multi_label else true.mean()) / true
        return np.sqrt(balanced) if self.class_weights == "sqrt" else balanced
