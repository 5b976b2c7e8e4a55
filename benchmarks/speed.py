"""Time our components beside spaCy's. Run it on a quiet machine."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import spacy
import torch

from . import corpora
from .runs import Bench, Run, load_peer, print_table
from .timing import Texts, words_a_second

# A network's speed does not depend on how well it is trained.
BRIEF = 20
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
    return {
        "sentences": [[token.text for token in sentence] for sentence in sentences],
        "tweets": [doc.text for doc in corpora.TWEETS.docs(bench.data, "test")],
        "reviews": [doc.text for doc in reviews[::2]],
        "one sentence a call": ewt,
    }


def prediction(bench: Bench, texts: dict[str, Texts]) -> Iterator[list[str]]:
    ewt, subjectivity, wnut = corpora.EWT, corpora.SUBJECTIVITY, corpora.WNUT
    pairs: list[tuple[str, str, corpora.Dataset, Callable[[], Run]]] = [
        ("tagger", "efficiency tagger", ewt, partial(bench.peer, "tagger", ewt)),
        (
            "tagger_vectors",
            "accuracy tagger with vectors",
            ewt,
            partial(bench.peer, "tagger", ewt, "accuracy", BRIEF),
        ),
        (
            "textcat",
            "ensemble with vectors",
            subjectivity,
            partial(bench.peer, "textcat", subjectivity, "accuracy", BRIEF),
        ),
        (
            "cbow",
            "bag of words",
            subjectivity,
            partial(bench.peer, "textcat", subjectivity),
        ),
        ("ner", "efficiency ner", wnut, partial(bench.peer, "ner", wnut, steps=400)),
    ]
    for config, peer_name, dataset, train_peer in pairs:
        for kind, inputs in texts.items():
            if not bench.wants(f"{config}.cfg, {peer_name}, {kind}"):
                continue
            peer = train_peer()
            pipelines = [
                spacy.load(bench.ours(config, dataset).model),
                load_peer(peer),
                load_peer(peer, fastest=False),
            ]
            # The peers with vectors are too slow for all of the text.
            share = inputs[: len(inputs) // 6] if "vectors" in peer_name else inputs
            speeds = words_a_second(pipelines, share, one_by_one="call" in kind)
            rounded = [f"{round(speed, -2):,.0f}" for speed in speeds]
            yield [
                f"{config}.cfg",
                peer_name,
                kind,
                *rounded,
                f"{speeds[0] / speeds[1]:.1f}",
            ]


def two_cores(bench: Bench) -> Iterator[list[str]]:
    model = bench.ours("tagger", corpora.EWT).model
    torch.set_num_threads(1)
    reviews = [doc.text for doc in corpora.REVIEWS.docs(bench.data, "train")]

    def pipe(n_process: int) -> float:
        nlp = spacy.load(model)
        nlp("Warm up.")
        start = time.perf_counter()
        for _ in nlp.pipe(reviews, n_process=n_process, batch_size=50):
            pass
        return time.perf_counter() - start

    def command(n_process: int) -> float:
        arguments = [
            sys.executable,
            "-m",
            "spacy",
            "bilstm",
            "predict",
            "-m",
            str(model),
        ]
        arguments += [
            str(corpora.TWEETS.path(bench.data, "extra")),
            "--text-column",
            "6",
        ]
        arguments += [
            "-o",
            str(bench.work / "tweets.conllu"),
            "--n-process",
            str(n_process),
        ]
        start = time.perf_counter()
        subprocess.run(arguments, check=True, capture_output=True)
        return time.perf_counter() - start

    for name, seconds in [("nlp.pipe, reviews", pipe), ("predict, tweets", command)]:
        one, two = seconds(1), seconds(2)
        yield [name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]


def training(bench: Bench) -> Iterator[list[str]]:
    """From the logs of the full runs, whose fifth column from the left is UPOS."""
    runs = bench.ours("tagger", corpora.EWT), bench.peer("tagger", corpora.EWT)
    ours, peer = (
        next((at for at, cells in run.log if float(cells[4]) >= DEV_UPOS), float("inf"))
        for run in runs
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
        ["ours", "spaCy's", "input", "ours", "at its fastest", "as installed", "ratio"],
        prediction(bench, read_texts(bench)),
    )
    if bench.wants("two cores") and bench.gpu_id < 0:
        print_table(["", "one process", "two", "ratio"], two_cores(bench))
    if bench.wants("training"):
        print_table(["", "ours", "spaCy at its fastest", "ratio"], training(bench))
    if bench.wants("loading"):
        print_table(["", "spacy.load", "first call"], loading())


if __name__ == "__main__":
    main()
