"""The tables of a report."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.scorer import PRFScore

from ..arrays import Flags
from ..pipeline.outputs import Output
from .judgements import NONE, Cats, Judgements
from .sample import Sample

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
N_PAIRS = 20

# A float is a share, which is shown in per cent. None is a share of nothing.
Cell = str | int | float | None


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def show(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{100 * cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or "-"


def known_and_unknown(
    output: Output, judgements: Judgements, unknown: Flags
) -> list[list[Cell]]:
    has_unknown = judgements.have(unknown)
    names = ["known words", "unknown words"]
    if output.name in ("cats", "ents"):
        names = ["only known words", "an unknown word"]
    groups = zip(
        names, [judgements[~has_unknown], judgements[has_unknown]], strict=True
    )
    return [[name, count(group), group.score] for name, group in groups if group]


def count(judgements: Judgements) -> int:
    """The number of gold labels."""
    return int((judgements.gold != NONE).sum())


def averages(output: Output, judgements: Judgements) -> Table:
    """The usual measures besides the main one."""
    scores = list(judgements.by_label().values())
    total = sum(scores, PRFScore())
    rows: list[list[Cell]] = []
    if output.name in ("ents", "sent_start") or output.threshold is not None:
        rows += [["precision", total.precision], ["recall", total.recall]]
    if output.name == "cats":
        rows.append(["macro F", _share(sum(s.fscore for s in scores), len(scores))])
    return Table("Other measures", ["", ""], rows)


def each_label(judgements: Judgements, known_labels: Iterable[str]) -> Table:
    """Labels that are neither in the data nor predicted come last, with no scores."""
    scores = judgements.by_label()
    rows: list[list[Cell]] = [
        [k, s.tp + s.fn, _share(s.tp, s.tp + s.fp), _share(s.tp, s.tp + s.fn), s.fscore]
        for k, s in sorted(scores.items(), key=lambda pair: pair[1].fscore)
    ]
    rows += [[k, 0, None, None, None] for k in known_labels if k not in scores]
    header = ["label", "gold", "precision", "recall", "F"]
    return Table("Each label, worst first", header, rows)


def confused_pairs(judgements: Judgements) -> Table:
    mistakes = judgements[~judgements.is_right]
    rows: list[list[Cell]] = [
        [*pair, n, n / len(mistakes)] for pair, n in mistakes.pairs.most_common(N_PAIRS)
    ]
    header = ["gold", "predicted", "count", "% of mistakes"]
    return Table("Most confused pairs", header, rows)


def thresholds(output: Output, judgements: Judgements) -> Table:
    """What is left if the predictions below a probability are set aside."""
    made = judgements[(judgements.predicted != NONE) & (judgements.confidences >= 0)]
    rows: list[list[Cell]] = []
    for threshold in THRESHOLDS if made else ():
        kept = made.is_right[made.confidences >= threshold]
        shares = _share(len(kept), len(made)), _share(kept.sum(), len(kept))
        rows.append([str(threshold), *shares])
    unit, measure = {
        "cats": ("texts", "accuracy"),
        "ents": ("entities", "precision"),
        "sent_start": ("starts", "precision"),
    }.get(output.name, ("words", "accuracy"))
    return Table("Thresholds", ["probability", f"% of {unit} kept", measure], rows)


def multilabel_thresholds(gold: Sample, found: list[Cats]) -> Table:
    pairs = [(d.cats, cats) for d, cats in zip(gold.docs, found, strict=True) if d.cats]
    labels = sorted({label for given, _ in pairs for label in given})
    # A missing gold label becomes NaN, which is neither true nor false.
    truth = np.array([[given.get(k) for k in labels] for given, _ in pairs], float)
    scores = np.array([[cats.get(k, 0.0) for k in labels] for _, cats in pairs])
    is_true, rows = truth >= 0.5, []
    for threshold in THRESHOLDS:
        chosen = (scores >= threshold) & ~np.isnan(truth)
        n_right = (chosen & is_true).sum()
        row: list[Cell] = [str(threshold), _share(chosen.any(1).sum(), len(pairs))]
        row += [_share(n_right, chosen.sum()), _share(n_right, is_true.sum())]
        rows.append([*row, _share(2 * n_right, chosen.sum() + is_true.sum())])
    header = ["probability", "% of texts kept", "precision", "recall", "F"]
    return Table("Thresholds", header, rows)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
