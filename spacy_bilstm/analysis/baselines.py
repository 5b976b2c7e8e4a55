"""What simple models reach on the same data."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.pipeline import Sentencizer

from ..pipeline.outputs import Output
from .sample import Sample, Strings, commonest_labels

TAGGERS = ("unigram", "bigram", "trigram")

# Each baseline's name, and its predictions in the form that `judge` takes.
Baselines = Iterator[tuple[str, Any]]


def run_baselines(output: Output, training: Sample, gold: Sample) -> Baselines:
    if output.name == "cats":
        return _classifiers(output.threshold is None, training, gold)
    if output.name == "sent_start":
        return _sentencizer(gold)
    if output.name == "lemma":
        return _lemmatizer(training, gold)
    return _taggers(output.name, training, gold)


def _sentencizer(gold: Sample) -> Baselines:
    yield "spaCy's sentencizer", np.concatenate(Sentencizer().predict(gold.docs))


def _lemmatizer(training: Sample, gold: Sample) -> Baselines:
    usual = commonest_labels(training.words, training.labels("lemma"))
    lemmas = [usual.get(word, word) for word in gold.words]
    yield "a word's usual lemma, or itself", np.array(lemmas, object)


def _taggers(output: str, training: Sample, gold: Sample) -> Baselines:
    """Each gives the commonest tag for a word and for the n - 1 tags before it."""
    tags = training.labels(output)
    if not (default := commonest_labels([""] * len(tags), tags).get("")):
        return
    edges = training.sentence_edges
    places = np.arange(len(tags)) - edges[:-1].repeat(np.diff(edges))
    context, tables = [training.words], []
    for n, name in enumerate(TAGGERS, 1):
        tables.append(commonest_labels(zip(*context, strict=True), tags))
        yield f"{name} tagger with back-off", _tag(gold, tables, default)
        context.append(np.where(places >= n, np.roll(tags, n), ""))


def _tag(gold: Sample, tables: list[dict[Any, str]], default: str) -> Strings:
    tags = []
    for start, end in pairwise(gold.sentence_edges):
        before = ("",) * len(tables)
        for word in gold.words[start:end]:
            tag = default
            for n, table in enumerate(tables):
                tag = table.get((word, *before[:n]), tag)
            tags.append(tag)
            before = (tag, *before[:-1])
    return np.array(tags, object)


def _classifiers(exclusive: bool, training: Sample, gold: Sample) -> Baselines:
    # These take a second to import.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    rows = [i for i, doc in enumerate(training.docs) if doc.cats]
    if not rows:
        return
    cats = [training.docs[i].cats for i in rows]
    labels = sorted(set().union(*cats))
    truth = np.array([[(given.get(k) or 0) >= 0.5 for k in labels] for given in cats])
    yield "majority class", [{labels[truth.sum(0).argmax()]: 1.0}] * len(gold.docs)
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+"
    )
    features = vectorizer.fit_transform(_texts(training)[rows])
    unseen = vectorizer.transform(_texts(gold))
    margins = np.array(
        [
            LinearSVC(random_state=0).fit(features, column).decision_function(unseen)
            if 0 < column.sum() < len(column)
            else np.full(len(gold.docs), np.inf if column.any() else -np.inf)
            for column in truth.T
        ]
    ).T
    chosen = margins == margins.max(1, keepdims=True) if exclusive else margins > 0
    found = [{labels[i]: 1.0 for i in np.flatnonzero(row)} for row in chosen]
    yield "TF-IDF bigrams, linear SVM", found


def _texts(sample: Sample) -> Any:
    texts = [" ".join(sample.words[i:j]) for i, j in pairwise(sample.edges)]
    return np.array(texts, object)
