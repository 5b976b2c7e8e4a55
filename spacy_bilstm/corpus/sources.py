"""What each file under a path holds."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .files import list_files
from .formats import detect_format
from .items import Settings


@dataclass(frozen=True)
class Source:
    """A file, its format, and the class that its name or folder gives, if any."""

    path: Path
    kind: str
    label: str | None = None


def find_sources(path: Path, settings: Settings) -> list[Source]:
    files = list_files(path)
    if path.is_dir() and _is_folder_a_class(path, files, settings):
        return [Source(f, "text", f.relative_to(path).parts[0]) for f in files]
    kinds = [detect_format(file, settings) for file in files]
    if ("lines" not in kinds and "text" not in kinds) or not settings.labelled:
        return [Source(file, kind) for file, kind in zip(files, kinds, strict=True)]
    odd = files[kinds.index("lines" if "lines" in kinds else "text")]
    if path.is_file() or {*kinds} != {"lines"} or any(f.parent != path for f in files):
        raise InputError(
            f"{odd} looks like plain text, with no labels. Expected a table, tagged "
            "words, or a folder with only one file or one folder a class. If the file "
            "is in one of the formats, name it with --format."
        )
    return [
        Source(file, "lines", label)
        for file, label in zip(files, _class_names(files), strict=True)
    ]


def _is_folder_a_class(root: Path, files: list[Path], settings: Settings) -> bool:
    if settings.format not in (None, "text") or any(f.parent == root for f in files):
        return False
    if settings.format is None:
        # A few files tell as much as all of them, and there may be a great many.
        sample = files[:: -(-len(files) // 20)]
        kinds = [detect_format(file, settings) for file in sample]
        if 2 * kinds.count("lines") < len(kinds):
            return False
    deep = next((file for file in files if file.parent.parent != root), None)
    if deep and settings.labelled:
        raise InputError(
            f"Expected one folder a class in {root}, found the deeper {deep.parent}. "
            "Pass the folder that holds the classes."
        )
    return True


def _class_names(files: list[Path]) -> list[str]:
    """The part of the files' names that tells them apart."""
    names = [file.name for file in files]
    stems = [
        file.stem if file.suffix.lower() == ".txt" else file.name for file in files
    ]
    firsts = [stem.split(".")[0] for stem in stems]
    lasts = [stem.split(".")[-1] for stem in stems]
    all_txt = stems != names
    options = (stems, names) if all_txt else (firsts, lasts, names)
    return next(option for option in options if len(set(option)) == len(files))
