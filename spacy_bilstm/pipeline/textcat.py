"""The components that set `doc.cats`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..arrays import Floats
from ..errors import InputError, check_choice, check_range
from ..features.windows import Windows
from ..features.words import Words
from ..models.head import Lesson
from .base import GetExamples, HeadComponent, Scorer
from .encoder import find_encoder

ClassWeights = dict[str, float] | str | None


class BiLSTMTextCategorizer(HeadComponent):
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
        self._loaded()

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        positive_label: str | None = None,
    ) -> None:
        examples = self._read_examples(get_examples, nlp)
        found = {label for example in examples for label in example.reference.cats}
        labels = sorted(found.union(labels or self._added))
        if not labels:
            raise self._no_labels_error("cats")
        gold = self._gold(examples, labels)
        if not self.multi_label:
            self._check_classes(labels, gold)
        if positive_label is not None:
            check_choice("positive_label", positive_label, *labels)
            self.cfg["positive_label"] = positive_label
        weights = self._weigh_classes(labels, gold)
        encoder = find_encoder(self, nlp)
        tables = {
            "labels": labels,
            "exclusive": not self.multi_label,
            "class_weights": weights,
            "n_directions": encoder.attrs["n_directions"] if encoder else 1,
            "is_noisy": encoder is None or encoder.attrs["is_noisy"],
        }
        if self.model.attrs["ngrams"]:
            from ..models.ngrams import fit_ngrams

            words = Words([example.predicted for example in examples])
            tables |= fit_ngrams(
                words,
                gold,
                weights,
                exclusive=not self.multi_label,
                use_vectors=encoder is not None and encoder.attrs["uses_vectors"],
            )
        self._build(examples, tables)

    def set_annotations(self, docs: Sequence[Doc], scores: Floats | None) -> None:
        if scores is not None:
            all_cats = [doc.cats for doc in docs]
            for label, column in zip(self.labels, scores.T.tolist(), strict=True):
                for cats, score in zip(all_cats, column, strict=True):
                    cats[label] = score

    def _lesson(self, examples: list[Example], words: Words) -> Lesson:
        windows = Windows.cut(words.lengths)
        gold = self._gold(examples, self.labels)
        if self.model.attrs["whole_texts"]:
            docs, groups = np.unique(windows.docs, return_counts=True)
        else:
            docs, groups = windows.docs, np.ones_like(windows.docs)
        return Lesson(words, windows.lengths, gold[docs], groups)

    def _loaded(self) -> "BiLSTMTextCategorizer":
        # The config's threshold wins over a saved one, so that overrides work.
        self.cfg["threshold"] = self._threshold
        return self

    def _gold(self, examples: list[Example], labels: Sequence[str]) -> Floats:
        """(texts, labels), NaN where a label is missing."""
        gold = np.full((len(examples), len(labels)), np.nan, np.float32)
        columns = {label: column for column, label in enumerate(labels)}
        for row, example in enumerate(examples):
            for label, value in example.reference.cats.items():
                if label not in columns:
                    if value:
                        raise self._new_label_error(label)
                elif value is not None:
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
