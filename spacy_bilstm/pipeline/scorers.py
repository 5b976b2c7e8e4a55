"""The components' scores, under spaCy's usual keys."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from spacy import scorer as spacy_scorer
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import registry

from ..arrays import Flags
from ..features.words import MISSING, align

Scorer = Callable[..., dict[str, Any]]


def score_tags(
    examples: Iterable[Example],
    *,
    fields: list[str],
    unknown_words: Callable[[Doc], Flags],
    **_: Any,
) -> dict[str, Any]:
    examples = list(examples)
    scores: dict[str, Any] = {}
    for field in fields:
        getter = _morph_key if field == "morph" else getattr
        scores |= spacy_scorer.Scorer.score_token_attr(examples, field, getter=getter)
    if "morph" in fields:
        scores |= spacy_scorer.Scorer.score_token_attr_per_feat(
            examples, "morph", getter=_morph_key
        )
    right, total = np.zeros((2, len(fields)))
    for example in examples:
        unknown = unknown_words(example.predicted)
        if unknown.any():
            gold, guesses = (
                doc.to_array([*fields]).view(np.int64).reshape(-1, len(fields))
                for doc in (example.reference, example.predicted)
            )
            gold = align(example, gold)[unknown]
            judged = (gold != 0) & (gold != MISSING)
            right += (judged & (gold == guesses[unknown])).sum(0)
            total += judged.sum(0)
    for field, n_right, n_words in zip(fields, right, total, strict=True):
        scores[f"{field}_acc_unknown"] = float(n_right / n_words) if n_words else None
    return _without_none(scores)


def score_cats(
    examples: Iterable[Example],
    *,
    labels: Iterable[str],
    threshold: float | None,
    positive_label: str | None = None,
    **_: Any,
) -> dict[str, Any]:
    """spaCy's scores, and `cats_accuracy`: the share of texts with no mistake."""
    examples = [example for example in examples if example.reference.cats]
    # A true label that the model lacks is a miss.
    true = {k for eg in examples for k, value in eg.reference.cats.items() if value}
    scores = spacy_scorer.Scorer.score_cats(
        examples,
        "cats",
        labels=sorted(true.union(labels)),
        multi_label=threshold is not None,
        threshold=threshold,
        positive_label=positive_label,
    )
    if examples:
        right = sum(_is_right(example, threshold) for example in examples)
        scores["cats_accuracy"] = right / len(examples)
    return scores


def chosen_labels(cats: Mapping[str, float], threshold: float | None) -> list[str]:
    """The labels that reach the threshold or, without one, the best label."""
    if threshold is None:
        return [max(cats, key=cats.__getitem__)] if cats else []
    return [label for label, score in cats.items() if score and score >= threshold]


def _is_right(example: Example, threshold: float | None) -> bool:
    gold = {k: v for k, v in example.reference.cats.items() if v is not None}
    chosen = set(chosen_labels(example.predicted.cats, threshold))
    if threshold is None:
        return chosen == set(chosen_labels(gold, None))
    return chosen & set(gold) == set(chosen_labels(gold, 0.5))


def _morph_key(token: Token, _: str) -> int:
    return token.morph.key  # type: ignore[attr-defined]


def _without_none(scores: dict[str, Any]) -> dict[str, Any]:
    """spaCy's logger fails on None, and one config serves data with any fields."""
    return {key: value for key, value in scores.items() if value is not None}


@registry.scorers("spacy_bilstm.tagger_scorer.v1")
def make_tagger_scorer() -> Callable[..., dict[str, Any]]:
    return score_tags


@registry.scorers("spacy_bilstm.textcat_scorer.v1")
def make_textcat_scorer() -> Callable[..., dict[str, Any]]:
    return score_cats
