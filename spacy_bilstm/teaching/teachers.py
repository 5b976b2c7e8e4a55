"""What every teacher can do, and the teacher that is a trained spaCy pipeline."""

from collections.abc import Callable
from typing import Any, Protocol

from spacy.language import Language
from spacy.pipeline import MultiLabel_TextCategorizer
from spacy.tokens import Doc

from ..errors import InputError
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

    def label(self, docs: list[Doc], advance: Callable[[float], object]) -> list[Doc]:
        """`advance` is told each further share of the work that is done."""


class PipelineTeacher:
    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        assigns = {name: nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names}
        self.classifiers: list[Any] = [
            component for name, component in nlp.pipeline if "doc.cats" in assigns[name]
        ]
        self.exclusive = len(self.classifiers) == 1 and not _is_multilabel(
            self.classifiers[0]
        )
        self.fields = ["cats"] if self.classifiers else []
        # Rulers set more than they declare, so any field of words may be there.
        if any(
            name.startswith("token.") or name in ("doc.ents", "doc.sents")
            for names in assigns.values()
            for name in names
        ):
            self.fields += [field for field in FIELDS if field != "cats"]
        if not self.fields:
            raise InputError("The teacher predicts no classes, tags or entities.")

    def label(self, docs: list[Doc], advance: Callable[[float], object]) -> list[Doc]:
        n_tokens = sum(map(len, docs))
        labelled = []
        batch_size = min(self.nlp.batch_size, PIPELINE_BATCH)
        for doc in self.nlp.pipe(docs, batch_size=batch_size):
            for classifier in self.classifiers:
                scores = {label: doc.cats[label] for label in classifier.labels}
                several = _is_multilabel(classifier)
                true = chosen_labels(
                    scores, classifier.cfg["threshold"] if several else None
                )
                doc.cats |= {label: float(label in true) for label in scores}
            labelled.append(doc)
            advance(len(doc) / n_tokens)
        if sum(map(len, labelled)) != n_tokens:
            raise InputError(
                "The teacher merges or splits tokens. Save it without the component "
                "that does so, such as merge_entities."
            )
        return labelled


def _is_multilabel(classifier: object) -> bool:
    return bool(getattr(classifier, "multi_label", False)) or isinstance(
        classifier, MultiLabel_TextCategorizer
    )
