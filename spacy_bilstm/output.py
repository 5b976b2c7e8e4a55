"""Write files whole or not at all, and never over an input."""

import errno
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, BinaryIO

from .errors import InputError

# A path, or an open stream that the shell may have connected to a file.
Place = Path | IO[Any]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
MAX_LINKS = 40


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    check_outputs([output], inputs)


def check_outputs(outputs: Iterable[Place], inputs: Iterable[Place]) -> None:
    """Refuse an output that is an input under any name, or is in an input folder."""
    identify = cache(_identify)
    taken = {key: place for place in inputs if (key := identify(place))}
    for output in outputs:
        parents = output.resolve().parents if isinstance(output, Path) else ()
        for key in map(identify, [output, *parents]):
            if key in taken:
                raise InputError(
                    f"The output {_name(output)} would overwrite, or lie inside, the "
                    f"input {_name(taken[key])}. Choose another place for it."
                )


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or a name such as /dev/stdout."""
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    return is_special or _descriptor(path) is not None


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A stream is added to as the work goes on. A file is replaced at the end."""
    if is_stream(path):
        descriptor = _descriptor(path)
        # Opening /dev/stdout anew would lose the shell's place in its file.
        with (
            explain_no_room(path),
            open(path if descriptor is None else os.dup(descriptor), "wb") as stream,
        ):
            yield stream
    else:
        with atomic_path(path) as draft, draft.open("wb") as file:
            yield file


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` if all goes well."""
    if is_stream(path):
        with open_output(path) as stream, tempfile.TemporaryDirectory() as folder:
            yield (draft := Path(folder, path.name))
            with draft.open("rb") as file:
                shutil.copyfileobj(file, stream)
        return
    if path.is_dir():
        raise InputError(f"Expected the output {path} to be a file.")
    target = path.resolve()
    # With a folder for each output, finding a killed run's draft takes no search.
    drafts = target.with_name(f".{target.name}.part")
    draft = drafts / f"{uuid.uuid4().hex[:8]}.part"
    try:
        try:
            shutil.rmtree(drafts, ignore_errors=True)
            drafts.mkdir(parents=True)
            # A replaced file stays as private as it was.
            draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        except OSError as error:
            raise _cannot_write(path, error) from None
        with explain_no_room(path):
            yield draft
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink(missing_ok=True)
            drafts.rmdir()


@contextmanager
def explain_no_room(name: Path | str) -> Iterator[None]:
    """Python's error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise _cannot_write(name, error) from None


def _cannot_write(name: Path | str, error: OSError) -> InputError:
    return InputError(f"Can't write {name}: {error.strerror}.")


def _identify(place: Place) -> tuple[int, int] | None:
    """None for what writing can't harm, such as a terminal or a missing file."""
    try:
        status = os.stat(place if isinstance(place, Path) else place.fileno())
    except OSError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


def _name(place: Place) -> str:
    return str(place if isinstance(place, Path) else place.name)


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(MAX_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
