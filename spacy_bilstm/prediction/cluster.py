"""Run a job on a Dask cluster whose workers see the same files."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..errors import InputError, import_extra
from .inputs import File
from .job import Job
from .journal import Journal, fingerprint, model_fingerprint
from .local import run_locally
from .tasks import Task, Tell

# How long to wait for a result before asking whether there are any workers.
PATIENCE_SECONDS = 5.0


def run_on_cluster(
    address: str,
    job: Job,
    outputs: dict[File, Path],
    folder: Path,
    tell: Tell,
    advance: Callable[[int], object],
) -> None:
    """Dask reruns a dead worker's task, and an output only ever appears whole."""
    distributed = import_extra("distributed", "dask")
    journal = Journal(folder)
    model = model_fingerprint(replace(job.model, gpu_id=-1).load().path)
    # Taken before the work, so that an input that changes during it counts as stale.
    origins = {
        file: fingerprint(
            [file.source.path], file.kind, file.settings, model, job.options, job.format
        )
        for file in outputs
    }
    notes = {file: journal.find(path, origins[file]) for file, path in outputs.items()}
    left = {file: path for file, path in outputs.items() if notes[file] is None}
    if n_finished := len(outputs) - len(left):
        tell([f"Skipping {n_finished:,} finished outputs."])
    failures = {}
    for file, future in _submit(distributed, address, job, left, tell) if left else ():
        try:
            n_items, told = future.result()
        except (InputError, OSError) as error:
            failures[file] = str(error)
        except distributed.KilledWorker:
            failures[file] = "every worker that tried it died, maybe out of memory."
        except CancelledError:
            failures[file] = f"the scheduler at {address} dropped it, or has stopped."
        else:
            journal.add(outputs[file], origins[file], told)
            notes[file] = told
            advance(n_items)
    for told in filter(None, notes.values()):
        tell(told)
    if failures:
        tell([f"{file.name}: {failures[file]}" for file in left if file in failures])
        raise InputError(
            f"{len(failures):,} of {len(outputs):,} files failed. Mend them and run "
            "again; the finished ones are skipped."
        )


def _submit(
    distributed: Any, address: str, job: Job, outputs: dict[File, Path], tell: Tell
) -> Iterator[tuple[File, Any]]:
    """Each file with its future, as they finish."""
    if Path(job.model.name).exists():
        model = replace(job.model, name=str(Path(job.model.name).resolve()))
        job = replace(job, model=model)
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't reach a Dask scheduler at {address}: {error}"
        ) from None
    with client:
        pairs = list(outputs.items())
        futures = client.map(_predict_file, pairs, job=job, cwd=Path.cwd(), pure=False)
        files = dict(zip(futures, outputs, strict=True))
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        was_idle = False
        while files:
            try:
                future = finished.get(timeout=PATIENCE_SECONDS)
            except Empty:
                is_idle = _has_no_workers(client)
                if is_idle and not was_idle:
                    tell([f"The scheduler at {address} has no workers. Waiting."])
                was_idle = is_idle
            else:
                yield files.pop(future), future
                future.release()


def _has_no_workers(client: Any) -> bool:
    # If the scheduler is gone, the client soon cancels the futures.
    with suppress(OSError):
        return client.status == "running" and not client.nthreads()
    return False


def _predict_file(
    pair: tuple[File, Path], job: Job, cwd: Path
) -> tuple[int, list[str]]:
    """The number of items, and the notes for the user. `cwd` is the user's."""
    given, output = pair
    file = replace(given, source=replace(given.source, path=cwd / given.source.path))
    counts: list[int] = []
    notes: list[str] = []
    run_locally(job, [Task((file,), cwd / output)], notes.extend, counts.append)
    return sum(counts), [note.replace(file.name, given.name) for note in notes]
