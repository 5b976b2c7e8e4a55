"""What every teacher can do, and the teacher that is a trained spaCy pipeline."""

from collections.abc import Callable
from typing import Protocol

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..pipeline.outputs import labels_of, outputs_of
from ..pipeline.scorers import chosen_labels
from .fields import FIELDS

PIPELINE_BATCH = 32


class Teacher(Protocol):
    # Its tokenizer makes the words of untokenized text.
    nlp: Language

    @property
    def fields(self) -> list[str]:
        """The fields that it may set."""

    @property
    def exclusive(self) -> bool:
        """Whether it gives each text exactly one class."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Its classes and entity types."""

    def label(self, docs: list[Doc], advance: Callable[[float], object]) -> list[Doc]:
        """`advance` is told each further share of the work that is done."""


class PipelineTeacher:
    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        self.labels = labels_of(nlp)
        outputs = outputs_of(nlp)
        self.classifiers = [output for output in outputs if output.name == "cats"]
        self.exclusive = [output.threshold for output in self.classifiers] == [None]
        declared = {output.name for output in outputs}
        # An attribute ruler declares nothing, and may set any other field of words.
        if declared - {"cats"}:
            declared |= {*FIELDS} - {"cats", "ents"}
        self.fields = [field for field in FIELDS if field in declared]
        if not self.fields:
            raise InputError("The teacher predicts no classes, tags or entities.")

    def label(self, docs: list[Doc], advance: Callable[[float], object]) -> list[Doc]:
        n_tokens = sum(map(len, docs))
        labelled = []
        batch_size = min(self.nlp.batch_size, PIPELINE_BATCH)
        for doc in self.nlp.pipe(docs, batch_size=batch_size):
            for classifier in self.classifiers:
                scores = {label: doc.cats[label] for label in classifier.labels}
                true = chosen_labels(scores, classifier.threshold)
                doc.cats |= {label: float(label in true) for label in scores}
            labelled.append(doc)
            advance(len(doc) / n_tokens)
        if sum(map(len, labelled)) != n_tokens:
            raise InputError(
                "The teacher merges or splits tokens. Save it without the component "
                "that does so, such as merge_entities."
            )
        return labelled
