"""Set predictions beside gold labels, in one form for all that a pipeline predicts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from spacy.scorer import PRFScore

from ..arrays import Flags, Floats, Ints
from ..pipeline.outputs import Output
from ..pipeline.scorers import chosen_labels
from .sample import Sample, Strings

NONE = "(none)"
START = "sentence start"

Cats = dict[str, float]
# The gold label, the predicted one, the confidence, and the first and last token + 1.
Row = tuple[str, str, float, int, int]


@dataclass
class Judgements:
    """A row for each word, sentence start, entity or class.

    Either label may be NONE. A confidence is NaN if there is none. `starts` and `ends`
    number the tokens of a Sample.
    """

    gold: Strings
    predicted: Strings
    confidences: Floats
    starts: Ints
    ends: Ints

    @classmethod
    def from_rows(cls, rows: Iterable[Row]) -> "Judgements":
        table = np.array(list(rows), object).reshape(-1, 5)
        types = (object, object, float, int, int)
        return cls(*map(np.ndarray.astype, table.T, types))

    def __len__(self) -> int:
        return len(self.gold)

    def __getitem__(self, rows: Any) -> "Judgements":
        return Judgements(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def is_right(self) -> Flags:
        return self.gold == self.predicted

    @cached_property
    def pairs(self) -> Counter[tuple[str, str]]:
        return Counter(zip(self.gold.tolist(), self.predicted.tolist(), strict=True))

    @property
    def score(self) -> float:
        """Micro F, which is the accuracy where neither side is ever NONE."""
        n_labels = (self.gold != NONE).sum() + (self.predicted != NONE).sum()
        return float(2 * self.is_right.sum() / max(n_labels, 1))

    def by_label(self) -> dict[str, PRFScore]:
        """The scores of each label, commonest first."""
        scores = {label: PRFScore() for pair in self.pairs for label in pair}
        for (gold, predicted), count in self.pairs.items():
            if gold == predicted:
                scores[gold].tp += count
            else:
                scores[gold].fn += count
                scores[predicted].fp += count
        scores.pop(NONE, None)
        return dict(sorted(scores.items(), key=lambda pair: -pair[1].tp - pair[1].fn))

    def have(self, flags: Flags) -> Flags:
        """Whether each row has one of the flagged tokens."""
        counts = np.append(0, flags.cumsum())
        return counts[self.ends] > counts[self.starts]


def predictions_in(predicted: Sample, gold: Sample, output: Output) -> Any:
    """What `judge` takes: the classes of each gold Doc, or a value for each token."""
    if output.name == "cats":
        docs = (
            predicted.docs[i] for i in predicted.edges.searchsorted(gold.edges[:-1])
        )
        return [
            {k: doc.cats.get(k, 0.0) for k in output.labels or doc.cats} for doc in docs
        ]
    if output.name == "sent_start":
        return predicted.attribute("SENT_START") == 1
    return predicted.labels(output.name)


def judge(
    output: Output, gold: Sample, predicted: Any, confidences: Floats | None = None
) -> Judgements:
    """What has no gold label is left out."""
    if output.name == "cats":
        return Judgements.from_rows(_classes(gold, predicted, output.threshold))
    if confidences is None:
        confidences = np.full(len(gold), np.nan, np.float32)
    if output.name == "ents":
        return Judgements.from_rows(_entities(gold, predicted, confidences))
    if output.name == "sent_start":
        return _sentence_starts(gold, predicted, confidences)
    labels = gold.labels(output.name)
    places = np.arange(len(gold))
    judgements = Judgements(labels, predicted, confidences, places, places + 1)
    return judgements[(labels != "") & gold.is_word]


def score_whole_sentences(gold: Sample, predicted: Flags) -> PRFScore:
    """As in spaCy's `sents_f`, a sentence is right if both of its ends are."""
    is_judged = _has_sentences(gold)
    found, true = (
        {span for span in pairwise(edges.tolist()) if is_judged[span[0]]}
        for starts in (predicted, gold.attribute("SENT_START") == 1)
        for edges in [np.union1d(_first_words(gold, starts), gold.edges)]
    )
    return PRFScore(tp=len(found & true), fp=len(found - true), fn=len(true - found))


def _sentence_starts(gold: Sample, predicted: Flags, confidences: Floats) -> Judgements:
    true = _first_words(gold, gold.attribute("SENT_START") == 1)
    found = _first_words(gold, predicted)
    places = np.union1d(true, found)
    labels = np.array([NONE, START], object)
    judgements = Judgements(
        labels[np.isin(places, true).astype(int)],
        labels[np.isin(places, found).astype(int)],
        confidences[places],
        places,
        places + 1,
    )
    return judgements[_has_sentences(gold)[places]]


def _first_words(sample: Sample, starts: Flags) -> Ints:
    """The words that start sentences, but for each Doc's first, which is no guess."""
    words = np.flatnonzero(sample.is_word)
    firsts = np.setdiff1d(
        words.searchsorted(np.flatnonzero(starts)), words.searchsorted(sample.edges)
    )
    return words[firsts]


def _has_sentences(sample: Sample) -> Flags:
    """Whether each token is in a Doc whose sentences are marked."""
    is_marked = [doc.to_array("SENT_START")[1:].any() for doc in sample.docs]
    return np.repeat(is_marked, np.diff(sample.edges))


def _entities(gold: Sample, predicted: Strings, confidences: Floats) -> Iterator[Row]:
    tags = gold.labels("ents")
    true, found = _spans(tags), _spans(predicted)
    for start, end in sorted(true.keys() | found.keys()):
        if all(tags[start:end]):
            labels = true.get((start, end), NONE), found.get((start, end), NONE)
            yield *labels, confidences[start:end].min(), start, end


def _spans(tags: Strings) -> dict[tuple[int, int], str]:
    spans: dict[tuple[int, int], str] = {}
    start = end = 0
    for i in np.flatnonzero((tags != "O") & (tags != "")).tolist():
        label = tags[i][2:]
        if i == end and tags[i][0] == "I" and spans.get((start, end)) == label:
            del spans[start, end]
        else:
            start = i
        end = i + 1
        spans[start, end] = label
    return spans


def _classes(gold: Sample, found: list[Cats], threshold: float | None) -> Iterator[Row]:
    bounds = pairwise(gold.edges.tolist())
    for doc, cats, (start, end) in zip(gold.docs, found, bounds, strict=True):
        given = {k: v for k, v in doc.cats.items() if v is not None}
        if threshold is not None:
            true = chosen_labels(given, 0.5)
            chosen = [k for k in chosen_labels(cats, threshold) if k in given]
        elif any(given.values()):
            true, chosen = chosen_labels(given, None), chosen_labels(cats, None)
        else:
            continue
        missed = [label for label in true if label not in chosen]
        wrong = [label for label in chosen if label not in true]
        right = [(label, label) for label in true if label in chosen]
        for label, guess in [*right, *zip_longest(missed, wrong, fillvalue=NONE)]:
            confidence = cats[guess] if guess != NONE else 1 - cats.get(label, 0.0)
            yield label, guess, confidence, start, end
