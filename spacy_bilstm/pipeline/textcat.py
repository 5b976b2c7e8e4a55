"""The components that set `doc.cats`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
import torch
from spacy.attrs import ORTH
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer
from wasabi import msg

from ..arrays import Doubles, Flags, Floats, find
from ..errors import InputError, check_choice, check_range
from ..features.ngrams import NgramModel
from ..features.vocabulary import HalfHashes
from ..features.windows import Windows
from ..features.words import Words
from ..models.calibration import fit_temperature
from ..models.classifier import Adjustments, ClassTables, score_network
from ..models.encoder import NAME, settings_of
from ..models.ngrams.texts import LabelledTexts
from ..nn.classifier import TextTargets
from ..run import TrainingData, step_of
from .base import GetExamples
from .cats import CatsReader, ClassWeights
from .head import HeadComponent
from .scorers import Scorer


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
        # The temperature that calibration starts from, once a run has given it data.
        self._first_temperature: float | None = None
        # The training data, if the network must not learn from it.
        self._skewed: list[Example] = []
        # The hashes of the examples that `_catch_up` has seen.
        self._caught_up: set[int] = set()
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
            self._rebuild(self.tables.with_labels([label]), self)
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
        self._outvote_network()
        if positive_label is not None:
            check_choice("positive_label", positive_label, *self.labels)
            self.cfg["positive_label"] = positive_label

    def continue_on(self, data: TrainingData, nlp: Language) -> None:
        super().continue_on(data, nlp)
        self._outvote_network()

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

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        if step_of(examples) is None:
            self._catch_up(examples)
        elif self._skewed:
            examples = []
        return super().update(examples, drop=drop, sgd=sgd, losses=losses)

    @property
    def needs_calibration(self) -> bool:
        """Whether it has exclusive classes, and is being trained."""
        return not self.multi_label and self._first_temperature is not None

    def calibrate(self, examples: list[Example]) -> None:
        """Fit the temperature on dev examples that earlier components have read."""
        hashes = self._hash_examples(examples)
        if (find(self.tables.corrected, hashes) >= 0).any():
            # With its mistakes trained on, the dev data has only easy texts left.
            return
        gold = self._reader(self.labels).read_gold(examples)
        adjustments = self.tables.adjustments
        # No temperature could help with a class that is never predicted.
        gold[:, adjustments["untrained"]] = 0
        is_unseen = find(self.tables.examples, hashes) < 0
        rows = np.flatnonzero(is_unseen & (gold.sum(1) > 0))
        if len(rows):
            words = Words([examples[row].predicted for row in rows])
            logits = self.shim.blueprint.score(self.model, words)
            guess = self._first_temperature or 1.0
            adjustments["temperature"] = fit_temperature(logits, gold[rows], guess)

    def _tables_for(
        self, data: TrainingData, old: ClassTables | None, **settings: Any
    ) -> ClassTables:
        # These are slow to import, and a model that only predicts has no use for them.
        from ..models.ngrams.adapting import adapt_ngrams
        from ..models.ngrams.fitting import can_refit, fit_ngrams

        found = {label for example in data.gold for label in example.reference.cats}
        found.update(
            settings.get("given", ()), data.taught.cat_labels if data.taught else ()
        )
        if not (found or old):
            raise self._no_labels_error("cats")
        tables = old or self._empty_tables()
        tables = tables.with_labels(sorted(found.difference(tables.labels)))
        hashes = self._hash_examples(data.gold)
        corrected = np.union1d(tables.corrected, self._hash_corrections(tables))
        reader = self._reader(tables.labels)
        texts = reader.read_texts(data.gold, find(corrected, hashes) >= 0, data.taught)
        if not self.multi_label and old is None:
            self._check_classes(tables.labels, texts.gold)
        # A teacher's texts have no hashes, so any of them may be old ones.
        n_old = len(texts.gold) - int(np.sum(find(tables.examples, hashes) < 0))
        ngrams, temperature = tables.ngrams, tables.adjustments["temperature"]
        self._skewed = []
        if tables.ngram_share and texts.labels:
            if ngrams is None or can_refit(ngrams, texts, n_old):
                ngrams, guess = fit_ngrams(texts, self._vectors, tables.ngram_share)
                temperature = guess or temperature
            elif not data.taught and self._would_mislead_network(ngrams, texts):
                self._skewed = data.gold
            else:
                ngrams = adapt_ngrams(ngrams, texts)
        self._first_temperature = temperature
        untrained = sorted({*tables.adjustments["untrained"]} - {*texts.labels})
        return replace(
            tables,
            class_weights=texts.class_weights,
            ngrams=ngrams,
            adjustments=Adjustments(temperature=temperature, untrained=untrained),
            corrected=corrected,
        )

    def _empty_tables(self) -> ClassTables:
        head, encoder = self.shim.blueprint, self.encoder and settings_of(self.encoder)
        return ClassTables(
            width=self._width,
            labels=[],
            exclusive=not self.multi_label,
            class_weights=np.ones(0, np.float32),
            n_directions=encoder.n_directions if encoder else 1,
            pooling=head.choose_pooling(not encoder or encoder.is_noisy),
            ngram_share=head.ngram_share,
            ngrams=None,
            adjustments=Adjustments(temperature=1.0, untrained=[]),
        )

    def _hash_corrections(self, tables: ClassTables) -> HalfHashes:
        """A text of a new label is bound to be wrong, and needs no extra weight."""
        gold = self._reader(tables.labels).read_gold(self._corrections)
        is_new = (gold[:, tables.adjustments["untrained"]] > 0).any(1)
        return self._hash_examples(self._corrections)[~is_new]

    @property
    def _vectors(self) -> Vectors | None:
        is_used = self.encoder and settings_of(self.encoder).vectors
        return self.vocab.vectors if is_used and self.vocab.vectors.size else None

    def _would_mislead_network(self, old: NgramModel, texts: LabelledTexts) -> bool:
        """From mistakes alone it would learn the opposite of what it knows."""
        lacks_class = texts.exclusive and not {*old["labels"]} <= {*texts.labels}
        is_skewed = lacks_class or 2 * len(self._corrections) > len(texts.gold)
        # A shared encoder goes on training, and its heads must follow it.
        return is_skewed and self.model.layers[0].name == NAME

    def _outvote_network(self) -> None:
        """Have the n-gram model alone learn the skewed data."""
        from ..models.ngrams.adapting import adapt_ngrams

        tables, reader = self.tables, self._reader(self.labels)
        if not self._skewed or tables.ngrams is None:
            return
        msg.info(
            f"Only the n-gram model of '{self.name}' learns from this data, which is "
            "mostly corrections or lacks some class. To train the network too, add "
            "the earlier training data."
        )
        has_label = ~np.isnan(reader.read_gold(self._skewed)).all(1)
        examples = [self._skewed[row] for row in np.flatnonzero(has_label)]
        words = Words([example.predicted for example in examples])
        logits = score_network(self.model, self.shim.compiled, words)
        rivals = logits * tables.network_share / tables.ngram_share
        ngrams = adapt_ngrams(tables.ngrams, reader.read_texts(examples), rivals)
        self._rebuild(replace(tables, ngrams=ngrams), self)

    def _catch_up(self, examples: list[Example]) -> None:
        """Teach new texts to an n-gram model that the network could not outvote."""
        from ..models.ngrams.adapting import adapt_ngrams

        ngrams = self.tables.ngrams
        if ngrams is None or ngrams["maturity"] == 1 or not examples:
            return
        hashes = self._hash_examples(examples)
        is_new = find(self.tables.examples, hashes) < 0
        is_new &= [key not in self._caught_up for key in hashes.tolist()]
        if new := list(compress(examples, is_new)):
            self._add_true_labels(new)
            if (texts := self._reader(self.labels).read_texts(new)).labels:
                ngrams.update(adapt_ngrams(ngrams, texts))
            self._caught_up.update(hashes.tolist())

    def _reader(self, labels: Sequence[str]) -> CatsReader:
        return CatsReader(self.name, labels, not self.multi_label, self.class_weights)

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
        untrained = self.tables.adjustments["untrained"]
        untrained[:] = [label for label in untrained if not (gold[:, label] > 0).any()]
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
        self._add_true_labels(examples)
        return self._reader(self.labels).read_gold(examples)

    def _add_true_labels(self, examples: list[Example]) -> None:
        true = {k for eg in examples for k, value in eg.reference.cats.items() if value}
        if new := sorted(true.difference(self.tables.labels)):
            self._rebuild(self.tables.with_labels(new), self)

    def _check_classes(self, labels: list[str], gold: Floats) -> None:
        used = {labels[i] for i in np.flatnonzero((gold > 0).any(0))}
        if len(labels) < 2 or len(used.union(self._added)) == 1:
            raise InputError(
                f"The training data for '{self.name}' has only one class, "
                f"{min(used or labels)!r}. Add texts of another class or, for a "
                "label that is true or false, use bilstm_textcat_multilabel "
                "(textcat_multilabel.cfg)."
            )
