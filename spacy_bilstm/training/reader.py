"""The corpus reader for `spacy train`."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_object, registry
from wasabi import msg

from ..corpus.docs import read_docs
from ..corpus.files import list_files
from ..corpus.items import Settings, Summary
from ..errors import InputError, check_range
from ..run import RunExample, TrainingData
from .checks import check_data
from .examples import Cut, make_examples
from .holdout import hold_out

NAME = "spacy_bilstm.Corpus.v1"
# Where a run is scored on its own training data, it is on at most so many examples.
MAX_SCORED = 1000
SCORES = {
    "TAG": ["tag_acc"],
    "POS": ["pos_acc"],
    "MORPH": ["morph_acc"],
    "LEMMA": ["lemma_acc"],
    "ENT_IOB": ["ents_f", "ents_p", "ents_r"],
}

Augmenter = Callable[[Language, Example], Iterable[Example]]


@dataclass(frozen=True)
class Corpus:
    """It reads for a run if it is the one that the pipeline's config names."""

    path: Path | None
    settings: Settings
    gold_preproc: bool = False
    limit: int = 0
    augmenter: Augmenter | None = field(default=None, compare=False)
    taught: Path | None = None

    def __call__(self, nlp: Language) -> Iterator[Example]:
        train, dev = _configured_corpora(nlp)
        data = None
        if self == train or (self == dev and (dev.path is None or _Run.of(nlp))):
            run = _Run.get(nlp, train, dev)
            originals, data = (
                (run.train, run.data) if self == train else (run.dev, None)
            )
        else:
            summary = Summary()
            originals = self.cut(self.read(nlp, summary), nlp, summary)
            print(f"Read {self.path}: {summary}")
        for original in originals:
            # Callers may annotate the predicted Doc, which must not last.
            copy = RunExample(original.predicted.copy(), original.reference)
            for example in self.augmenter(nlp, copy) if self.augmenter else [copy]:
                if example is not copy:
                    example = RunExample(example.predicted, example.reference)
                example.data, example.text_id = data, original.text_id
                yield example

    def read(self, nlp: Language, summary: Summary) -> list[Doc]:
        if self.path is None:
            raise InputError("There is no training data. Pass --paths.train.")
        docs = read_docs(self.path, nlp, self.settings_for(nlp), summary)
        return list(filter(len, docs))

    def settings_for(self, nlp: Language) -> Settings:
        factories = nlp.pipe_factories.values()
        multilabel = any(name.endswith("multilabel") for name in factories)
        return replace(self.settings, multilabel=multilabel)

    def cut(
        self, docs: list[Doc], nlp: Language, summary: Summary, *, is_dev: bool = False
    ) -> list[RunExample]:
        cut = Cut.SENTENCES if self.gold_preproc else Cut.RUNS
        if _splits_sentences(nlp):
            # Given a sentence at a time, a splitter would have nothing to find.
            cut = (
                Cut.DOCUMENTS if is_dev else cut if self.gold_preproc else Cut.LONG_RUNS
            )
        generator = random.Random(0)
        examples = [
            example
            for doc in docs
            for example in make_examples(doc, nlp, cut, generator, summary)
        ]
        if 0 < self.limit < len(examples):
            # A sample, because the first rows of a sorted file have a single class.
            return generator.sample(examples, self.limit)
        return examples


