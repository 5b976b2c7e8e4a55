"""Run a job on a Dask cluster whose workers see the same files."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..corpus.items import Summary
from ..errors import InputError, import_extra
from .inputs import File
from .job import Job
from .journal import Journal, fingerprint, model_fingerprint
from .local import run_locally
from .messages import Messages
from .tasks import Task

# How long to wait for a result before asking whether there are any workers.
PATIENCE_SECONDS = 5.0


def run_on_cluster(
    address: str,
    job: Job,
    outputs: dict[File, Path],
    folder: Path,
    messages: Messages,
) -> None:
    """Dask reruns a dead worker's task, and an output only ever appears whole."""
    distributed = import_extra("distributed", "dask")
    journal = Journal(folder)
    model = model_fingerprint(replace(job.model, gpu_id=-1).load().path)
    # Taken before the work, so that an input that changes during it counts as stale.
    origins = {file: _origin(file, job, model) for file in outputs}
    summaries = {file: journal.find(outputs[file], origins[file]) for file in outputs}
    left = {file: path for file, path in outputs.items() if summaries[file] is None}
    if n_finished := len(outputs) - len(left):
        messages.tell(f"Skipping {n_finished:,} finished outputs.")
    failures = {}
    for file, future in _submit(address, job, left, messages) if left else ():
        try:
            summaries[file] = summary = future.result()
        except (InputError, OSError) as error:
            failures[file] = str(error)
        except distributed.KilledWorker:
            failures[file] = "every worker that tried it died, maybe out of memory."
        except CancelledError:
            failures[file] = f"the scheduler at {address} dropped it, or has stopped."
        else:
            journal.add(outputs[file], origins[file], summary)
            messages.bar.update(summary.n_texts + summary.n_sentences)
    for file in outputs:
        if finished := summaries[file]:
            messages.add_summary(file, finished)
        else:
            messages.tell(f"Failed on {file.name}: {failures[file]}")
    if failures:
        raise InputError(
            f"{len(failures):,} of {len(outputs):,} files failed. Mend them and run "
            "again; the finished ones are skipped."
        )


def _origin(file: File, job: Job, model: str) -> str:
    """A fingerprint of all that a file's output and its summary depend on."""
    reading = file.kind, file.settings, file.source.left_out
    return fingerprint([file.source.path], reading, model, job.options, job.format)


def _submit(
    address: str, job: Job, outputs: dict[File, Path], messages: Messages
) -> Iterator[tuple[File, Any]]:
    """Each file with its future, as they finish."""
    from distributed import Client

    if Path(job.model.name).exists():
        model = replace(job.model, name=str(Path(job.model.name).resolve()))
        job = replace(job, model=model)
    try:
        client = Client(address, timeout=15, set_as_default=False)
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
                    messages.tell(
                        f"The scheduler at {address} has no workers. Waiting for one."
                    )
                was_idle = is_idle
            else:
                yield files.pop(future), future
                future.release()


def _has_no_workers(client: Any) -> bool:
    # If the scheduler is gone, the client soon cancels the futures.
    with suppress(OSError):
        return client.status == "running" and not client.nthreads()
    return False


def _predict_file(pair: tuple[File, Path], job: Job, cwd: Path) -> Summary:
    """`cwd` is the user's folder, which a worker may not be in."""
    given, output = pair
    file = replace(given, source=replace(given.source, path=cwd / given.source.path))
    summary, task = Summary(), Task((file,), cwd / output)
    run_locally(job, [task], lambda _, read: summary.update(read), lambda _: None)
    # A local run's messages name the file as the user did.
    for reason, place in summary.first_skipped.items():
        summary.first_skipped[reason] = place.replace(file.name, given.name)
    for names in summary.left_out.values():
        names[:] = [name.replace(file.name, given.name) for name in names]
    return summary
