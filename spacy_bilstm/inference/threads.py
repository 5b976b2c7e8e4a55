"""Spread work over as many threads as torch may use."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

# Reading and writing Docs takes the GIL, so more threads than this would only wait.
MAX_THREADS = 8


def count_threads() -> int:
    """One in a worker process, whose siblings have the other cores."""
    if multiprocessing.parent_process() is not None:
        return 1
    return min(torch.get_num_threads(), MAX_THREADS)


def map_in_threads(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2 or (n_threads := count_threads()) == 1:
        return list(map(work, items))
    return list(_pool(n_threads, os.getpid()).map(work, items))


@cache
def _pool(n_threads: int, process: int) -> ThreadPoolExecutor:
    """Threads don't survive a fork, so each process has pools of its own."""
    return ThreadPoolExecutor(n_threads, thread_name_prefix="spacy-bilstm")
