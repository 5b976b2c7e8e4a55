"""What the encoder's component and the heads' share."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from thinc.api import Optimizer

from ..errors import InputError
from ..models.encoder import NAME, NO_PRETRAINING
from ..models.shim import ModuleShim, shim_of
from ..run import Step, TrainingData, follow_step, step_of
from .batches import batch_docs

GetExamples = Callable[[], Iterable[Example]]

BEFORE_SAVING = "spacy_bilstm.BeforeSaving.v1"
# How thinc's Model.to_bytes begins.
THINC_PREFIX = b"\x84\xa5nodes"
# What `nlp.initialize()` passes when it is given no examples.
PLACEHOLDER_WORDS = ["x", "y", "z"]


class Component(TrainablePipe):
    """Follows the plan of a run, and says why a saved model does not load."""

    _step: Step | None = None

    @property
    def shim(self) -> ModuleShim[Any]:
        return shim_of(self.model)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        is_alone = self.model.layers[0].name == NAME
        for docs in batch_docs(stream, batch_size, is_alone=is_alone):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def continue_on(self, data: TrainingData, nlp: Language) -> None:
        """Get ready to train further on new data, and keep what was learned."""
        raise NotImplementedError

    def finish_update(self, sgd: Optimizer) -> None:
        if self._step is not None:
            follow_step(sgd, self._step)
            self._step = None
        self._step_weights(sgd)

    def rehearse(
        self, examples: Iterable[Example], **settings: Any
    ) -> dict[str, float]:
        raise NotImplementedError(
            f"'{self.name}' can't rehearse. To keep what it knows, train it on its "
            "earlier data together with the new, with --paths.base."
        )

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        with explain_failure(f"the bytes of '{self.name}'", lambda: bytes_data):
            super().from_bytes(bytes_data, exclude=exclude)
        self._prepare()
        return self

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        model_file = Path(path) / "model"
        with explain_failure(str(model_file), model_file.read_bytes):
            super().from_disk(path, exclude=exclude)
        self._prepare()
        return self

    def _prepare(self) -> None:
        """Work out what depends on the tables, which are new."""

    def _step_weights(self, sgd: Optimizer) -> None:
        self.model.finish_update(sgd)

    def _begin_step(self, examples: list[Example], drop: float) -> float:
        """Check a batch, and return the dropout rate for it."""
        validate_examples(examples, f"{type(self).__name__}.update")
        self._step = step_of(examples)
        return drop * (self._step.dropout_scale if self._step else 1)

    def _read_data(
        self, get_examples: GetExamples, nlp: Language | None, *, has_base: bool
    ) -> TrainingData:
        config = nlp.config.interpolate() if nlp else {}
        is_pretrained = config.get("pretraining", {}).get("component") == self.name
        if is_pretrained and config["initialize"]["init_tok2vec"]:
            raise InputError(NO_PRETRAINING)
        examples = list(get_examples())
        validate_examples(examples, f"{type(self).__name__}.initialize")
        if not any(len(example.predicted) for example in examples):
            raise InputError(f"The training data for '{self.name}' has no words.")
        first = examples[0].reference
        if len(examples) == 1 and [t.text for t in first] == PLACEHOLDER_WORDS:
            raise InputError(
                f"'{self.name}' counts its words and characters from the training "
                "data, and learns badly without them. Pass all of it: "
                "nlp.initialize(lambda: examples)."
            )
        if self.shim.is_built and not has_base:
            warnings.warn(
                f"'{self.name}' is already trained, and `initialize` starts it afresh. "
                "To train it further, call nlp.resume_training() instead.",
                stacklevel=3,
            )
        if nlp is not None and not config["training"].get("before_to_disk"):
            # Without it, `spacy train` would save every word of the training data.
            nlp.config["training"]["before_to_disk"] = {"@callbacks": BEFORE_SAVING}
        data = TrainingData.of(examples)
        data.started.add(self.name)
        return data


@contextmanager
def explain_failure(source: str, read: Callable[[], bytes]) -> Iterator[None]:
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
