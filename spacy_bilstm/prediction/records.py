"""A pipeline's predictions as plain data, which the output formats share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..arrays import Floats
from ..corpus.items import Sentence, Text
from ..errors import InputError
from ..pipeline.outputs import (
    Output,
    annotate_with_confidence,
    head_components,
    outputs_of,
)
from ..pipeline.scorers import chosen_labels
from .words import Words

Item = Sentence | Text
Columns = dict[str, list[Any]]

FIELDS = ("tag", "pos", "morph", "lemma")
# A tagger has probabilities for one field: the first that it learned.
PROBABILITIES = {
    "sent_start": "sentence_probability",
    **dict.fromkeys(["tag", "pos", "morph"], "tag_probability"),
    "lemma": "lemma_probability",
    "ents": "entity_probability",
}
DIGITS = 4


@dataclass(frozen=True)
class Options:
    """What to write besides the labels. docs/commands.md describes each option."""

    probabilities: bool = False
    unknown: bool = False
    top: int | None = None
    min_probability: float | None = None


@dataclass
class Predictions:
    """What was predicted for a chunk of items.

    for_words: columns with a value for each word of the chunk
    for_spans: columns with a list of entities or sentences for each item
    for_texts: columns with a value for each item
    """

    items: list[Item]
    docs: list[Doc]
    for_words: Columns = field(default_factory=dict)
    for_spans: Columns = field(default_factory=dict)
    for_texts: Columns = field(default_factory=dict)

    @cached_property
    def words(self) -> Words:
        return Words(self.docs)

    def for_items(self) -> Columns:
        """All the columns, with a value for each item."""
        lists = {name: self.words.by_doc(v) for name, v in self.for_words.items()}
        return lists | self.for_spans | self.for_texts


def is_blank(item: Item) -> bool:
    return not (item.text if isinstance(item, Text) else "".join(item.words)).strip()


def own_columns(item: Item) -> dict[str, Any]:
    """The columns that an item came with."""
    if isinstance(item, Text):
        return item.row or {"text": item.text}
    if item.row:
        return item.row
    spaces = item.spaces or [True] * len(item.words)
    spaced = [w + " " if s else w for w, s in zip(item.words, spaces, strict=True)]
    others = {"conllu": "\n".join(item.lines)} if item.lines else item.columns
    return {"text": "".join(spaced).rstrip(), **others}


def predicted_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Names for the predictions' columns that the input has not taken."""
    used, chosen = set(taken), []
    for name in names:
        key = f"predicted_{name}"
        while key in used:
            key += "_new"
        used.add(key)
        chosen.append(key)
    return chosen


def rows_of(items: list[Item], columns: Columns) -> Iterator[dict[str, Any]]:
    """Each item's own columns, and then its predictions."""
    usual = predicted_names(columns, ())
    for item, *values in zip(items, *columns.values(), strict=True):
        own = own_columns(item)
        names = usual if own.keys().isdisjoint(usual) else predicted_names(columns, own)
        yield own | dict(zip(names, values, strict=True))


