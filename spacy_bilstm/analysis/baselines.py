"""What simple models reach on the same data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nltk import FreqDist
from nltk.tag import BigramTagger, DefaultTagger, TrigramTagger, UnigramTagger
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from spacy.tokens import Doc, Span
from spacy.training.iob_utils import iob_to_biluo, tags_to_entities

from .judgements import Task, word_labels

TAGGERS = {"unigram": UnigramTagger, "bigram": BigramTagger, "trigram": TrigramTagger}


def run_baselines(
    task: Task, training: list[Doc], gold: list[Doc]
) -> Iterator[tuple[str, list[Doc]]]:
    """Each baseline's name, and its predictions for the words of `gold`."""
    if task.name == "cats":
        return _classifiers(task.threshold is None, training, gold)
    return _taggers(task.name, training, gold)


def _taggers(
    field: str, training: list[Doc], gold: list[Doc]
) -> Iterator[tuple[str, list[Doc]]]:
    sentences = [
        [
            pair
            for pair in zip(_words(doc), word_labels(doc, field), strict=True)
            if pair[1]
        ]
        for doc in training
    ]
    if not (sentences := [sentence for sentence in sentences if sentence]):
        return
    tagger = DefaultTagger(FreqDist(tag for s in sentences for _, tag in s).max())
    for name, make in TAGGERS.items():
        tagger = make(sentences, backoff=tagger)
        docs = [Doc(doc.vocab, words=_words(doc)) for doc in gold]
        for doc in docs:
            _annotate(doc, field, [tag for _, tag in tagger.tag(_words(doc))])
        yield f"{name} tagger with back-off", docs


def _annotate(doc: Doc, field: str, labels: list[str]) -> None:
    if field == "ents":
        entities = tags_to_entities(iob_to_biluo(labels))
        doc.set_ents([Span(doc, start, end + 1, k) for k, start, end in entities if k])
    else:
        keys = [doc.vocab.strings.add(label) for label in labels]
        doc.from_array([field], np.array(keys, np.uint64))  # type: ignore[arg-type]


def _classifiers(
    exclusive: bool, training: list[Doc], gold: list[Doc]
) -> Iterator[tuple[str, list[Doc]]]:
    training = [doc for doc in training if doc.cats]
    if not training:
        return
    labels = sorted({label for doc in training for label in doc.cats})
    truth = np.array(
        [[(doc.cats.get(k) or 0) >= 0.5 for k in labels] for doc in training]
    )
    majority = np.arange(len(labels)) == truth.sum(0).argmax()
    yield "majority class", _with_cats(gold, labels, np.tile(majority, (len(gold), 1)))
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+"
    )
    features = vectorizer.fit_transform(" ".join(_words(doc)) for doc in training)
    unseen = vectorizer.transform(" ".join(_words(doc)) for doc in gold)
    margins = np.array(
        [
            LinearSVC(random_state=0).fit(features, column).decision_function(unseen)
            if 0 < column.sum() < len(column)
            else np.full(len(gold), np.inf if column.any() else -np.inf)
            for column in truth.T
        ]
    ).T
    chosen = margins == margins.max(1, keepdims=True) if exclusive else margins > 0
    yield "TF-IDF bigrams, linear SVM", _with_cats(gold, labels, chosen)


def _with_cats(gold: list[Doc], labels: list[str], chosen: Any) -> list[Doc]:
    docs = [Doc(doc.vocab) for doc in gold]
    for doc, row in zip(docs, chosen.astype(float).tolist(), strict=True):
        doc.cats = dict(zip(labels, row, strict=True))
    return docs


def _words(doc: Doc) -> list[str]:
    return [token.text for token in doc]
