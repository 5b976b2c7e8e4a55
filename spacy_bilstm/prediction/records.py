"""A pipeline's predictions as plain data, which the output formats share."""

from dataclasses import dataclass, field
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..arrays import Floats
from ..corpus.items import Sentence, Text
from ..errors import InputError
from ..pipeline.confidence import annotate_with_confidence, head_components
from ..pipeline.scorers import chosen_labels
from ..pipeline.tagger import BiLSTMTagger

Item = Sentence | Text

FIELDS = ("tag", "pos", "morph", "lemma")
DIGITS = 4


@dataclass
class Record:
    """One input and its predictions.

    words: a value for each token that is not whitespace, by the column's name
    whole: the values for the text as a whole
    """

    item: Item
    doc: Doc
    words: dict[str, list[Any]] = field(default_factory=dict)
    whole: dict[str, Any] = field(default_factory=dict)

    @property
    def row(self) -> dict[str, Any]:
        """The input's own columns."""
        if isinstance(self.item, Sentence):
            return {"text": self.doc.text.rstrip()}
        return self.item.row or {"text": self.item.text}


class Annotator:
    def __init__(self, nlp: Language, *, probabilities: bool, unknown: bool) -> None:
        self.nlp = nlp
        self.probabilities = probabilities
        heads = head_components(nlp)
        if unknown and not heads:
            raise InputError("--unknown needs a model with a spacy-bilstm component.")
        self.unknown_words = heads[0].unknown_words if unknown else None
        assigned: set[str] = set()
        self.classifiers: list[Any] = []
        for name, component in nlp.pipeline:
            assigns = nlp.get_pipe_meta(name).assigns
            if isinstance(component, BiLSTMTagger):
                assigns = [f"token.{learned}" for learned in component.label_data]
            if "doc.cats" in assigns:
                self.classifiers.append(component)
            assigned.update(assigns)
        self.fields = [name for name in FIELDS if f"token.{name}" in assigned]
        self.has_entities = "doc.ents" in assigned
        self.labels_words = bool(self.fields or self.has_entities)
        if not (self.labels_words or self.classifiers):
            raise InputError(
                "The model has no tagger, entity recognizer or classifier."
            )

    def __call__(self, items: list[Item]) -> list[Record]:
        docs = [
            self.nlp.make_doc(item.text)
            if isinstance(item, Text)
            else Doc(self.nlp.vocab, words=item.words, spaces=item.spaces)
            for item in items
        ]
        if self.probabilities:
            confidences = annotate_with_confidence(self.nlp, docs)
        else:
            docs, confidences = list(self.nlp.pipe(docs)), [{}] * len(docs)
        return list(map(self._record, items, docs, confidences))

    def _record(self, item: Item, doc: Doc, confidences: dict[str, Floats]) -> Record:
        record = Record(item, doc)
        if self.labels_words or self.unknown_words:
            record.words = self._word_columns(doc, confidences)
        if self.has_entities:
            record.whole["entities"] = [
                {
                    "text": entity.text,
                    "label": entity.label_,
                    "start": entity.start_char,
                    "end": entity.end_char,
                }
                for entity in doc.ents
            ]
        for component in self.classifiers:
            prefix = f"{component.name}_" if len(self.classifiers) > 1 else ""
            cats = {label: doc.cats[label] for label in component.labels}
            if component.multi_label:
                threshold = component.cfg["threshold"]
                record.whole[f"{prefix}labels"] = chosen_labels(cats, threshold)
            else:
                [label] = chosen_labels(cats, None)
                record.whole[f"{prefix}label"] = label
                record.whole[f"{prefix}probability"] = round(cats[label], DIGITS)
            if self.probabilities:
                for label, value in cats.items():
                    record.whole[f"{prefix}probability_{label}"] = round(value, DIGITS)
        return record

    def _word_columns(
        self, doc: Doc, confidences: dict[str, Floats]
    ) -> dict[str, list[Any]]:
        table = doc.to_array(["IS_SPACE", "ORTH", *self.fields])
        is_word = table[:, 0] == 0
        string = doc.vocab.strings.__getitem__
        columns: dict[str, list[Any]] = {
            name: list(map(string, hashes))
            for name, hashes in zip(
                ["word", *self.fields], table[is_word, 1:].T.tolist(), strict=True
            )
        }
        if self.has_entities:
            columns["entity"] = [
                f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O"
                for token in doc
                if not token.is_space
            ]
        for kind, values in confidences.items():
            rounded = values[is_word].astype(float).round(DIGITS)
            columns[f"{kind}_probability"] = rounded.tolist()
        if self.unknown_words:
            columns["unknown"] = self.unknown_words(doc)[is_word].tolist()
        return columns
