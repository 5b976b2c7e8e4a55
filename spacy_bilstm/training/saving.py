"""Save a trained pipeline: calibrated, and without the words of its training data."""

import copy
import random
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from spacy.language import Language
from spacy.strings import StringStore
from spacy.training import Example
from spacy.util import registry

from .reader import training_data

# More dev data than this would only slow the run: calibration fits a single number.
MAX_CALIBRATION_TEXTS = 2000


def save_pipeline(nlp: Language, path: str | Path) -> None:
    """`nlp.to_disk`, which would list every word that `nlp` has ever been given."""
    strings = nlp.vocab.strings
    kept = {*_strings_of_language(type(nlp))}  # type: ignore[arg-type]
    kept.update(strings[key] for key in nlp.vocab.vectors.key2row if key in strings)
    kept.update(label for labels in nlp.pipe_labels.values() for label in labels)
    nlp.to_disk(path, exclude=["strings"])
    StringStore(sorted(kept)).to_disk(Path(path, "vocab", "strings.json"))


@registry.callbacks("spacy_bilstm.BeforeSaving.v1")
def make_before_saving() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`."""
    return _before_saving


def _before_saving(nlp: Language) -> Language:
    _calibrate(nlp)
    stand_in = copy.copy(nlp)
    stand_in.to_disk = partial(save_pipeline, nlp)  # type: ignore[method-assign]
    return stand_in


def _calibrate(nlp: Language) -> None:
    """Fit the classifiers' temperatures on the run's dev data, if it has any."""
    names = [n for n, pipe in nlp.pipeline if getattr(pipe, "needs_calibration", False)]
    data = training_data(nlp) if names else None
    if data is None or not data.dev:
        return
    dev = random.Random(0).sample(data.dev, min(len(data.dev), MAX_CALIBRATION_TEXTS))
    for name in names:
        # A classifier may listen to an earlier component.
        later = nlp.pipe_names[nlp.pipe_names.index(name) :]
        docs = nlp.pipe((example.predicted.copy() for example in dev), disable=later)
        references = (example.reference for example in dev)
        nlp.get_pipe(name).calibrate([*map(Example, docs, references)])  # type: ignore[attr-defined]


@cache
def _strings_of_language(language: type[Language]) -> list[str]:
    return list(language().vocab.strings)
