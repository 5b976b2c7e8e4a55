"""Time our components beside spaCy's. Run it on a quiet machine."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from . import corpora
from .commands import seconds
from .runs import BRIEF, Bench, Run, load_peer, print_table
from .timing import Texts, words_a_second

TREEBANK_PEER = "senter+tagger+morphologizer+trainable_lemmatizer"
DEV_UPOS = 94.3
LOAD = (
    "import time, spacy; start = time.perf_counter(); nlp = spacy.load('spacy_bilstm');"
    "loaded = time.perf_counter(); nlp('Time flies.');"
    "print(loaded - start, time.perf_counter() - loaded)"
)


def read_texts(bench: Bench) -> dict[str, Texts]:
    """None of these is in the training data of a model that is timed on it."""
    sentences = [s for doc in corpora.BROWN.docs(bench.data, "dev") for s in doc.sents]
    ewt = [s.text for doc in corpora.EWT.docs(bench.data, "test") for s in doc.sents]
    reviews = corpora.REVIEWS.docs(bench.data, "test")
    others = [doc.text for doc in corpora.REVIEWS.docs(bench.data, "train")[:360]]
    return {
        "sentences": [[token.text for token in sentence] for sentence in sentences],
        "tweets": [doc.text for doc in corpora.TWEETS.docs(bench.data, "test")],
        "reviews": [doc.text for doc in reviews[::2]],
        "tenfold reviews": ["".join(ten) for ten in minibatch(others, 10)],
        "one sentence a call": ewt,
    }


def prediction(bench: Bench, texts: dict[str, Texts]) -> Iterator[list[str]]:
    ewt, subjectivity, wnut = corpora.EWT, corpora.SUBJECTIVITY, corpora.WNUT
    tagger = partial(bench.peer, "tagger", ewt, steps=BRIEF)

    def load_ours(config: str, dataset: corpora.Dataset) -> Callable[[], Language]:
        return lambda: spacy.load(bench.ours(config, dataset).model)

    pairs: dict[tuple[str, str], tuple[Callable[[], Language], Callable[[], Run]]] = {
        ("ready tagger", "efficiency tagger"): (
            partial(spacy.load, "spacy_bilstm", enable=["bilstm_tagger"]),
            tagger,
        ),
        ("tagger.cfg", "efficiency tagger"): (load_ours("tagger", ewt), tagger),
        ("tagger_vectors.cfg", "accuracy tagger with vectors"): (
            load_ours("tagger_vectors", ewt),
            partial(tagger, "accuracy"),
        ),
        ("textcat.cfg", "ensemble with vectors"): (
            load_ours("textcat", subjectivity),
            partial(bench.peer, "textcat", subjectivity, "accuracy", BRIEF),
        ),
        ("cbow.cfg", "bag of words"): (
            load_ours("cbow", subjectivity),
            partial(bench.peer, "textcat", subjectivity),
        ),
        ("ner.cfg", "efficiency ner"): (
            load_ours("ner", wnut),
            partial(bench.peer, "ner", wnut, steps=BRIEF),
        ),
    }
    for (name, peer_name), (load, train_peer) in pairs.items():
        for kind, inputs in texts.items():
            if not bench.wants(f"{name}, {peer_name}, {kind}"):
                continue
            pipelines = [load(), load_peer(train_peer().model)]
            # The peers with vectors are too slow for all of the text.
            share = inputs[: len(inputs) // 6] if "vectors" in peer_name else inputs
            speeds = words_a_second(pipelines, share, one_by_one="call" in kind)
            yield [name, peer_name, kind, *describe(speeds)]


def treebanks(bench: Bench) -> Iterator[list[str]]:
    for dataset in (corpora.FRENCH, corpora.TURKISH):
        if bench.wants(name := f"treebank.cfg, {dataset.name}"):
            peer = bench.peer(TREEBANK_PEER, dataset, steps=BRIEF)
            ours = bench.ours("treebank", dataset)
            docs = [d for s in ("dev", "test") for d in dataset.docs(bench.data, s)]
            words = [[token.text for token in doc] for doc in docs]
            pipelines = [spacy.load(ours.model), load_peer(peer.model)]
            speeds = words_a_second(pipelines, words)
            yield [name, TREEBANK_PEER, "ten sentences", *describe(speeds)]


def describe(speeds: list[float]) -> list[str]:
    return [*(f"{round(s, -2):,.0f}" for s in speeds), f"{speeds[0] / speeds[1]:.1f}"]


def two_cores(bench: Bench) -> Iterator[list[str]]:
    torch.set_num_threads(1)
    reviews = [doc.text for doc in corpora.REVIEWS.docs(bench.data, "train")]

    def pipe(config: str, n_process: int) -> float:
        nlp = spacy.load(bench.ours(config, corpora.EWT).model)
        nlp("Warm up.")
        start = time.perf_counter()
        for _ in nlp.pipe(reviews, n_process=n_process, batch_size=50):
            pass
        return time.perf_counter() - start

    def hand_over(config: str) -> float:
        """What spaCy does with each Doc to move it from a worker to the parent."""
        model = bench.ours(config, corpora.EWT).model
        docs, vocab = list(spacy.load(model).pipe(reviews)), spacy.load(model).vocab
        start = time.perf_counter()
        for doc in docs:
            Doc(vocab).from_bytes(doc.to_bytes())
        return time.perf_counter() - start

    def row(name: str, one: float, two: float) -> list[str]:
        return [name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]

    for config in ["tagger", "tagger_vectors"] if bench.vectors else ["tagger"]:
        one, two, extra = pipe(config, 1), pipe(config, 2), hand_over(config)
        bound = f"{extra:.1f} s; {2 * one / (one + extra):.2f}"
        yield [*row(f"nlp.pipe, {config}.cfg, reviews", one, two), bound]
    command: list[object] = [
        "bilstm",
        "predict",
        "-m",
        bench.ours("tagger", corpora.EWT).model,
    ]
    command += [corpora.TWEETS.path(bench.data, "extra"), "--text-column", "6"]
    command += ["-o", bench.work / "tweets.conllu", "--n-process"]
    one, two = seconds(*command, 1), seconds(*command, 2)
    yield [*row("predict, tagger.cfg, tweets", one, two), ""]


def training(bench: Bench) -> Iterator[list[str]]:
    """New runs, one after the other. In both logs, the fifth column is UPOS."""
    with TemporaryDirectory() as folder:
        fresh = replace(
            bench, work=Path(folder), is_enough=lambda row: float(row[4]) >= DEV_UPOS
        )
        runs = fresh.ours("tagger", corpora.EWT), fresh.peer("tagger", corpora.EWT)
    ours, peer = (
        at if float(row[4]) >= DEV_UPOS else float("inf")
        for at, row in (run.log[-1] for run in runs)
    )
    yield [
        f"until dev UPOS {DEV_UPOS}",
        f"{ours:.0f} s",
        f"{peer:.0f} s",
        f"{peer / ours:.1f}",
    ]


def loading() -> Iterator[list[str]]:
    outputs = [subprocess.check_output([sys.executable, "-c", LOAD]) for _ in range(5)]
    columns = zip(*(map(float, output.split()) for output in outputs), strict=True)
    yield ["ready pipeline", *(f"{median(column):.2f} s" for column in columns)]


def main() -> None:
    bench = Bench.start(Bench.parser(__doc__).parse_args())
    print_table(
        ["ours", "spaCy's", "input", "ours", "spaCy's at its fastest", "ratio"],
        chain(prediction(bench, read_texts(bench)), treebanks(bench)),
    )
    if bench.wants("two cores") and bench.gpu_id < 0:
        header = ["", "one process", "two", "ratio", "handing over; best ratio"]
        print_table(header, two_cores(bench))
    if bench.wants("training"):
        print_table(["", "ours", "spaCy at its fastest", "ratio"], training(bench))
    if bench.wants("loading"):
        print_table(["", "spacy.load", "first call"], loading())


if __name__ == "__main__":
    main()
