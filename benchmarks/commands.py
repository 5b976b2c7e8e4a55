"""Time `convert`, `evaluate` and `predict` beside spaCy's, with their start-up.

Run it on a quiet machine.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import spacy
import srsly
from spacy.tokens import DocBin

from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.items import Settings, Summary

from . import corpora
from .runs import BRIEF, SPACY_AT_ITS_FASTEST, Bench, print_table

SMALL = 20


def seconds(*arguments: object) -> float:
    command = [sys.executable, "-c", SPACY_AT_ITS_FASTEST, *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def write_inputs(bench: Bench, name: str, sentences: list[str]) -> tuple[Path, int]:
    """The same text as .conllu, .spacy and .jsonl, and its number of words."""
    path = bench.work / f"{name}.conllu"
    path.write_text("\n\n".join(sentences) + "\n\n", "utf-8")
    docs = list(read_docs(path, spacy.blank("en"), Settings(), Summary()))
    DocBin(docs=docs).to_disk(path.with_suffix(".spacy"))
    texts = ({"text": sentence.text} for doc in docs for sentence in doc.sents)
    srsly.write_jsonl(path.with_suffix(".jsonl"), texts)
    return path, sum(map(len, docs))


def rows(bench: Bench) -> Iterator[list[str]]:
    dev, test, train = (
        corpora.EWT.path(bench.data, split).read_text("utf-8").strip().split("\n\n")
        for split in ("dev", "test", "train")
    )
    ours = bench.ours("tagger", corpora.EWT).model
    peer = bench.peer("tagger", corpora.EWT, steps=BRIEF).model
    output = bench.work / "output"
    output.mkdir(exist_ok=True)
    docbin = output / "docs.spacy"
    sizes = {"small": test[:SMALL], "usual": test, "large": test + dev + train}
    for size, sentences in sizes.items():
        conllu, n_words = write_inputs(bench, size, sentences)
        gold, texts = conllu.with_suffix(".spacy"), conllu.with_suffix(".jsonl")
        pairs: dict[tuple[str, str], tuple[list[object], list[object]]] = {
            ("convert", "convert"): ([conllu, docbin], [conllu, output, "-n", 10]),
            ("evaluate", "evaluate"): ([ours, gold], [peer, gold]),
            ("predict", "apply"): (
                ["-m", ours, texts, "-o", output / "tags.conllu"],
                [peer, texts, docbin, "--force", "--batch-size", 1000],
            ),
        }
        for (command, peer_command), (arguments, peer_arguments) in pairs.items():
            if bench.wants(f"{command}, {size}"):
                group = [] if command == "evaluate" else ["bilstm"]
                one = seconds(*group, command, *arguments)
                other = seconds(peer_command, *peer_arguments)
                yield [
                    f"`{command}`, `spacy {peer_command}`",
                    f"{n_words:,}",
                    f"{one:.1f} s",
                    f"{other:.1f} s",
                    f"{other / one:.1f}",
                ]


def main() -> None:
    bench = Bench.start(Bench.parser(__doc__).parse_args())
    print_table(
        ["ours, and spaCy's", "words", "ours", "spaCy's", "ratio"],
        sorted(rows(bench), key=lambda row: row[0]),
    )


if __name__ == "__main__":
    main()
