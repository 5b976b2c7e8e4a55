"""What a worker does: load the model once, and turn items into formatted text."""

import threading
import uuid
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language

from ..errors import InputError
from .conllu import format_conllu
from .records import Annotator, Item
from .writers import format_csv, format_jsonl, format_table

FORMATTERS = {"table": format_table, "conllu": format_conllu, "jsonl": format_jsonl}
FORMATS = (*FORMATTERS, "csv")
# Past this many strings, new words are forgotten after each chunk. Doing so from
# the start would keep the common words out of the tokenizer's cache.
MAX_NEW_STRINGS = 100_000

# A cluster's worker may have threads, and a memory zone is not safe among them.
_lock = threading.Lock()


class Formatted(NamedTuple):
    text: str
    n_items: int
    columns: list[str] | None = None


@dataclass(frozen=True)
class Model:
    name: str
    gpu_id: int = -1
    # A cluster outlives a run, and the model's files may change between runs.
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Job:
    model: Model
    format: str
    probabilities: bool = False
    unknown: bool = False

    def annotator(self) -> Annotator:
        nlp, _ = _load_once(self.model)
        return Annotator(nlp, probabilities=self.probabilities, unknown=self.unknown)

    def __call__(self, items: list[Item]) -> Formatted:
        with _lock:
            nlp, n_strings = _load_once(self.model)
            is_full = len(nlp.vocab.strings) > n_strings + MAX_NEW_STRINGS
            with nlp.memory_zone() if is_full else nullcontext():
                records = self.annotator()(items)
                if self.format == "csv":
                    columns, text = format_csv(records)
                    return Formatted(text, len(items), columns)
                return Formatted(FORMATTERS[self.format](records), len(items))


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
    return nlp, len(nlp.vocab.strings)
