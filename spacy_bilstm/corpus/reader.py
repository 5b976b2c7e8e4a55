"""The corpus reader for `spacy train`."""

import random
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..errors import InputError, check_range
from .docs import read_docs
from .examples import make_examples
from .files import list_files
from .items import Settings, Summary

Augmenter = Callable[[Language, Example], Iterable[Example]]

# `spacy train` makes each reader twice, and calls it for each component and each
# evaluation. A pipeline's examples are kept for as long as it lives.
_examples: weakref.WeakKeyDictionary[Language, dict[Any, tuple[Any, list[Example]]]] = (
    weakref.WeakKeyDictionary()
)


@dataclass(frozen=True)
class Corpus:
    path: Path | None
    settings: Settings
    gold_preproc: bool = False
    limit: int = 0
    augmenter: Augmenter | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if self.path is None:
            raise InputError(
                "A corpus has no path. Pass --paths.train and --paths.dev."
            )
        stamps = [
            (f, f.stat().st_mtime_ns, f.stat().st_size) for f in list_files(self.path)
        ]
        kept = _examples.setdefault(nlp, {})
        key = replace(self, augmenter=None)
        if key not in kept or kept[key][0] != stamps:
            kept[key] = stamps, self._read(self.path, nlp)
        for original in kept[key][1]:
            # Callers may annotate the predicted Doc, which must not last.
            example = Example(original.predicted.copy(), original.reference)
            yield from self.augmenter(nlp, example) if self.augmenter else [example]

    def _read(self, path: Path, nlp: Language) -> list[Example]:
        settings = replace(self.settings, multilabel=takes_several_labels(nlp))
        summary, chance = Summary(), random.Random(0)
        examples = [
            example
            for doc in read_docs(path, nlp, settings, summary)
            if len(doc)
            for example in make_examples(doc, nlp, self.gold_preproc, chance, summary)
        ]
        print(f"Read {path}: {summary}")
        if 0 < self.limit < len(examples):
            # A sample, because the first rows of a sorted file have a single class.
            return chance.sample(examples, self.limit)
        return examples


def takes_several_labels(nlp: Language) -> bool:
    return any(name.endswith("multilabel") for name in nlp.pipe_factories.values())


@registry.readers("spacy_bilstm.Corpus.v1")
def make_corpus(
    path: Path | None,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    encoding: str | None = None,
    format: str | None = None,
    header: bool | None = None,
    label_separator: str | None = None,
    label_names: str | list[str] | None = None,
    sheet: str | int | None = None,
    quotes: bool | None = None,
    gold_preproc: bool = False,
    limit: int = 0,
    augmenter: Callable[..., Any] | None = None,
) -> Callable[[Language], Iterable[Example]]:
    """docs/data-formats.md describes the settings."""
    check_range("limit", limit, 0)
    settings = Settings(
        text_column=None if text_column is None else str(text_column),
        label_column=None if label_column is None else str(label_column),
        encoding=encoding,
        format=format,
        header=header,
        label_separator=label_separator,
        label_names=",".join(label_names)
        if isinstance(label_names, list)
        else label_names,
        sheet=None if sheet is None else str(sheet),
        quotes=quotes,
    )
    return Corpus(
        None if path is None else Path(path), settings, gold_preproc, limit, augmenter
    )
