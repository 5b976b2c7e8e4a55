"""A record of the outputs that a cluster finished, and of what each was made from."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..corpus.items import Summary
from ..output import explain_no_room

NAME = ".spacy-bilstm-finished.jsonl"


class Journal:
    """It is only added to, so a run that is killed keeps what it finished."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / NAME
        self._entries: dict[str, tuple[str, Summary]] = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            # A line that was cut short only means that its output is made again.
            with suppress(ValueError, TypeError):
                name, key, summary = json.loads(line)
                self._entries[name] = key, Summary(**summary)

    def find(self, output: Path, origin: str) -> Summary | None:
        """The summary of the run that made this very file from `origin`, if one did."""
        key, summary = self._entries.get(self._name(output), ("", None))
        return summary if key == fingerprint([output], origin) else None

    def add(self, output: Path, origin: str, summary: Summary) -> None:
        entry = [self._name(output), fingerprint([output], origin), vars(summary)]
        with explain_no_room(self.path), self.path.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(entry)}")

    def _name(self, output: Path) -> str:
        return output.relative_to(self.folder).as_posix()


def fingerprint(files: Iterable[Path], *settings: Any) -> str:
    """It changes when one of the files or of the settings does."""
    stamps = []
    for file in files:
        with suppress(FileNotFoundError):
            status = file.stat()
            # A copy may keep the old file's size and mtime, but never its ctime.
            stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(ascii((stamps, settings)).encode()).hexdigest()[:32]


def model_fingerprint(folder: Path | None) -> str:
    found = sorted(folder.rglob("*")) if folder else []
    files = [f for f in found if f.is_file() and f.parent.name != "__pycache__"]
    return fingerprint(files, version("spacy"), version("spacy-bilstm"))
