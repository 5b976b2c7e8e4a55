"""What teaching adds to a few labels, with default settings, on the test splits.

The stages can run on different machines. `prepare` writes each row's input files to
a folder under --runs; `teach` needs only those, and adds `taught` and teach.log;
`train` trains the students and prints their scores. An interrupted `teach` goes on
from its kept teacher and its last shard, so delete --runs before timing it.
"""

import argparse
import csv
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import spacy
from spacy.tokens import DocBin

from spacy_bilstm.teaching.fields import unlabelled_copy
from spacy_bilstm.teaching.fingerprints import of_files

from .corpora import FRENCH, REVIEWS, SUBJECTIVITY, TWEETS, WNUT, Dataset
from .runs import Bench, percent, print_table

TWEET_LABELS, FRENCH_SENTENCES = 1000, 200
# The first run fits the teacher and labels this many, and a second labels the rest.
TIMED_TWEETS = 10_000


def prepare_tweets(data: Path, folder: Path) -> None:
    rows = _read_csv(TWEETS.path(data, "train"))
    random.Random(0).shuffle(rows)
    _write_csv(folder / "train.csv", rows[:TWEET_LABELS])
    others = rows[TWEET_LABELS:] + _read_csv(TWEETS.path(data, "extra"))
    texts = [[row[5]] for row in others]
    _write_csv(folder / "unlabelled-1.csv", [["text"], *texts[:TIMED_TWEETS]])
    _write_csv(folder / "unlabelled-2.csv", [["text"], *texts[TIMED_TWEETS:]])


def prepare_subjectivity(data: Path, folder: Path) -> None:
    shutil.copyfile(SUBJECTIVITY.path(data, "train"), folder / "train.csv")
    reviews = sorted(REVIEWS.path(data, "train").glob("*/*"))
    lines = (line for path in reviews for line in path.read_text("utf-8").split("\n"))
    rows = ([line.strip()] for line in lines if line.strip())
    _write_csv(folder / "unlabelled.csv", [["text"], *rows])


def prepare_entities(data: Path, folder: Path) -> None:
    shutil.copyfile(WNUT.path(data, "train"), folder / "train.conll")
    docs = Dataset("taught-en", ".conllu.xz").docs(data, "part-01")
    bare = (unlabelled_copy(doc, doc.vocab, sentences=True) for doc in docs)
    DocBin(["SENT_START"], docs=bare).to_disk(folder / "unlabelled.spacy")


def prepare_french(data: Path, folder: Path) -> None:
    sentences = FRENCH.path(data, "train").read_text("utf-8").strip().split("\n\n")
    random.Random(0).shuffle(sentences)
    gold, others = sentences[:FRENCH_SENTENCES], sentences[FRENCH_SENTENCES:]
    for name, part in [("train", gold), ("unlabelled", others)]:
        (folder / f"{name}.conllu").write_text("\n\n".join([*part, ""]), "utf-8")


@dataclass(frozen=True)
class Row:
    dataset: Dataset
    write_inputs: Callable[[Path, Path], None]
    config: str
    metrics: tuple[str, ...]
    overrides: tuple[str, ...] = ()


ROWS = [
    Row(TWEETS, prepare_tweets, "textcat", ("cats_accuracy",)),
    Row(SUBJECTIVITY, prepare_subjectivity, "textcat", ("cats_accuracy",)),
    Row(WNUT, prepare_entities, "ner", ("ents_f",), ("--paths.base", "spacy_bilstm")),
    Row(FRENCH, prepare_french, "tagger", ("pos_acc", "morph_acc")),
]


def prepare(row: Row, data: Path, runs: Path) -> None:
    folder = runs / row.dataset.name
    folder.mkdir(parents=True, exist_ok=True)
    row.write_inputs(data, folder)
    for split in ("dev", "test"):
        shutil.copyfile(row.dataset.path(data, split), row.dataset.path(runs, split))


def teach(row: Row, runs: Path, teacher: str | None, gpu_id: int) -> None:
    dataset, folder = row.dataset, runs / row.dataset.name
    options = {
        "--train": dataset.path(runs, "train"),
        "--dev": dataset.path(runs, "dev"),
        "--lang": dataset.lang,
        "--teacher": teacher,
        "--gpu-id": gpu_id,
        "--text-column": dataset.text_column,
        "--label-column": dataset.label_column,
        "--unlabelled-text-column": dataset.text_column and "text",
    }
    given = [f"{name}={value}" for name, value in options.items() if value is not None]
    for unlabelled in sorted(folder.glob("unlabelled*")):
        output = folder / "taught" / unlabelled.stem
        command = ["bilstm", "teach", str(unlabelled), *given, f"--output={output}"]
        with (folder / "teach.log").open("a", encoding="utf-8") as log:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "spacy", *command], stdout=log, check=True
            )
            print(f"Took {time.perf_counter() - start:.0f} s", file=log)
    print((folder / "teach.log").read_text("utf-8"), flush=True)


def train(row: Row, bench: Bench, *, gold_only: bool) -> Iterable[list[str]]:
    taught = bench.data / row.dataset.name / "taught"
    shards = sorted(taught.glob("*/*.spacy"))
    # Finished runs are reused by name, so the name changes with the labels.
    variants = {f"taught-{of_files(shards)}": ["--paths.taught", str(taught)]}
    if gold_only:
        variants["gold"] = []
    for name, overrides in variants.items():
        run = bench.ours(
            row.config, row.dataset, name=name, overrides=[*row.overrides, *overrides]
        )
        scores = bench.evaluate(run, row.dataset, "test")
        listed = ", ".join(f"{key} {percent(scores, key)}" for key in row.metrics)
        labels = "taught" if overrides else "gold only"
        yield [row.dataset.name, labels, listed, f"{run.seconds:.0f}"]


def _read_csv(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _write_csv(path: Path, rows: Iterable[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora, for prepare")
    parser.add_argument("--only", default="", help="a regex for the corpora's names")
    parser.add_argument("--teacher", help="an encoder; else each language's default")
    parser.add_argument("--gpu-id", type=int, default=-1)
    stages = ["prepare", "teach", "train", "all"]
    parser.add_argument("--stage", choices=stages, default="all")
    parser.add_argument("--runs", type=Path, default=Path("runs/teaching"))
    parser.add_argument(
        "--gold-only", action="store_true", help="also train without the teacher"
    )
    options = parser.parse_args()
    rows = [row for row in ROWS if re.search(options.only, row.dataset.name)]
    for row in rows:
        if options.stage in ("prepare", "all"):
            prepare(row, options.data, options.runs)
        if options.stage in ("teach", "all"):
            teach(row, options.runs, options.teacher, options.gpu_id)
    if options.stage in ("train", "all"):
        if options.gpu_id >= 0:
            spacy.require_gpu(options.gpu_id)
        bench = Bench(options.runs, options.runs / "models", None, "", options.gpu_id)
        print_table(
            ["corpus", "labels", "test score", "training, s"],
            (r for row in rows for r in train(row, bench, gold_only=options.gold_only)),
        )


if __name__ == "__main__":
    main()
