"""One HTML page on a pipeline's scores and mistakes."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..errors import InputError
from ..pipeline.confidence import annotate_with_confidence, head_components
from . import plots
from .baselines import run_baselines
from .judgements import (
    NONE,
    Case,
    Judgement,
    Task,
    overall_score,
    score_labels,
    tasks_of,
)
from .neighbours import character_embeddings, character_encoder

TITLES = {
    "tag": "Tags",
    "pos": "Parts of speech",
    "morph": "Morphological features",
    "ents": "Entities",
    "cats": "Classes",
}
N_MISTAKES, N_MAP_WORDS = 30, 1000
CONTEXT_WORDS, MAX_SHOWN = 10, 500


def render_report(
    nlp: Language, examples: list[Example], training: list[Example], title: str
) -> str:
    """Each example's two Docs must have the same words. `training` may be empty."""
    gold = [example.reference for example in examples]
    predicted, confidences = [], []
    for docs in minibatch((example.predicted.copy() for example in examples), 100):
        confidences += annotate_with_confidence(nlp, docs)
        predicted += docs
    sections, judged = [], {}
    for component in head_components(nlp):
        unknown = map(component.unknown_words, gold)
        cases = list(map(Case, gold, predicted, unknown, confidences))
        for task in tasks_of(component):
            if judgements := _judge(task, cases):
                judged[task.name] = judgements
                sections.append(_section(task, judgements))
                if training:
                    references = [example.reference for example in training]
                    sections[-1] |= _comparison(task, cases, references)
    if not sections:
        raise InputError(
            "The data has no labels of a kind that a spacy-bilstm component of this "
            f"pipeline predicts. Its components are {nlp.pipe_names}."
        )
    template = (Path(__file__).parent / "report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["percent"] = lambda share: f"{100 * share:.2f}"
    return environment.from_string(template).render(
        title=title,
        sections=sections,
        word_map=_word_map(nlp, judged.get("pos") or next(iter(judged.values()))),
        plotly=get_plotlyjs(),
    )


def _judge(task: Task, cases: list[Case]) -> list[Judgement]:
    return [judgement for case in cases for judgement in task.judge(case)]


def _section(task: Task, judgements: list[Judgement]) -> dict[str, Any]:
    scores = score_labels(judgements)
    known = [j for j in judgements if not j.is_unknown]
    unknown = [j for j in judgements if j.is_unknown]
    groups = {"all": judgements, "known words": known, "unknown words": unknown}
    if task.name in ("cats", "ents"):
        groups = {
            "all": judgements,
            "only known words": known,
            "an unknown word": unknown,
        }
    mistakes = [j for j in judgements if j.gold != j.predicted and j.confidence]
    mistakes.sort(key=lambda j: -(j.confidence or 0))
    return {
        "title": TITLES[task.name],
        "measure": task.measure,
        "groups": [(k, len(v), overall_score(v)) for k, v in groups.items() if v],
        "scores": scores,
        "distribution": _embed(plots.distribution(scores)),
        "confusion": _embed(plots.confusion(judgements, list(scores))),
        "mistakes": [(j, _context(j)) for j in mistakes[:N_MISTAKES]],
        "baselines": None,
    }


def _comparison(task: Task, cases: list[Case], training: list[Doc]) -> dict[str, Any]:
    baselines = {}
    for name, docs in run_baselines(task, training, [case.gold for case in cases]):
        guesses = [
            Case(case.gold, doc, case.unknown, {})
            for case, doc in zip(cases, docs, strict=True)
        ]
        baselines[name] = overall_score(_judge(task, guesses))
    trained, tested = (
        {
            j.gold
            for j in _judge(
                task, [Case(d, d, d.to_array("ORTH") == 0, {}) for d in docs]
            )
        }
        - {NONE}
        for docs in (training, [case.gold for case in cases])
    )
    return {
        "baselines": baselines,
        "only_trained": sorted(trained - tested),
        "only_tested": sorted(tested - trained),
    }


def _context(judgement: Judgement) -> tuple[str, str, str]:
    span = judgement.span
    if len(span) == len(span.doc) > 1:
        return span.text[:MAX_SHOWN] + "…" * (len(span.text) > MAX_SHOWN), "", ""
    before = span.doc[max(span.start - CONTEXT_WORDS, 0) : span.start].text_with_ws
    after = span[-1].whitespace_ + span.doc[span.end : span.end + CONTEXT_WORDS].text
    return before, span.text, after


def _word_map(nlp: Language, judgements: list[Judgement]) -> str | None:
    """The commonest labelled words, each with its commonest gold label."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for judgement in judgements:
        for token in judgement.span if judgement.gold != NONE else ():
            if not token.is_space:
                labels[token.text][judgement.gold] += 1
    common = sorted(labels, key=lambda word: -labels[word].total())[:N_MAP_WORDS]
    if character_encoder(nlp) is None or len(common) < 5:
        return None
    words = {word: labels[word].most_common(1)[0][0] for word in common}
    return _embed(plots.word_map(words, character_embeddings(nlp, common)))


def _embed(figure: Any) -> str:
    config = {"displayModeBar": False}
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config=config))
