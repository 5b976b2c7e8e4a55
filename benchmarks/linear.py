"""The linear classifiers of scikit-learn and fastText."""

import tempfile
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from spacy.tokens import Doc

Labelled = tuple[list[str], list[str]]


def as_labelled(docs: list[Doc]) -> Labelled:
    texts = [" ".join(t.lower_ for t in doc if not t.is_space) for doc in docs]
    return texts, [max(doc.cats, key=doc.cats.__getitem__) for doc in docs]


def svm_accuracy(train: Labelled, dev: Labelled, test: Labelled) -> float:
    """TF-IDF bigrams and a linear SVM, with C chosen on the dev split."""
    models = [
        make_pipeline(
            TfidfVectorizer(
                ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\S+"
            ),
            LinearSVC(C=strength, random_state=0),
        ).fit(*train)
        for strength in (0.3, 1, 3)
    ]
    return float(max(models, key=lambda model: model.score(*dev)).score(*test))


def fasttext_accuracy(train: Labelled, dev: Labelled, test: Labelled) -> float:
    """fastText with bigrams, with the number of epochs chosen on the dev split."""
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, name)) for name in ("train", "dev", "test")]
        for path, (texts, labels) in zip(paths, (train, dev, test), strict=True):
            pairs = sorted(zip(texts, labels, strict=True), key=lambda p: p[0][::-1])
            lines = (f"__label__{label} {text}\n" for text, label in pairs)
            Path(path).write_text("".join(lines), encoding="utf-8")
        models = [
            fasttext.train_supervised(
                paths[0], wordNgrams=2, dim=20, lr=0.5, epoch=n, thread=1, verbose=0
            )
            for n in (2, 5, 25, 50)
        ]
        return float(max(models, key=lambda m: m.test(paths[1])[1]).test(paths[2])[1])
