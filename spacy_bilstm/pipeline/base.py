"""What the components share: batching, loading, and the update of a head."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import IS_SPACE, LOWER
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..arrays import Flags, find
from ..errors import InputError
from ..features.words import Words, read_attributes
from ..models.encoder import NO_PRETRAINING, WholeCorpus
from ..models.head import Lesson
from ..models.shim import ModuleShim, shim_of
from ..models.storage import Tables

GetExamples = Callable[[], Iterable[Example]]
Scorer = Callable[..., dict[str, Any]]

# spaCy's batch size counts Docs of any length.
MAX_BATCH_TOKENS = 32_768
# How thinc's Model.to_bytes begins.
THINC_PREFIX = b"\x84\xa5nodes"


class Component(TrainablePipe):
    """Bounds batches by their tokens, and says why a saved model does not load."""

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in _batches(stream, batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        with _explain_failure(f"the bytes of '{self.name}'", lambda: bytes_data):
            super().from_bytes(bytes_data, exclude=exclude)
        return self._loaded()

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        model_file = Path(path) / "model"
        with _explain_failure(str(model_file), model_file.read_bytes):
            super().from_disk(path, exclude=exclude)
        return self._loaded()

    def _loaded(self) -> Any:
        return self

    def _read_examples(
        self, get_examples: GetExamples, nlp: Language | None
    ) -> list[Example]:
        config = nlp.config.interpolate() if nlp else {}
        is_pretrained = config.get("pretraining", {}).get("component") == self.name
        if is_pretrained and config["initialize"]["init_tok2vec"]:
            raise InputError(NO_PRETRAINING)
        examples = list(get_examples())
        validate_examples(examples, f"{type(self).__name__}.initialize")
        if not any(len(example.predicted) for example in examples):
            raise InputError(f"The training data for '{self.name}' has no words.")
        return examples


class HeadComponent(Component):
    """A component that learns labels, on its own encoder or on a listener."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str,
        *,
        scorer: Scorer | None,
        **settings: Any,
    ) -> None:
        super().__init__(vocab, model, name, **settings)
        self.scorer = scorer
        self._added: list[str] = []

    @property
    def shim(self) -> ModuleShim:
        return shim_of(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.label_data)

    @property
    def label_data(self) -> Any:
        return self.shim.tables.get("labels", self._added)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str):
            raise InputError(f"Expected a label to be a string, got {label!r}.")
        if label in self.labels:
            return 0
        if self.shim.is_built:
            raise self._new_label_error(label)
        self._added.append(label)
        return 1

    def unknown_words(self, doc: Doc) -> Flags:
        """Flag the tokens that the training data did not have, in any letter case."""
        lowers, spaces = read_attributes([doc], [LOWER, IS_SPACE]).T
        return (find(self.shim.tables["seen"], lowers) < 0) & (spaces == 0)

    def predict(self, docs: Iterable[Doc]) -> Any:
        docs = list(docs)
        return self._predict(docs) if docs else None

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
        validate_examples(examples, f"{type(self).__name__}.update")
        if not examples or not len(words := Words([eg.predicted for eg in examples])):
            return losses
        self.shim.module  # noqa: B018 - raises if the component is not initialized
        set_dropout_rate(self.model, drop)
        # This runs even with no gold labels: a shared encoder waits for each head.
        _, backprop = self.model.begin_update(self._lesson(examples, words))
        losses[self.name] += backprop(1.0)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def _predict(self, docs: list[Doc]) -> Any:
        return self.model.predict(docs)

    def _lesson(self, examples: list[Example], words: Words) -> Lesson:
        raise NotImplementedError

    def _build(self, examples: list[Example], tables: Tables) -> None:
        docs = WholeCorpus(example.predicted for example in examples)
        self.model.initialize(X=docs, Y=tables)
        self._loaded()

    def _no_labels_error(self, expected: str) -> InputError:
        return InputError(
            f"The training data for '{self.name}' has no labels. Pass examples with "
            f"{expected} to nlp.initialize, or check the file in --paths.train."
        )

    def _new_label_error(self, label: str) -> InputError:
        return InputError(
            f"'{self.name}' was initialized without the label {label!r}, and its "
            "labels are now fixed. Initialize it on data that has every label, or "
            "call add_label first."
        )

    def _number_labels(self, hashes: Any, labels: Iterable[str]) -> Any:
        """Each hash's place among `labels`; MISSING for 0."""
        keys = np.array([self.vocab.strings[label] for label in labels], np.uint64)
        order = keys.argsort()
        places = find(keys[order], hashes)
        for key in hashes[(places < 0) & (hashes != 0)][:1]:
            raise self._new_label_error(self.vocab.strings[key])
        return np.where(places < 0, places, order[places])


def _batches(docs: Iterable[Doc], size: int) -> Iterator[list[Doc]]:
    batch: list[Doc] = []
    n_tokens = 0
    for doc in docs:
        batch.append(doc)
        n_tokens += len(doc)
        if n_tokens >= MAX_BATCH_TOKENS or len(batch) >= size:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch


@contextmanager
def _explain_failure(source: str, read: Callable[[], bytes]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Can't load {source}: {error}") from None
    except (ValueError, TypeError, KeyError, IndexError) as error:
        data = read()
        ours = THINC_PREFIX in data or THINC_PREFIX.startswith(data)
        if ours and "incomplete" in str(error):
            reason = "it is truncated. Copy or save it again."
        else:
            reason = "it is not a spacy-bilstm model of this architecture."
        raise InputError(f"Can't load {source}: {reason}") from error
