"""Where the labelled Docs go: one .spacy file, or a folder of shards."""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.tokens.doc import DOCBIN_ALL_ATTRS

from ..errors import InputError
from ..output import atomic_path
from .fields import attributes_of

BinMaker = Callable[[], DocBin]


def is_folder(output: Path) -> bool:
    if output.is_dir() or not (output.suffix or output.exists()):
        return True
    if output.suffix != ".spacy":
        raise InputError(f"Expected --output to be a .spacy file or a folder: {output}")
    return False


def make_writable_folder(folder: Path) -> None:
    """Fail now, not after hours of work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Can't write in {folder}: {error.strerror}.") from None


def bin_maker(fields: list[str] | None, *, user_data: bool) -> BinMaker:
    """For Docs with these fields, or with any.

    An attribute costs eight bytes a token even if it is unset, and spaCy is slow to
    store user data even if there is none.
    """
    attributes = (
        DOCBIN_ALL_ATTRS if fields is None else attributes_of({*fields, "sents"})
    )
    return partial(DocBin, attributes, store_user_data=user_data)


class SingleFile:
    def __init__(self, path: Path, make_bin: BinMaker) -> None:
        make_writable_folder(path.parent)
        self.path = path
        self.docs = make_bin()

    def has(self, number: int) -> bool:
        return False

    def add(self, number: int, docs: Iterable[Doc]) -> None:
        for doc in docs:
            self.docs.add(doc)

    def finish(self) -> None:
        with atomic_path(self.path) as draft:
            self.docs.to_disk(draft)


class Shards:
    """A shard is named after its run, so that only the same run goes on from it."""

    def __init__(self, folder: Path, make_bin: BinMaker, run: str) -> None:
        make_writable_folder(folder)
        self.folder, self.make_bin, self.run = folder, make_bin, run
        for entry in sorted(folder.glob("[!.]*")):
            if not entry.match(f"{run}-*.spacy"):
                raise InputError(
                    f"{folder} holds {entry.name}, which is not from this teacher and "
                    "this input. Choose an empty or new folder as --output."
                )

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def add(self, number: int, docs: Iterable[Doc]) -> None:
        shard = SingleFile(self._path(number), self.make_bin)
        shard.add(number, docs)
        shard.finish()

    def finish(self) -> None:
        pass

    def _path(self, number: int) -> Path:
        return self.folder / f"{self.run}-{number:05}.spacy"
