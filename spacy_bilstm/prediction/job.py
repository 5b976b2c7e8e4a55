"""What a worker does: load the model once, and turn items into part of an output."""

import threading
import uuid
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from ..errors import InputError
from .formats import FORMATS
from .records import Annotator, Item, Options

# Past this many strings, new words are forgotten after each chunk. Doing so from
# the start would keep the common words out of the tokenizer's cache.
MAX_NEW_STRINGS = 100_000

# A cluster's worker may have threads, and a memory zone is not safe among them.
_lock = threading.Lock()


@dataclass(frozen=True)
class Model:
    """A pipeline by its name, which is all that another process needs to load it."""

    name: str
    gpu_id: int = -1
    # A cluster outlives a run, and the model's files may change between runs.
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def load(self) -> Language:
        return _load_once(self)[0]


@dataclass(frozen=True)
class Job:
    model: Model
    options: Options
    format: str

    def __call__(self, items: list[Item]) -> Any:
        with _lock:
            nlp, n_strings = _load_once(self.model)
            is_full = len(nlp.vocab.strings) > n_strings + MAX_NEW_STRINGS
            with nlp.memory_zone() if is_full else nullcontext():
                predictions = Annotator(nlp, self.options)(items)
                return FORMATS[self.format].make_part(predictions)


def load_model(name: str, gpu_id: int = -1) -> Language:
    if not (Path(name).exists() or spacy.util.is_package(name)):
        raise InputError(f"The model {name!r} is not a folder or an installed package.")
    if Path(name, "model-best").is_dir():
        raise InputError(
            f"{name} is a training folder. Pass {Path(name, 'model-best')}."
        )
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            raise InputError(f"--gpu-id needs a GPU and CuPy. {error}") from None
    try:
        return spacy.load(name)
    except (ValueError, AttributeError) as error:
        raise InputError(f"{name} is not a usable pipeline. {error}") from None


@lru_cache(maxsize=1)
def _load_once(model: Model) -> tuple[Language, int]:
    nlp = load_model(model.name, model.gpu_id)
    if isinstance(nlp.tokenizer, Tokenizer):
        # By default it remembers how it split only the first 10,000 different words.
        nlp.tokenizer.max_cache_size = MAX_NEW_STRINGS
    return nlp, len(nlp.vocab.strings)
