"""One HTML page on a pipeline's scores and mistakes."""

from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs
from spacy.language import Language

from . import plots
from .neighbours import character_embeddings, character_encoder
from .sample import Sample, commonest_labels
from .sections import Section
from .tables import show

MIN_MAP_WORDS, MAX_MAP_WORDS = 20, 1000


def render_report(
    nlp: Language, gold: Sample, sections: list[Section], title: str
) -> str:
    template = (Path(__file__).parent / "report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["show"] = show
    return environment.from_string(template).render(
        title=title,
        sections=[(section, _figures(section)) for section in sections],
        word_map=_word_map(nlp, gold, sections),
        plotly=get_plotlyjs(),
    )


def main_scores(sections: list[Section]) -> list[str]:
    """A line for each section, for a terminal."""
    width = max(len(section.title) for section in sections)
    lines = []
    for section in sections:
        (_, count, score), *groups = section.scores.rows
        measure = section.scores.header[-1]
        line = f"{section.title:{width}}  {measure:8} {show(score):>6} on {show(count)}"
        others = [
            f"{row[0]} {show(row[-1])}" for row in [*section.averages.rows, *groups]
        ]
        lines.append(f"{line} ({', '.join(others)})" if others else line)
    return lines


def _figures(section: Section) -> dict[str, str]:
    if not section.has_labels:
        return {}
    scores = section.judgements.by_label()
    confusion = plots.confusion(section.judgements.pairs, list(scores))
    return {
        "Distribution of labels": _embed(plots.distribution(scores)),
        "Confusion matrix": _embed(confusion),
    }


def _word_map(nlp: Language, gold: Sample, sections: list[Section]) -> str | None:
    """The commonest words, each with its commonest tag.

    A word's spelling tells its part of speech, but hardly its text's class or the type
    of its entity, so a map of those would be noise.
    """
    judged = {section.output.name: section.judgements for section in sections}
    judgements = judged.get("pos") or judged.get("tag")
    if not judgements or character_encoder(nlp) is None:
        return None
    words = gold.words[judgements.starts].tolist()
    usual = commonest_labels(words, judgements.gold)
    common = {w: usual[w] for w, _ in Counter(words).most_common(MAX_MAP_WORDS)}
    if len(common) < MIN_MAP_WORDS or len(set(common.values())) < 2:
        return None
    return _embed(plots.word_map(common, character_embeddings(nlp, list(common))))


def _embed(figure: Any) -> str:
    config = {"displayModeBar": False}
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config=config))
