"""Time pipelines in turns, on one core, on text that they have not seen."""

import gc
import time
from collections.abc import Sequence
from statistics import median

import torch
from spacy.language import Language
from spacy.tokens import Doc
from threadpoolctl import threadpool_limits

N_TURNS = 5

Texts = list[str] | list[list[str]]


def words_a_second(
    pipelines: Sequence[Language],
    texts: Texts,
    *,
    one_by_one: bool = False,
    raw: bool = False,
) -> list[float]:
    """Each pipeline's median over the turns. Every turn has texts of its own.

    With `one_by_one` the time is that of `nlp(text)`, tokenizing included; else it
    is that of `nlp.pipe` over Docs or, with `raw`, over the texts. An extra
    turn comes first, to warm up.
    """
    torch.set_num_threads(1)
    speeds: list[list[float]] = [[] for _ in pipelines]
    size = len(texts) // (N_TURNS + 1)
    with threadpool_limits(1):
        for turn in range(N_TURNS + 1):
            share = texts[turn * size : (turn + 1) * size]
            for nlp, results in zip(pipelines, speeds, strict=True):
                results.append(_time(nlp, share, one_by_one, raw))
    return [median(results[1:]) for results in speeds]


def _time(nlp: Language, texts: Texts, one_by_one: bool, raw: bool) -> float:
    inputs: list[str | Doc] = [
        Doc(nlp.vocab, text)
        if isinstance(text, list)
        else text
        if one_by_one or raw
        else nlp.make_doc(text)
        for text in texts
    ]
    gc.collect()
    start = time.perf_counter()
    n_words = sum(map(len, map(nlp, inputs) if one_by_one else nlp.pipe(inputs)))
    return n_words / (time.perf_counter() - start)
