"""Run a job on a Dask cluster whose workers see the same files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..corpus.items import Settings, Summary
from ..corpus.sources import Source
from ..errors import InputError, import_extra
from ..output import remove_drafts
from .inputs import read_sources
from .job import Job
from .local import run, write_file


def run_on_cluster(
    address: str,
    job: Job,
    outputs: dict[Source, Path],
    settings: Settings,
    advance: Callable[[int], object],
) -> None:
    """Dask reruns a dead worker's task, and an output only ever appears whole."""
    distributed = import_extra("distributed", "dask")
    if Path(job.model.name).exists():
        model = replace(job.model, name=str(Path(job.model.name).resolve()))
        job = replace(job, model=model)
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't reach a Dask scheduler at {address}: {error}"
        ) from None
    failures = []
    with client:
        tasks = {
            client.submit(
                _predict_file,
                job,
                replace(source, path=source.path.resolve()),
                output.resolve(),
                settings,
                pure=False,
            ): source
            for source, output in outputs.items()
        }
        for task in distributed.as_completed(tasks, loop=client.loop):
            source = tasks.pop(task)
            try:
                advance(task.result())
            except (InputError, OSError, distributed.KilledWorker) as error:
                failures.append(f"{source.path}: {error}")
            task.release()
            remove_drafts(outputs[source])
    if failures:
        raise InputError(
            f"{len(failures)} of {len(outputs)} files failed. Mend them and run again; "
            f"the finished ones are skipped. The first was {failures[0]}"
        )


def _predict_file(job: Job, source: Source, output: Path, settings: Settings) -> int:
    counts: list[int] = []
    items = read_sources([source], settings, Summary())
    write_file(run(job, items), output, counts.append)
    return sum(counts)
