"""Write files whole or not at all, and never over an input."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        is_same = output.exists() and path.exists() and output.samefile(path)
        if is_same or output.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"The output {output} would overwrite, or lie inside, the input "
                f"{path}. Choose another place for it."
            )


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` if all goes well."""
    if path.exists() and not path.is_file():
        raise InputError(f"Expected the output {path} to be a file.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        # A replaced file stays as private as it was.
        draft.touch(path.stat().st_mode & 0o777 if path.exists() else 0o666)
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Remove what a process that was killed while writing `path` left behind."""
    for draft in path.resolve().parent.glob(".*.part"):
        if draft.name.rsplit(".", 2)[0] == f".{path.resolve().name}":
            draft.unlink(missing_ok=True)