class _Run:
    """The data of a run. It stays with the pipeline, and is read once.

    `spacy train` makes each reader twice, and calls it for each component and for
    each evaluation.
    """

    KEY = "_spacy_bilstm_run"

    def __init__(self, nlp: Language, train: Corpus, dev: Corpus | None) -> None:
        self.stamp = _stamp(train, dev)
        summary = Summary()
        docs, held_out = train.read(nlp, summary), list[Doc]()
        if dev is not None and dev.path is None:
            docs, held_out = hold_out(docs)
        self.train = train.cut(docs, nlp, summary)
        print(f"Read {train.path}: {summary}")
        self.data = TrainingData(list(self.train))
        self.data.on_start = partial(_continue_sourced, nlp, self.data)
        self.dev: list[RunExample] = []
        settings = replace(train.settings_for(nlp), known_labels=tuple(summary.labels))
        if dev is not None:
            self._read_dev(nlp, _inherit_settings(dev, settings), docs, held_out)
            _drop_unscorable(nlp, self.dev)
        for warning in check_data(nlp, self.data.gold, self.data.dev):
            msg.warn(warning)
        if train.taught is not None:
            self._read_taught(nlp, train.taught, settings)

    @classmethod
    def of(cls, nlp: Language) -> "_Run | None":
        return vars(nlp).get(cls.KEY)

    @classmethod
    def get(cls, nlp: Language, train: Corpus | None, dev: Corpus | None) -> "_Run":
        if train is None:
            raise InputError("There is no dev data. Pass --paths.dev.")
        run = cls.of(nlp)
        if run is None or run.stamp != _stamp(train, dev):
            run = vars(nlp)[cls.KEY] = cls(nlp, train, dev)
        return run

    def _read_dev(
        self, nlp: Language, dev: Corpus, trained: list[Doc], held_out: list[Doc]
    ) -> None:
        summary = Summary()
        docs = held_out if dev.path is None else dev.read(nlp, summary)
        self.dev = dev.cut(docs or trained, nlp, summary, is_dev=True)
        self.data.dev = list(self.dev) if docs else []
        if dev.path is not None:
            print(f"Read {dev.path}: {summary}")
        elif docs:
            msg.info(
                f"With no --paths.dev, {len(docs):,} of the {len(docs + trained):,} "
                "training Docs are held out, to score the run on."
            )
        else:
            self.dev = self.dev[:: -(-len(self.dev) // MAX_SCORED)]
            msg.warn(
                "There is no --paths.dev, and too little data to hold any out. The run "
                "trains on it all, and its scores, on that same data, are too high."
            )

    def _read_taught(self, nlp: Language, path: Path, settings: Settings) -> None:
        from .taught import TaughtCorpus

        taught = self.data.taught = TaughtCorpus(path, nlp, settings)
        print(f"Read {path}: {taught.summary}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled pipeline leaves its training data behind."""
        return type(None), ()


def training_data(nlp: Language) -> TrainingData | None:
    """The data of the pipeline's run, if that uses this reader."""
    train, dev = _configured_corpora(nlp)
    return None if train is None else _Run.get(nlp, train, dev).data


def _configured_corpora(nlp: Language) -> tuple[Corpus | None, Corpus | None]:
    config = nlp.config.interpolate()

    def make(role: str) -> Corpus | None:
        with suppress(KeyError):
            section = dot_to_object(config, config["training"][f"{role}_corpus"])
            if section["@readers"] == NAME:
                return registry.resolve({role: {**section, "augmenter": None}})[role]
        return None

    return make("train"), make("dev")


def _inherit_settings(dev: Corpus, train: Settings) -> Corpus:
    """The dev file is read like the training file, but for its own settings."""
    own = {k: v for k, v in vars(dev.settings).items() if v not in (None, ())}
    return replace(dev, settings=replace(train, **own))


def _drop_unscorable(nlp: Language, dev: list[RunExample]) -> None:
    """A field that the dev data lacks would count as 0 in the run's score."""
    weights = nlp.config["training"]["score_weights"]
    for attribute, names in SCORES.items():
        if not any(example.reference.has_annotation(attribute) for example in dev):
            weights.update({name: None for name in names if name in weights})


def _stamp(train: Corpus, dev: Corpus | None) -> Any:
    paths = [train.path, train.taught, dev and dev.path]
    files = [file for path in paths if path for file in list_files(path)]
    return train, dev, [(f, f.stat().st_mtime_ns, f.stat().st_size) for f in files]


def _splits_sentences(nlp: Language) -> bool:
    metas = map(nlp.get_pipe_meta, nlp.component_names)
    return any("token.is_sent_start" in meta.assigns for meta in metas)


def _continue_sourced(nlp: Language, data: TrainingData) -> None:
    """spaCy does not initialize a sourced component, so it has yet to see the data."""
    frozen = nlp.config.interpolate()["training"]["frozen_components"]
    for name, component in nlp.pipeline:
        if hasattr(component, "continue_on") and name not in {*frozen, *data.started}:
            component.continue_on(data, nlp)


@registry.readers(NAME)
def make_corpus(
    path: Path | None,
    *,
    taught: Path | None = None,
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
) -> Corpus:
    """docs/data-formats.md describes the settings."""
    check_range("limit", limit, 0)
    if isinstance(label_names, list):
        label_names = ",".join(label_names)
    settings = Settings(
        text_column=None if text_column is None else str(text_column),
        label_column=None if label_column is None else str(label_column),
        encoding=encoding,
        format=format,
        header=header,
        label_separator=label_separator,
        label_names=label_names,
        sheet=None if sheet is None else str(sheet),
        quotes=quotes,
    )
    path, taught = (None if p is None else Path(p) for p in (path, taught))
    return Corpus(path, settings, gold_preproc, limit, augmenter, taught)
