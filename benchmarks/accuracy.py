"""Train the configs unchanged, and the peers, and score them on the test splits."""

from collections.abc import Iterator
from statistics import mean
from unittest.mock import patch

import spacy
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_bilstm.models import encoding
from spacy_bilstm.training.reader import make_corpus

from . import corpora
from .linear import as_labelled, fasttext_accuracy, svm_accuracy
from .ready import sentence_starts
from .runs import Bench, Run, percent, print_table

TAGGERS = [
    ("tagger", corpora.EWT),
    ("tagger_vectors", corpora.EWT),
    ("tagger", corpora.BROWN),
    ("tagger", corpora.FRENCH),
    ("tagger", corpora.TURKISH),
]
CLASSIFIED = [corpora.SUBJECTIVITY, corpora.TWEETS, corpora.REVIEWS, corpora.TREC]
TAG_KEYS = ["pos_acc", "tag_acc", "morph_acc"]


def cost(run: Run) -> str:
    return f"{run.seconds:.0f} s, {run.megabytes / 1024:.1f} GB"


def tagging(bench: Bench) -> Iterator[list[str]]:
    for config, dataset in TAGGERS:
        if bench.wants(row := f"{config}.cfg, {dataset.name}"):
            run = bench.ours(config, dataset)
            scores = bench.evaluate(run, dataset, "test")
            if dataset is corpora.BROWN:
                scores = {k.replace("tag_", "pos_"): v for k, v in scores.items()}
            keys = [*TAG_KEYS, "pos_acc_unknown"]
            yield [row, *(percent(scores, key) for key in keys), cost(run)]
    if bench.wants(row := "tagger.cfg in plain float32, ud-en-ewt"):
        nlp = spacy.load(bench.ours("tagger", corpora.EWT).model)
        corpus = make_corpus(corpora.EWT.path(bench.data, "test"), gold_preproc=True)
        with patch.object(encoding, "uses_kernels", lambda _: False):
            scores = nlp.evaluate(corpus(nlp))
        yield [row, *(percent(scores, k) for k in [*TAG_KEYS, "pos_acc_unknown"]), ""]
    if bench.wants(row := "spaCy's efficiency tagger, ud-en-ewt"):
        run = bench.peer("tagger", corpora.EWT)
        scores = bench.evaluate(run, corpora.EWT, "test")
        yield [row, percent(scores, "tag_acc"), "", "", "", cost(run)]


def treebanks(bench: Bench) -> Iterator[list[str]]:
    for dataset in (corpora.FRENCH, corpora.TURKISH):
        if bench.wants(row := f"treebank.cfg, {dataset.name}"):
            run = bench.ours("treebank", dataset)
            scores, nlp = bench.evaluate(run, dataset, "test"), spacy.load(run.model)
            starts = sentence_starts(
                nlp, in_tens(dataset.docs(bench.data, "test", nlp))
            )
            cells = [percent(scores, key) for key in [*TAG_KEYS, "lemma_acc"]]
            yield [row, *cells, f"{100 * starts:.2f}", cost(run)]


def in_tens(docs: list[Doc]) -> list[Doc]:
    sentences = (sentence.as_doc() for doc in docs for sentence in doc.sents)
    return [Doc.from_docs(ten) for ten in minibatch(sentences, 10)]


def classifying(bench: Bench, n_seeds: int) -> Iterator[list[str]]:
    def accuracy(system: str, dataset: corpora.Dataset) -> float:
        if system.endswith(".cfg"):
            runs = [bench.ours(system[:-4], dataset, seed=s) for s in range(n_seeds)]
            seconds.extend(run.seconds for run in runs)
            return mean(
                bench.evaluate(r, dataset, "test")["cats_accuracy"] for r in runs
            )
        if system == "spaCy's bag of words":
            run = bench.peer("textcat", dataset)
            return bench.evaluate(run, dataset, "test")["cats_micro_f"]
        splits = [
            as_labelled(dataset.docs(bench.data, s)) for s in ("train", "dev", "test")
        ]
        return (fasttext_accuracy if system == "fastText" else svm_accuracy)(*splits)

    ours = ["textcat.cfg", "cbow.cfg", "textcat_vectors.cfg"]
    for system in [*ours, "spaCy's bag of words", "TF-IDF and SVM", "fastText"]:
        seconds: list[float] = []
        cells = [
            f"{100 * accuracy(system, d):.2f}"
            if bench.wants(f"{system}, {d.name}")
            else ""
            for d in CLASSIFIED
        ]
        if any(cells):
            yield [system, *cells, f"{max(seconds):.0f} s" if seconds else ""]


def f_scores(bench: Bench) -> Iterator[list[str]]:
    for name, dataset, key in [
        ("textcat_multilabel.cfg", corpora.EMOTIONS, "cats_macro_f"),
        ("spaCy's textcat_multilabel", corpora.EMOTIONS, "cats_macro_f"),
        ("ner.cfg with vectors", corpora.CHUNKS, "ents_f"),
        ("ner.cfg", corpora.WNUT, "ents_f"),
        ("ner.cfg with a base", corpora.WNUT, "ents_f"),
        ("ner.cfg with vectors", corpora.WNUT, "ents_f"),
        ("spaCy's ner", corpora.WNUT, "ents_f"),
    ]:
        if bench.wants(row := f"{name}, {dataset.name}"):
            if name.startswith("spaCy"):
                run = bench.peer(name.split()[1], dataset)
            else:
                config = name.split(".")[0]
                variant = "_vectors" * ("vectors" in name) + "_base" * ("base" in name)
                base = ["--paths.base", "spacy_bilstm"] * ("base" in name)
                run = bench.ours(config, dataset, name=config + variant, overrides=base)
            yield [row, percent(bench.evaluate(run, dataset, "test"), key), cost(run)]


def main() -> None:
    parser = Bench.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for the classifiers")
    arguments = parser.parse_args()
    bench = Bench.start(arguments)
    fields = ["UPOS", "XPOS", "features"]
    print_table(["", *fields, "UPOS, unknown words", "training"], tagging(bench))
    print_table(
        ["", *fields, "lemmas", "sentence starts", "training"], treebanks(bench)
    )
    print_table(
        ["", *(dataset.name for dataset in CLASSIFIED), "longest training"],
        classifying(bench, arguments.seeds),
    )
    print_table(["", "F", "training"], f_scores(bench))


if __name__ == "__main__":
    main()
