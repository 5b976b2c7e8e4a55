"""Save a trained pipeline without the words of its training data."""

import copy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from spacy.language import Language
from spacy.strings import StringStore
from spacy.util import registry


def save_pipeline(nlp: Language, path: str | Path) -> None:
    """`nlp.to_disk`, which would list every word that `nlp` has ever been given."""
    strings = nlp.vocab.strings
    kept = {*_strings_of_language(type(nlp))}
    kept.update(strings[key] for key in nlp.vocab.vectors.key2row if key in strings)
    kept.update(label for labels in nlp.pipe_labels.values() for label in labels)
    nlp.to_disk(path, exclude=["strings"])
    StringStore(sorted(kept)).to_disk(Path(path, "vocab", "strings.json"))


@registry.callbacks("spacy_bilstm.BeforeSaving.v1")
def make_before_saving() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`."""
    return _before_saving


def _before_saving(nlp: Language) -> Language:
    stand_in = copy.copy(nlp)
    stand_in.to_disk = partial(save_pipeline, nlp)  # type: ignore[method-assign,assignment]
    return stand_in


@cache
def _strings_of_language(language: type[Language]) -> list[str]:
    return list(language().vocab.strings)
