"""Run a job on this machine, in the input's order and in constant memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing
from typing import Any

from ..errors import InputError
from .inputs import chunks
from .job import Job
from .records import Item
from .tasks import OnRead, Task

# The chunks of all the tasks form one stream, with an empty chunk after each task.
Chunk = list[Item]
Results = Generator[tuple[int, Any], None, None]


def run_locally(
    job: Job,
    tasks: list[Task],
    on_read: OnRead,
    advance: Callable[[int], object],
    n_process: int = 1,
) -> None:
    def read() -> Iterator[Chunk]:
        for task in tasks:
            yield from chunks(task.read(job.format, on_read))
            yield []

    def parts_of_one_task() -> Iterator[Any]:
        for n_items, part in results:
            if not n_items:
                return
            yield part
            advance(n_items)

    if n_process == 1:
        results: Results = ((len(chunk), chunk and job(chunk)) for chunk in read())
    else:
        results = _in_pool(job, read(), n_process)
    with closing(results):
        for task in tasks:
            try:
                task.write(job.format, parts_of_one_task())
            except BrokenExecutor:
                raise InputError(
                    f"A worker process died while making {task}. If memory ran out, "
                    "lower --n-process."
                ) from None


def _in_pool(job: Job, stream: Iterable[Chunk], n_process: int) -> Results:
    # Workers hand back formatted parts: rebuilding Docs here would be the bottleneck.
    pool = ProcessPoolExecutor(n_process, initializer=_follow_parent)
    pending: deque[tuple[int, Future[Any] | None]] = deque()

    def oldest() -> tuple[int, Any]:
        n_items, future = pending.popleft()
        return n_items, future and future.result()

    def submitted() -> Iterator[tuple[int, Future[Any] | None]]:
        try:
            for chunk in stream:
                yield len(chunk), pool.submit(job, chunk) if chunk else None
        except (InputError, OSError, BrokenExecutor) as error:
            # It waits its turn, so that the outputs before it are finished.
            failure: Future[Any] = Future()
            failure.set_exception(error)
            yield 0, failure

    try:
        for entry in submitted():
            pending.append(entry)
            if len(pending) > 4 * n_process:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it ends, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