class Annotator:
    def __init__(self, nlp: Language, options: Options) -> None:
        self.nlp, self.options = nlp, options
        outputs = outputs_of(nlp)
        if not outputs:
            raise InputError(
                "The model predicts no sentences, tags, lemmas, entities or classes."
            )
        self.names = {output.name for output in outputs}
        self.classifiers = [output for output in outputs if output.name == "cats"]
        self.labels_words = bool(self.names - {"cats"})
        if (options.top or options.min_probability) and not self.classifiers:
            raise InputError("--top and --min-probability need a text classifier.")
        self.heads = head_components(nlp)
        if options.unknown and not self.heads:
            raise InputError("--unknown needs a model with a spacy-bilstm component.")

    def __call__(self, items: list[Item]) -> Predictions:
        docs = [
            self.nlp.make_doc(item.text)
            if isinstance(item, Text)
            else Doc(self.nlp.vocab, words=item.words, spaces=item.spaces)
            for item in items
        ]
        confidences = []
        if self.options.probabilities:
            confidences = annotate_with_confidence(self.nlp, docs)
        else:
            docs = list(self.nlp.pipe(docs))
        predictions = Predictions(items, docs)
        if self.labels_words or self.options.unknown:
            predictions.for_words = self._word_columns(predictions, confidences)
            predictions.for_spans = self._span_columns(predictions)
        for item, doc in zip(items, docs, strict=True) if self.classifiers else ():
            # spaCy's own classifiers have a class even for no text.
            if is_blank(item):
                doc.cats = {}
        for output in self.classifiers:
            prefix = f"{output.component}_" if len(self.classifiers) > 1 else ""
            for name, values in self._class_columns(output, docs).items():
                predictions.for_texts[prefix + name] = values
        return predictions

    def _word_columns(
        self, predictions: Predictions, confidences: list[dict[str, Floats]]
    ) -> Columns:
        words = predictions.words
        columns: Columns = {"word": words.forms}
        columns |= {k: words.strings(k.upper()) for k in FIELDS if k in self.names}
        if "ents" in self.names:
            types = words.strings("ENT_TYPE")
            tags = columns["entity"] = [f"I-{k}" if k else "O" for k in types]
            for start, _ in (span for spans in words.entities for span in spans):
                tags[start] = f"B-{types[start]}"
        for name in confidences[0] if confidences else ():
            values = words.select([found[name] for found in confidences])
            columns[PROBABILITIES[name]] = values.astype(float).round(DIGITS).tolist()
        if self.options.unknown:
            flags = [self.heads[0].unknown_words(doc) for doc in predictions.docs]
            columns["unknown"] = words.select(flags).tolist()
        if "sent_start" in self.names:
            numbers = columns["sentence"] = []
            for spans in words.sentences:
                for number, (start, end) in enumerate(spans, 1):
                    numbers += [number] * (end - start)
        return columns

    def _span_columns(self, predictions: Predictions) -> Columns:
        words, columns = predictions.words, {}
        if "ents" in self.names:
            columns["entities"] = list(_entities(words, predictions.for_words))
        if "sent_start" in self.names:
            columns["sentences"] = [
                [{"text": text, "start": start, "end": end} for text, start, end in doc]
                for doc in words.describe(words.sentences)
            ]
        return columns

    def _class_columns(self, output: Output, docs: list[Doc]) -> Columns:
        least, top = self.options.min_probability, self.options.top
        scores = [
            {k: float(doc.cats[k]) for k in output.labels or doc.cats if k in doc.cats}
            for doc in docs
        ]
        columns: Columns = {}
        if output.threshold is None:
            best = [max(cats, key=cats.__getitem__, default="") for cats in scores]
            pairs = list(zip(scores, best, strict=True))
            columns["label"] = [
                label if cats and cats[label] >= (least or 0) else None
                for cats, label in pairs
            ]
            columns["probability"] = [_round(cats.get(label)) for cats, label in pairs]
        else:
            threshold = output.threshold if least is None else least
            columns["labels"] = [chosen_labels(cats, threshold) for cats in scores]
        if top:
            ranked = [_best(cats, top, least or 0) for cats in scores]
            columns["top_labels"] = [list(cats) for cats in ranked]
            columns["top_probabilities"] = [[*map(_round, c.values())] for c in ranked]
        for label in output.labels if self.options.probabilities else ():
            columns[f"probability_{label}"] = [_round(c.get(label)) for c in scores]
        return columns


def _entities(words: Words, columns: Columns) -> Iterator[list[dict[str, Any]]]:
    probabilities = columns.get("entity_probability")
    for spans, found in zip(
        words.entities, words.describe(words.entities), strict=True
    ):
        entities = []
        for (first, last), (text, start, end) in zip(spans, found, strict=True):
            label = columns["entity"][first].removeprefix("B-")
            entities.append({"text": text, "label": label, "start": start, "end": end})
            if probabilities:
                entities[-1]["probability"] = min(probabilities[first:last])
        yield entities


def _best(cats: dict[str, float], count: int, least: float) -> dict[str, float]:
    labels = sorted(cats, key=cats.__getitem__, reverse=True)[:count]
    return {label: cats[label] for label in labels if cats[label] >= least}


def _round(probability: float | None) -> float | None:
    return None if probability is None else round(probability, DIGITS)
