"""Evaluate a pipeline: one section of the report for each thing that it predicts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language

from ..arrays import Flags
from ..errors import InputError
from ..pipeline.outputs import Output, head_components, outputs_of
from . import tables
from .baselines import run_baselines
from .judgements import (
    NONE,
    Judgements,
    judge,
    predictions_in,
    score_whole_sentences,
)
from .sample import Sample
from .tables import Table

# In the order of the report.
TITLES = {
    "cats": "Classes",
    "ents": "Entities",
    "tag": "Tags",
    "pos": "Parts of speech",
    "lemma": "Lemmas",
    "sent_start": "Sentence starts",
    "morph": "Morphological features",
}
# The outputs that have no set of labels to list and to plot.
UNLISTED = ("lemma", "sent_start")
N_MISTAKES, CONTEXT_WORDS, MAX_SHOWN = 30, 10, 500


class Mistake(NamedTuple):
    """`context` is the text before the mistake, its own, and the text after."""

    context: tuple[str, str, str]
    gold: str
    predicted: str
    confidence: float | None


@dataclass
class Section:
    """`scores` starts with the main score, and `summary` is the tables beside it."""

    output: Output
    title: str
    judgements: Judgements
    scores: Table
    averages: Table
    mistakes: list[Mistake]
    summary: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    # By "training" and "evaluated", the labels that only that data has.
    only_in: dict[str, list[str]] = field(default_factory=dict)

    @property
    def has_labels(self) -> bool:
        return self.output.name not in UNLISTED


def evaluate(nlp: Language, gold: Sample, training: Sample | None) -> list[Section]:
    outputs = outputs_of(nlp)
    classifiers = [output for output in outputs if output.name == "cats"]
    # Of several components that set the same field, only the joint result can be seen.
    others = {output.name: output for output in outputs if output.name != "cats"}
    evaluation = _Evaluation(nlp, gold, training)
    sections = []
    for output in classifiers + [others[name] for name in TITLES if name in others]:
        title, labels = TITLES[output.name], _gold_labels(output, gold)
        if output.name == "cats" and len(classifiers) > 1:
            title += f" of {output.component}"
            labels.intersection_update(output.labels)
        if labels:
            sections.append(evaluation.section(output, title))
    if not sections:
        raise InputError(
            "The data has no labels of a kind that this pipeline predicts. Its "
            f"components are {nlp.pipe_names}."
        )
    return sections


@dataclass
class _Evaluation:
    nlp: Language
    gold: Sample
    training: Sample | None

    @cached_property
    def by_sentence(self) -> Sample:
        return self.gold.predict(self.nlp, self.gold.sentence_edges)

    @cached_property
    def unknown(self) -> Flags | None:
        if not (heads := head_components(self.nlp)):
            return None
        return np.concatenate([heads[0].unknown_words(doc) for doc in self.gold.docs])

    def section(self, output: Output, title: str) -> Section:
        gold, splits = self.gold, output.name == "sent_start"
        # A splitter that is given one sentence at a time has nothing to find.
        sample = gold.predict(self.nlp, gold.edges) if splits else self.by_sentence
        predicted = predictions_in(sample, gold, output)
        judgements = judge(output, gold, predicted, sample.confidences.get(output.name))
        scores = self._scores(output, judgements, predicted)
        averages = tables.averages(output, judgements)
        mistakes = self._mistakes(judgements)
        section = Section(output, title, judgements, scores, averages, mistakes)
        if self.training:
            self._compare(section, self.training)
        if section.has_labels:
            section.details.append(tables.each_label(judgements, output.labels))
        if not splits:
            section.details.append(tables.confused_pairs(judgements))
        section.summary.append(
            tables.thresholds(output, judgements)
            if output.threshold is None
            else tables.multilabel_thresholds(gold, predicted)
        )
        return section

    def _scores(self, output: Output, judgements: Judgements, predicted: Any) -> Table:
        rows: list[list[tables.Cell]] = [
            ["all", tables.count(judgements), judgements.score]
        ]
        measure = "accuracy" if output.threshold is None else "micro F"
        if output.name == "sent_start":
            whole = score_whole_sentences(self.gold, predicted)
            rows.append(["whole sentences", whole.tp + whole.fn, whole.fscore])
        elif self.unknown is not None:
            rows += tables.known_and_unknown(output, judgements, self.unknown)
        measure = {"ents": "micro F", "sent_start": "F"}.get(output.name, measure)
        return Table("Scores", ["", "gold", measure], rows)

    def _compare(self, section: Section, training: Sample) -> None:
        output = section.output
        rows: list[list[tables.Cell]] = [
            [name, judge(output, self.gold, predicted).score]
            for name, predicted in run_baselines(output, training, self.gold)
        ]
        header = ["", section.scores.header[-1]]
        section.summary.append(Table("Simple baselines", header, rows))
        if section.has_labels:
            trained, tested = (_gold_labels(output, s) for s in (training, self.gold))
            section.only_in = {
                "training": sorted(trained - tested),
                "evaluated": sorted(tested - trained),
            }

    def _mistakes(self, judgements: Judgements) -> list[Mistake]:
        wrong = judgements[~judgements.is_right]
        wrong = wrong[np.argsort(-wrong.confidences, kind="stable")[:N_MISTAKES]]
        confidences = [x if x >= 0 else None for x in wrong.confidences.tolist()]
        contexts = map(self._context, wrong.starts.tolist(), wrong.ends.tolist())
        return list(map(Mistake, contexts, wrong.gold, wrong.predicted, confidences))

    def _context(self, start: int, end: int) -> tuple[str, str, str]:
        gold = self.gold
        place = gold.edges.searchsorted(start, side="right")
        first, last = gold.edges[place - 1 : place + 1]
        text = gold.text(start, end)
        if end - start == last - first > 1:
            return text[:MAX_SHOWN] + "…" * (len(text) > MAX_SHOWN), "", ""
        marked = text.rstrip()
        before = gold.text(max(start - CONTEXT_WORDS, first), start)
        after = gold.text(end, min(end + CONTEXT_WORDS, last))
        return before, marked, text[len(marked) :] + after


def _gold_labels(output: Output, sample: Sample) -> set[str]:
    """The labels that the data has for an output."""
    judgements = judge(output, sample, predictions_in(sample, sample, output))
    return set(judgements.gold.tolist()) - {NONE}
