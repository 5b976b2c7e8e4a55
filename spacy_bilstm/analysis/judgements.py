"""Set predictions beside gold labels, in one form for tags, entities and classes."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

from ..arrays import Flags, Floats
from ..pipeline.base import HeadComponent
from ..pipeline.ner import BiLSTMEntityRecognizer
from ..pipeline.scorers import chosen_labels
from ..pipeline.tagger import BiLSTMTagger

NONE = "(none)"


class Case(NamedTuple):
    """Two Docs with the same words, and what is known of the predicted one."""

    gold: Doc
    predicted: Doc
    unknown: Flags
    confidences: dict[str, Floats]


class Judgement(NamedTuple):
    """One word, entity or label. Either side may be NONE."""

    gold: str
    predicted: str
    confidence: float | None
    is_unknown: bool
    span: Span


@dataclass(frozen=True)
class Task:
    """One thing that a component predicts: a token's field, "ents" or "cats"."""

    name: str
    judge: Callable[[Case], Iterator[Judgement]]
    threshold: float | None = None

    @property
    def measure(self) -> str:
        is_f = self.name == "ents" or self.threshold is not None
        return "micro F" if is_f else "accuracy"


def tasks_of(component: HeadComponent) -> list[Task]:
    if isinstance(component, BiLSTMTagger):
        return [
            Task(field, partial(_judge_words, field, i == 0))
            for i, field in enumerate(component.label_data)
        ]
    if isinstance(component, BiLSTMEntityRecognizer):
        return [Task("ents", _judge_entities)]
    threshold = component.cfg["threshold"]
    return [Task("cats", partial(_judge_cats, component.labels, threshold), threshold)]


def word_labels(doc: Doc, field: str) -> list[str]:
    """Each token's label; "" if it is missing."""
    if field == "ents":
        return [f"{t.ent_iob_}-{t.ent_type_}".rstrip("-") for t in doc]
    return [doc.vocab.strings[key] for key in doc.to_array(field).tolist()]


def score_labels(judgements: list[Judgement]) -> dict[str, PRFScore]:
    """The scores of each label, commonest first."""
    pairs = Counter((j.gold, j.predicted) for j in judgements)
    scores = {label: PRFScore() for pair in pairs for label in pair}
    for (gold, predicted), count in pairs.items():
        if gold == predicted:
            scores[gold].tp += count
        else:
            scores[gold].fn += count
            scores[predicted].fp += count
    scores.pop(NONE, None)
    return dict(sorted(scores.items(), key=lambda pair: -pair[1].tp - pair[1].fn))


def overall_score(judgements: list[Judgement]) -> float:
    """Micro F, which is the accuracy where neither side is ever NONE."""
    return float(sum(score_labels(judgements).values(), PRFScore()).fscore)


def _judge_words(field: str, has_confidence: bool, case: Case) -> Iterator[Judgement]:
    chances = case.confidences.get("tag") if has_confidence else None
    labels = (word_labels(doc, field) for doc in (case.gold, case.predicted))
    for i, (gold, predicted) in enumerate(zip(*labels, strict=True)):
        if gold and not case.gold[i].is_space:
            chance = None if chances is None else float(chances[i])
            yield Judgement(
                gold, predicted, chance, case.unknown[i], case.gold[i : i + 1]
            )


def _judge_entities(case: Case) -> Iterator[Judgement]:
    gold, predicted = (
        {(entity.start, entity.end): entity.label_ for entity in doc.ents}
        for doc in (case.gold, case.predicted)
    )
    chances = case.confidences.get("entity")
    for start, end in sorted(gold.keys() | predicted.keys()):
        span = case.gold[start:end]
        if all(token.ent_iob for token in span):
            yield Judgement(
                gold.get((start, end), NONE),
                predicted.get((start, end), NONE),
                None if chances is None else float(chances[start:end].min()),
                bool(case.unknown[start:end].any()),
                span,
            )


def _judge_cats(
    labels: tuple[str, ...], threshold: float | None, case: Case
) -> Iterator[Judgement]:
    given = {k: v for k, v in case.gold.cats.items() if v is not None}
    if not given:
        return
    cats = {k: case.predicted.cats.get(k, 0.0) for k in labels}
    gold = chosen_labels(given, None if threshold is None else 0.5)
    chosen = [
        k for k in chosen_labels(cats, threshold) if threshold is None or k in given
    ]
    missed = [label for label in gold if label not in chosen]
    wrong = [label for label in chosen if label not in gold]
    right = [(label, label) for label in gold if label in chosen]
    for true, guess in [*right, *zip_longest(missed, wrong, fillvalue=NONE)]:
        chance = cats[guess] if guess != NONE else 1 - cats.get(true, 0.0)
        yield Judgement(true, guess, chance, bool(case.unknown.any()), case.gold[:])
