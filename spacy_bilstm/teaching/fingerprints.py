"""Short names that change whenever what they stand for does."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc

from .fields import FIELDS, attributes_of

LENGTH = 16


def fingerprint(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:LENGTH]


def of_docs(docs: Iterable[Doc]) -> str:
    names = ["ORTH", "SPACY", *attributes_of(FIELDS)]
    return fingerprint(
        (doc.to_array([*names]).tobytes(), sorted(doc.cats.items())) for doc in docs
    )


def of_files(paths: Iterable[Path]) -> str:
    return fingerprint(map(_digest, paths))


def of_model(name: str) -> str:
    """A folder is known by its content, and any other model by its name."""
    if not Path(name).is_dir():
        return name
    return of_files(sorted(path for path in Path(name).rglob("*") if path.is_file()))


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
