"""Run a job on this machine, in the input's order and in constant memory."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from ..output import atomic_path
from .inputs import chunks
from .job import Formatted, Job
from .records import Item
from .writers import csv_lines


def run(job: Job, items: Iterable[Item], n_process: int = 1) -> Iterator[Formatted]:
    if n_process == 1:
        yield from map(job, chunks(items))
        return
    # Workers hand back text: rebuilding Docs here would be the bottleneck.
    pool = ProcessPoolExecutor(n_process, initializer=_leave_interrupts_to_parent)
    pending: deque[Future[Formatted]] = deque()
    try:
        for chunk in chunks(items):
            pending.append(pool.submit(job, chunk))
            if len(pending) > 3 * n_process:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)


def write(
    results: Iterable[Formatted], file: TextIO, advance: Callable[[int], object]
) -> None:
    columns = None
    for result in results:
        if result.columns and columns is None:
            columns = result.columns
            file.write(csv_lines([columns]))
        if result.columns != columns:
            raise InputError(
                f"The inputs have different columns, {columns} and {result.columns}, "
                "so they don't fit one CSV. Write JSON Lines, or to a folder."
            )
        file.write(result.text)
        advance(result.n_items)


def write_file(
    results: Iterable[Formatted], path: Path, advance: Callable[[int], object]
) -> None:
    with (
        atomic_path(path) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        write(results, file, advance)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
