"""Find the data files under a path, and tell them from what lies beside them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .text_file import unpacked_name

SYSTEM_FILE = re.compile(r"(?i:[.~].*|__MACOSX|thumbs\.db|desktop\.ini)|LICENSES")
DOCUMENT_NAME = re.compile(r"(readme|licen[cs]e)([._ -].*)?", re.IGNORECASE)
DATA_SUFFIXES = {
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".conllu", ".conll", ".iob", ".iob2", ".bio", ".biluo", ".ann", ".spacy"),
}
LICENCE_OPENING = re.compile(
    rb"^\W*(copyright (\(c\)|\xc2\xa9|\d{4})|(the )?(mit|bsd|apache|gnu)\b.*licen[cs]e"
    rb"\W*(\(mit\))?\s*$|mit\s*$|cc[ -](by|0)\b|attribution.*\d\.0|creative commons)"
    rb"|permission is hereby granted|all rights reserved"
    rb"|(licen[cs]ed|released|distributed|available) under",
    re.IGNORECASE | re.MULTILINE,
)
DOCUMENT = "a README or a licence"


def list_files(path: Path, left_out: dict[Path, str] | None = None) -> list[Path]:
    """The file itself, or the data files under a folder.

    left_out: is given the other files, each with the reason
    """
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is not a regular file or a folder.")
    left_out = {} if left_out is None else left_out
    files = list(_walk(path, left_out))
    if doubtful := [file for file in files if has_document_name(file)]:
        styles = defaultdict(set)
        for file in set(files).difference(doubtful):
            styles[len(file.parts)].add(_style(file))
        for file in doubtful:
            if _is_document(file, styles[len(file.parts)]):
                left_out[file] = DOCUMENT
        files = [file for file in files if file not in left_out]
    if not files:
        raise InputError(f"The folder {path} is empty, or has no data files.")
    return files


def has_document_name(file: Path) -> bool:
    is_data = unpacked_name(file).suffix.lower() in DATA_SUFFIXES
    return not is_data and bool(DOCUMENT_NAME.fullmatch(file.name))


def _walk(folder: Path, left_out: dict[Path, str]) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if SYSTEM_FILE.fullmatch(entry.name):
            left_out[entry] = "a hidden or system file"
        elif entry.is_dir():
            yield from _walk(entry, left_out)
        else:
            yield entry


def _style(file: Path) -> tuple[str, bool, bool]:
    name = unpacked_name(file)
    return name.suffix.lower(), name.stem[:1].isupper(), name.stem[:6].isupper()


def _is_document(file: Path, styles: set[tuple[str, bool, bool]]) -> bool:
    """`license.txt` is a class if it is named as the others are, and is no licence."""
    if file.name.lower().split(".")[0] == "readme":
        return True
    if file.with_suffix(".ann").exists():
        return False
    if _style(file) not in styles:
        return True
    with file.open("rb") as stream:
        return bool(LICENCE_OPENING.search(stream.read(200)))
