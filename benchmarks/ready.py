"""The ready pipeline beside en_core_web_sm: accuracy, then speed, in one run."""

import argparse
import gc
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

import spacy
import torch
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span
from spacy.training import Example

from . import corpora
from .runs import load_peer, percent, print_table
from .timing import N_TURNS, words_a_second

NAMES = corpora.Dataset("uner-en-ewt", ".iob2")
# Universal NER has three types.
TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def load_small(name: str) -> Language:
    """With `senter` in place of the parser, which is its quickest way to sentences."""
    nlp = load_peer(name, exclude=["parser"])
    nlp.enable_pipe("senter")
    return nlp


def bare(nlp: Language, gold: Doc | Span, *, lower: bool = False) -> Doc:
    words = [token.lower_ if lower else token.text for token in gold]
    return Doc(nlp.vocab, words, [bool(token.whitespace_) for token in gold])


def sentence_starts(nlp: Language, docs: list[Doc]) -> float:
    """F over the words that start a sentence, each Doc's first word included."""
    score = PRFScore()
    for gold, doc in zip(docs, nlp.pipe(bare(nlp, d) for d in docs), strict=True):
        score.score_set(*({s.start for s in d.sents} for d in (doc, gold)))
    return score.fscore


def entities(nlp: Language, sentences: list[Span]) -> float:
    score = PRFScore()
    docs = nlp.pipe(bare(nlp, sentence) for sentence in sentences)
    for gold, doc in zip(sentences, docs, strict=True):
        true = {(e.start - gold.start, e.end - gold.start, e.label_) for e in gold.ents}
        score.score_set(set(_as_universal(doc.ents)), true)
    return score.fscore


def _as_universal(found: Iterable[Span]) -> Iterator[tuple[int, int, str]]:
    """Universal NER leaves a leading "the" and a trailing "'s" out of a name."""
    for entity in found:
        start = entity.start + (entity[0].lower_ == "the")
        end = entity.end - (entity[-1].lower_ in ("'s", "’s"))
        if entity.label_ in TYPES and start < end:
            yield start, end, TYPES[entity.label_]


def accuracy(nlp: Language, data: Path, split: str) -> list[str]:
    docs = corpora.EWT.docs(data, split, nlp)
    gold = [sentence.as_doc() for doc in docs for sentence in doc.sents]
    usual, lower = (
        [Example(bare(nlp, doc, lower=lower), doc) for doc in gold]
        for lower in (False, True)
    )
    scores = nlp.evaluate(usual)
    right = [
        guess.pos == true.pos
        for doc, reference in zip(nlp.pipe(eg.x for eg in lower), gold, strict=True)
        for guess, true in zip(doc, reference, strict=True)
    ]
    named = [s for doc in NAMES.docs(data, split, nlp) for s in doc.sents]
    scores |= {
        "lower": sum(right) / len(right),
        "starts": sentence_starts(nlp, docs),
        "names": entities(nlp, named),
    }
    keys = ["pos_acc", "tag_acc", "morph_acc", "lower", "lemma_acc", "starts", "names"]
    return [percent(scores, key) for key in keys]


def raw_texts(data: Path) -> dict[str, list[str]]:
    """Neither pipeline was trained on these."""
    paragraphs = [doc.text for doc in corpora.BROWN.docs(data, "test")]
    tweets = [doc.text for doc in corpora.TWEETS.docs(data, "test")]
    return {"paragraphs": paragraphs, "tweets": tweets}


def two_cores(model: str, reviews: list[str]) -> list[float]:
    """Words a second through `nlp.pipe` on Docs, with one thread and with two."""
    pipelines = {n_threads: spacy.load(model) for n_threads in (1, 2)}
    speeds: dict[int, list[float]] = {1: [], 2: []}
    for turn in range(N_TURNS + 1):
        for n_threads, nlp in pipelines.items():
            torch.set_num_threads(n_threads)
            docs = [nlp.make_doc(text) for text in reviews[turn :: N_TURNS + 1]]
            gc.collect()
            start = time.perf_counter()
            n_words = sum(map(len, nlp.pipe(docs)))
            speeds[n_threads].append(n_words / (time.perf_counter() - start))
    return [median(found[1:]) for found in speeds.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--model", default="spacy_bilstm")
    parser.add_argument("--peer", default="en_core_web_sm")
    parser.add_argument("--split", default="test")
    parser.add_argument("--untimed", action="store_true")
    options = parser.parse_args()
    pipelines = {"ours": spacy.load(options.model)}
    if options.peer:
        # Its parts of speech and its sentences are better with the parser.
        pipelines["en_core_web_sm"] = load_peer(options.peer)
    columns = ["UPOS", "XPOS", "features", "UPOS in lower case", "lemmas"]
    print_table(
        ["", *columns, "sentence starts", "entities"],
        ([k, *accuracy(v, options.data, options.split)] for k, v in pipelines.items()),
    )
    if options.untimed:
        return
    rows = []
    for kind, texts in raw_texts(options.data).items():
        fresh = [spacy.load(options.model), load_small(options.peer)]
        ours, peer = words_a_second(fresh, texts, raw=True)
        rows.append([kind, f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.1f}"])
    print_table(["from raw text", "ours", "en_core_web_sm", "ratio"], rows)
    reviews = [doc.text for doc in corpora.REVIEWS.docs(options.data, "test")]
    one, two = two_cores(options.model, reviews)
    row = ["reviews", f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}"]
    print_table(["on Docs", "one core", "two", "ratio"], [row])


if __name__ == "__main__":
    main()
