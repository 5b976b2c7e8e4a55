"""Where the labelled Docs go: one .spacy file, or a folder of shards."""

from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin

from ..errors import InputError
from ..output import atomic_path, remove_drafts


def is_folder(output: Path) -> bool:
    if output.is_dir() or not (output.suffix or output.exists()):
        return True
    if output.suffix != ".spacy":
        raise InputError(f"Expected --output to be a .spacy file or a folder: {output}")
    return False


class SingleFile:
    def __init__(self, path: Path, attributes: list[str]) -> None:
        self.path = path
        self.docs = DocBin(attributes, store_user_data=True)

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

    def __init__(self, folder: Path, attributes: list[str], run: str) -> None:
        self.folder, self.attributes, self.run = folder, attributes, run
        for entry in sorted(folder.glob("[!.]*")):
            if not entry.match(f"{run}-*.spacy"):
                raise InputError(
                    f"{folder} holds {entry.name}, which is not from this teacher and "
                    "this input. Choose an empty or new folder as --output."
                )

    def has(self, number: int) -> bool:
        return self._path(number).exists()

    def add(self, number: int, docs: Iterable[Doc]) -> None:
        remove_drafts(self._path(number))
        shard = SingleFile(self._path(number), self.attributes)
        shard.add(number, docs)
        shard.finish()

    def finish(self) -> None:
        pass

    def _path(self, number: int) -> Path:
        return self.folder / f"{self.run}-{number:05}.spacy"
