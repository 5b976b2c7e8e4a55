"""The component of a head: what is the same whatever the head predicts."""

import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import srsly
import torch
from spacy.language import Language
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..arrays import Flags, Floats, find
from ..errors import InputError
from ..features.vocabulary import HalfHashes, halve
from ..features.words import Words
from ..models.encoder import NAME, Tok2Vec, extend_encoder, start_encoder
from ..models.head import HeadTables, learn, make_encoder_private, predict
from ..models.sharing import encoder_behind, link_of
from ..models.shim import shim_of
from ..run import TrainingData
from .base import Component, GetExamples, explain_failure
from .carrying import describe_encoder, load_encoder, restore_encoder, save_encoder
from .continuing import first_encoder, load_base, model_config, take_over_encoder
from .scorers import Scorer

TablesT = TypeVar("TablesT", bound=HeadTables)
PredictionT = TypeVar("PredictionT")

# The score on a run's corrections, its weight, and how many it is worked out on.
CORRECTIONS_SCORE, CORRECTIONS_WEIGHT, MAX_SCORED = "corrected", 0.1, 500


class HeadComponent(Component, Generic[TablesT, PredictionT]):
    """A subclass gives `initialize`, `set_annotations` and the last five methods."""

    _corrections: list[Example] = []  # noqa: RUF012 - it is replaced, never changed
    _has_warned = False

    def __init__(
        self, vocab: Vocab, model: Model[Any, Any], name: str, *, scorer: Scorer | None
    ) -> None:
        super().__init__(vocab, model, name)
        self.scorer = scorer

    @property
    def tables(self) -> TablesT:
        tables: TablesT = self.shim.tables
        return tables

    @property
    def encoder(self) -> Tok2Vec | None:
        """The encoder of ours that this head has, or listens to."""
        return encoder_behind(self.model.layers[0])

    def unknown_words(self, doc: Doc) -> Flags:
        """Flag the tokens that the training data did not have, in any letter case."""
        words = Words([doc])
        unknown = find(self.tables.seen, halve(words.lowers)) < 0
        if (encoder := self.encoder) is not None:
            unknown &= find(shim_of(encoder).tables.seen, halve(words.lowers)) < 0
        return words.to_tokens(unknown, False)

    def predict(self, docs: Iterable[Doc]) -> PredictionT | None:
        docs = list(docs)
        return self._predict(docs, probabilities=False) if docs else None

    def annotate_with_confidence(self, docs: list[Doc]) -> list[dict[str, Floats]]:
        """Annotate, and give each Doc a probability a token for the first output."""
        result: Any = self._predict(docs, probabilities=True)
        self.set_annotations(docs, result)
        parts = result.words.split_tokens(result.words.to_tokens(result.confidences, 1))
        return [{self.output_names[0]: part} for part in parts]

    def continue_on(self, data: TrainingData, nlp: Language) -> None:
        encoder, link = self.encoder, link_of(self.model.layers[0])
        shared = [getattr(pipe, "model", None) for _, pipe in nlp.components]
        if link is not None and not any(encoder is model for model in shared):
            encoder, link = make_encoder_private(self.model), None
        self._note_corrections(self, data)
        if encoder is not None and link is None:
            extend_encoder(encoder, encoder, data.count_words())
        self._rebuild(self._complete(self._tables_for(data, self.tables), data), self)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        set_dropout_rate(self.model, self._begin_step(examples, drop))
        docs = [example.predicted for example in examples]
        attributes = self.shim.blueprint.attributes
        if docs and len(words := Words(docs, attributes, packed=True)):
            # This runs even with no gold labels: a shared encoder waits for each head.
            losses[self.name] += learn(
                self.model, words, self._targets(examples, words)
            )
            if sgd not in (None, False):
                self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        scores: dict[str, Any] = super().score(examples, **kwargs)
        if self._corrections:
            wrong = self._find_mistakes(self._corrections[:MAX_SCORED])
            scores[CORRECTIONS_SCORE] = 1 - float(wrong.mean())
        return scores

    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        with ExitStack() as stack:
            for model in self._trained_models():
                stack.enter_context(model.use_params(params))
            yield

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=exclude)
        save_encoder(self.model.layers[0], Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        super().from_disk(path, exclude=exclude)
        load_encoder(self.model.layers[0], Path(path), self.vocab)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        data: bytes = super().to_bytes(exclude=exclude)
        if link := link_of(self.model.layers[0]):
            carried = [describe_encoder(link), link.encoder.to_bytes()]
            data = srsly.msgpack_dumps(
                {**srsly.msgpack_loads(data), "encoder": carried}
            )
        return data

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        super().from_bytes(bytes_data, exclude=exclude)
        if carried := srsly.msgpack_loads(bytes_data).get("encoder"):
            (description, weights), encoder = carried, self.encoder
            if encoder is None or encoder.to_bytes() != weights:
                with explain_failure(f"the encoder of '{self.name}'", lambda: weights):
                    listener = self.model.layers[0]
                    restore_encoder(listener, description, weights, self.vocab)
        return self

    def _start(
        self,
        get_examples: GetExamples,
        nlp: Language | None,
        base: str | None,
        **settings: Any,
    ) -> None:
        """The work of `initialize`. `settings` go to `_tables_for`."""
        data = self._read_data(get_examples, nlp, has_base=base is not None)
        pipeline = None if base is None else load_base(base, nlp)
        former = pipeline and self._find_counterpart(pipeline)
        tok2vec, config = self.model.layers[0], model_config(nlp, self.name)
        if former:
            self._note_corrections(former, data)
            self._take_settings(former, config)
            if self._corrections and nlp is not None:
                weights = nlp.config["training"]["score_weights"]
                weights[CORRECTIONS_SCORE] = CORRECTIONS_WEIGHT
        if tok2vec.name == NAME and pipeline:
            encoder = (former and former.encoder) or first_encoder(pipeline)
            take_over_encoder(tok2vec, encoder, data, config.get("tok2vec", {}))
        elif tok2vec.name == NAME:
            start_encoder(tok2vec, self.vocab, data.count_words())
        elif not isinstance(tok2vec, Tok2VecListener):
            tok2vec.initialize(X=[example.predicted for example in data.gold[:10]])
        tables = self._tables_for(data, former.tables if former else None, **settings)
        self._rebuild(self._complete(tables, data), former or None)

    def _rebuild(
        self, tables: TablesT, former: "HeadComponent[Any, Any] | None"
    ) -> None:
        """Make a module for the tables, with what `former` has learned."""
        module = None
        if former is not None and former.tables.width == tables.width:
            module = former.shim.module
        self.shim.build(tables)
        if module is not None:
            with torch.no_grad():
                self.shim.module.inherit(module)
        self._prepare()

    def _complete(self, tables: TablesT, data: TrainingData) -> TablesT:
        seen = tables.seen
        if self.encoder is None:
            lowers = Words([example.predicted for example in data.gold]).lowers
            seen = np.union1d(seen, halve(lowers))
        examples = np.union1d(tables.examples, self._hash_examples(data.gold))
        return replace(tables, width=self._width, seen=seen, examples=examples)

    @property
    def _width(self) -> int:
        return self.model.layers[0].get_dim("nO")

    def _find_counterpart(self, base: Language) -> Self | None:
        alike = {
            name: pipe
            for name, pipe in base.components
            if isinstance(pipe, HeadComponent) and pipe.shim.is_built
            if self._is_like(pipe)
        }
        return alike.get(self.name) or next(iter(alike.values()), None)

    def _note_corrections(self, former: Self, data: TrainingData) -> None:
        is_new = find(former.tables.examples, self._hash_examples(data.gold)) < 0
        new = [data.gold[i] for i in np.flatnonzero(is_new)]
        self._corrections = (
            list(compress(new, former._find_mistakes(new))) if new else []
        )
        data.corrections += self._corrections
        data.is_continued = True

    def _hash_examples(self, examples: list[Example]) -> HalfHashes:
        checksums = (zlib.crc32(self._gold_bytes(eg.reference)) for eg in examples)
        return np.fromiter(checksums, np.uint32, len(examples))

    def _predict(self, docs: list[Doc], *, probabilities: bool) -> PredictionT:
        result: PredictionT = predict(self.model, docs, probabilities)
        return result

    def _step_weights(self, sgd: Optimizer) -> None:
        for model in self._trained_models():
            model.finish_update(sgd)

    def _trained_models(self) -> list[Model[Any, Any]]:
        link = link_of(self.model.layers[0])
        return [self.model, link.encoder] if link and link.is_private else [self.model]

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            warnings.warn(f"'{self.name}' {message}", stacklevel=2)
            self._has_warned = True

    def _no_labels_error(self, expected: str) -> InputError:
        return InputError(
            f"The training data for '{self.name}' has no labels. Pass examples with "
            f"{expected} to nlp.initialize, or check the file in --paths.train."
        )

    def _is_like(self, other: "HeadComponent[Any, Any]") -> bool:
        return type(other) is type(self)

    def _take_settings(self, former: Self, config: dict[str, Any]) -> None:
        """Take over those of a base's settings that its weights depend on."""

    @property
    def output_names(self) -> tuple[str, ...]:
        """What it sets, by the names of `outputs.Output`."""
        raise NotImplementedError

    def _tables_for(
        self, data: TrainingData, old: TablesT | None, **settings: Any
    ) -> TablesT:
        """Tables for the data. They extend `old`, whose labels keep their places."""
        raise NotImplementedError

    def _targets(self, examples: list[Example], words: Words) -> tuple[Any, ...]:
        """What its module's `forward` takes."""
        raise NotImplementedError

    def _find_mistakes(self, examples: list[Example]) -> Flags:
        """Flag the examples on which it predicts something wrong."""
        raise NotImplementedError

    def _gold_bytes(self, reference: Doc) -> bytes:
        """The words of a gold Doc, and what it learns from that."""
        raise NotImplementedError
