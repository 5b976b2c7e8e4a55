"""What a pipeline predicts, and how sure it is."""

from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..arrays import Floats
from ..pipeline import confidence
from ..pipeline.tagger import BiLSTMTagger

ASSIGNS = {
    "token.is_sent_start": "sent_start",
    **{f"token.{name}": name for name in ("tag", "pos", "morph", "lemma")},
    "doc.ents": "ents",
    "doc.cats": "cats",
}


@dataclass(frozen=True)
class Output:
    name: str
    component: Any
    labels: tuple[str, ...]
    threshold: float | None


def outputs_of(nlp: Language) -> list[Output]:
    outputs = []
    for name, pipe in nlp.pipeline:
        names = [ASSIGNS[a] for a in nlp.get_pipe_meta(name).assigns if a in ASSIGNS]
        if isinstance(pipe, BiLSTMTagger):
            names = list(pipe.label_data)
        is_multilabel = nlp.get_pipe_meta(name).factory.endswith("multilabel")
        threshold = getattr(pipe, "cfg", {})["threshold"] if is_multilabel else None
        labels = tuple(getattr(pipe, "labels", ()))
        by_name = pipe.label_data if isinstance(pipe, BiLSTMTagger) else {}
        outputs += [
            Output(k, pipe, tuple(by_name.get(k, labels)), threshold) for k in names
        ]
    return outputs


def annotate_with_confidence(nlp: Language, docs: list[Doc]) -> list[dict[str, Floats]]:
    """Annotate in place. Return each Doc's probabilities by the output's name."""
    fields = (o.name for o in outputs_of(nlp) if o.name in ("tag", "pos", "morph"))
    names = {"tag": next(fields, "tag"), "entity": "ents"}
    return [
        {names[kind]: values for kind, values in found.items()}
        for found in confidence.annotate_with_confidence(nlp, docs)
    ]
