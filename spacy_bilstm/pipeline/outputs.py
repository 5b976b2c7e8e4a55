"""What a pipeline's components predict, and how sure they are of it."""

from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..arrays import Floats
from .head import HeadComponent

# The output behind each attribute that a factory may say it assigns.
ASSIGNED = {
    "token.is_sent_start": "sent_start",
    "token.tag": "tag",
    "token.pos": "pos",
    "token.morph": "morph",
    "token.lemma": "lemma",
    "doc.ents": "ents",
    "doc.cats": "cats",
}


@dataclass(frozen=True)
class Output:
    """One thing that a component sets.

    name: one of the values of ASSIGNED
    component: the component's name in the pipeline
    labels: a classifier's classes
    threshold: the least score of a true label; None if the classes are exclusive
    """

    name: str
    component: str
    labels: tuple[str, ...] = ()
    threshold: float | None = None


def outputs_of(nlp: Language) -> list[Output]:
    """Our components declare theirs. Others' are known from their factories."""
    outputs = []
    for name, component in nlp.pipeline:
        assigned = [
            ASSIGNED[a] for a in nlp.get_pipe_meta(name).assigns if a in ASSIGNED
        ]
        for output in getattr(component, "output_names", assigned):
            details = _describe_classes(component) if output == "cats" else {}
            outputs.append(Output(output, name, **details))
    return outputs


def labels_of(nlp: Language) -> tuple[str, ...]:
    """The classes and the entity types."""
    names = [x.component for x in outputs_of(nlp) if x.name in ("cats", "ents")]
    return tuple(label for name in names for label in nlp.pipe_labels.get(name, ()))


def annotate_with_confidence(nlp: Language, docs: list[Doc]) -> list[dict[str, Floats]]:
    """Annotate in place. Give each Doc a probability a token, by the output's name.

    A tagger has them for its first output only.
    """
    confidences: list[dict[str, Floats]] = [{} for _ in docs]
    for _, component in nlp.pipeline if docs else ():
        if hasattr(component, "annotate_with_confidence"):
            found = component.annotate_with_confidence(docs)
            for confidence, own in zip(confidences, found, strict=True):
                confidence.update(own)
        elif hasattr(component, "pipe"):
            docs[:] = list(component.pipe(docs))
        else:
            docs[:] = [component(doc) for doc in docs]
    return confidences


def head_components(nlp: Language) -> list[HeadComponent[Any, Any]]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, HeadComponent)]


def _describe_classes(component: Any) -> dict[str, Any]:
    model = getattr(component, "model", None)
    is_multilabel = getattr(component, "multi_label", None)
    if is_multilabel is None:
        is_multilabel = getattr(model, "attrs", {}).get("multi_label", False)
    threshold = getattr(component, "cfg", {}).get("threshold", 0.5)
    return {
        "labels": tuple(getattr(component, "labels", ())),
        "threshold": threshold if is_multilabel else None,
    }
