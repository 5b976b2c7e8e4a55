"""Classifiers: calibration, ten texts a class, a new class, and corrections."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import spacy
import srsly
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from .corpora import EMOTIONS, SUBJECTIVITY, TREC, TWEETS, Dataset
from .runs import Bench, Run, print_table

N_BINS, N_SAMPLES, TEXTS_A_CLASS, N_CORRECTIONS = 10, 3, 10, 100
NEW_CLASS = "LOC"
SPLITS = ("train", "dev", "test")

# A text and its class.
Row = tuple[str, str]


def read_rows(bench: Bench, dataset: Dataset, split: str) -> list[Row]:
    """The texts that have exactly one label."""
    docs = dataset.docs(bench.data, split)
    labels = ([label for label, value in doc.cats.items() if value] for doc in docs)
    pairs = zip(docs, labels, strict=True)
    return [(doc.text, true[0]) for doc, true in pairs if len(true) == 1]


def sample_rows(rows: list[Row], seed: int) -> list[Row]:
    by_class = defaultdict(list)
    for row in rows:
        by_class[row[1]].append(row)
    chance = random.Random(seed)
    return [r for own in by_class.values() for r in chance.sample(own, TEXTS_A_CLASS)]


def train(
    bench: Bench, name: str, rows: list[Row], dev: list[Row], base: Run | None = None
) -> Run:
    """Train `textcat.cfg`. `dev` may be empty."""
    overrides = ["--paths.base", str(base.model)] if base else []
    for split, part in {"train": rows, "dev": dev}.items():
        path = Path(bench.work, name, f"{split}.jsonl")
        path.parent.mkdir(exist_ok=True)
        srsly.write_jsonl(path, ({"text": text, "label": c} for text, c in part))
        overrides += [f"--paths.{split}", str(path) if part else "null"]
    return bench.ours("textcat", Dataset(name, ".jsonl"), overrides=overrides)


def judge(run: Run, rows: list[Row]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each prediction is right, and its probability."""
    cats = [doc.cats for doc in spacy.load(run.model).pipe(text for text, _ in rows)]
    best = [max(scores, key=scores.__getitem__) for scores in cats]
    is_right = np.array(best) == [label for _, label in rows]
    return is_right, np.array([max(scores.values()) for scores in cats])


def accuracy(run: Run, rows: list[Row]) -> str:
    return f"{100 * judge(run, rows)[0].mean():.2f}"


def accuracy_and_error(run: Run, rows: list[Row]) -> list[str]:
    """The error is the expected calibration error."""
    is_right, probabilities = judge(run, rows)
    bins = np.minimum(probabilities * N_BINS, N_BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, probabilities - is_right)).sum() / len(rows)
    return [f"{100 * is_right.mean():.2f}", f"{error:.3f}"]


def svm_accuracy(rows: list[Row], test: list[Row]) -> str:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    model = make_pipeline(features, LinearSVC(random_state=0))
    model.fit(*zip(*rows, strict=True))
    return f"{100 * model.score(*zip(*test, strict=True)):.2f}"


def whole_corpora(bench: Bench) -> Iterator[list[str]]:
    for dataset in (TREC, SUBJECTIVITY, TWEETS):
        if bench.wants(f"whole {dataset.name}"):
            run, test = (
                bench.ours("textcat", dataset),
                read_rows(bench, dataset, "test"),
            )
            yield [dataset.name, *accuracy_and_error(run, test)]


def few_texts(bench: Bench) -> Iterator[list[str]]:
    for dataset in (TREC, EMOTIONS):
        if not bench.wants(f"few {dataset.name}"):
            continue
        rows, dev, test = (read_rows(bench, dataset, s) for s in SPLITS)
        for seed in range(N_SAMPLES):
            name, sample = f"{dataset.name}-few-{seed}", sample_rows(rows, seed)
            alone = train(bench, name, sample, [])
            with_dev = train(bench, f"{name}-dev", sample, dev[:500])
            yield [
                f"{dataset.name}, sample {seed}",
                svm_accuracy(sample, test),
                *accuracy_and_error(alone, test),
                *accuracy_and_error(with_dev, test),
            ]


def new_class(bench: Bench) -> Iterator[list[str]]:
    if bench.wants("new class"):
        rows, dev, test = (read_rows(bench, TREC, split) for split in SPLITS)
        fewer = [[row for row in part if row[1] != NEW_CLASS] for part in (rows, dev)]
        base = train(bench, "trec-fewer-classes", fewer[0], fewer[1])
        runs = [base, train(bench, "trec-new-class", rows, dev, base)]
        yield [accuracy(run, test) for run in [*runs, bench.ours("textcat", TREC)]]


def corrections(bench: Bench) -> Iterator[list[str]]:
    for dataset in (TREC, SUBJECTIVITY, TWEETS):
        for way in ("with the training data", "alone"):
            if not bench.wants(f"corrections {dataset.name} {way}"):
                continue
            rows, dev, test = (read_rows(bench, dataset, split) for split in SPLITS)
            base = bench.ours("textcat", dataset)
            wrong = np.flatnonzero(~judge(base, dev)[0])[:N_CORRECTIONS]
            fixes = [dev[i] for i in wrong]
            if wrong[-1] < len(dev) / 2:
                # There is enough dev data to score the run on other texts.
                dev = dev[wrong[-1] + 1 :]
            rows = fixes if way == "alone" else rows + fixes
            run = train(bench, f"{dataset.name}-{way.split()[0]}", rows, dev, base)
            n_right = f"{judge(run, fixes)[0].sum()} of {len(fixes)}"
            yield [
                dataset.name,
                way,
                n_right,
                accuracy(base, test),
                accuracy(run, test),
            ]


def main() -> None:
    bench = Bench.start(Bench.parser(__doc__).parse_args())
    print_table(["", "accuracy", "calibration error"], whole_corpora(bench))
    print_table(
        ["", "linear SVM", "no dev data", "its error", "with dev data", "its error"],
        few_texts(bench),
    )
    print_table(
        [f"trec without {NEW_CLASS}", "then with it", "afresh"], new_class(bench)
    )
    print_table(["", "corrections", "right", "before", "after"], corrections(bench))


if __name__ == "__main__":
    main()
