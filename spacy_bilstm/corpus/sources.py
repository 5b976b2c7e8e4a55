"""What each file under a path holds, and its sentences or texts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from ..errors import InputError
from .choice import FORMATS, choose_format, describe_start
from .files import DATA_SUFFIXES, DOCUMENT, has_document_name, list_files
from .formats import brat
from .formats.header import column_options
from .items import Sentence, Settings, Summary, Text, option, shorten
from .text_file import File, StandardInput, unpacked_name

PLAIN = ("lines", "text")
NEEDS_A_FILE = ("spacy", "parquet", "brat")
# So many files tell what a folder of folders holds; there may be a great many.
SAMPLE_FILES = 20


@dataclass(frozen=True)
class Source:
    """A file and its format.

    label: the class that its name or its folder gives, if any
    left_out: on a folder's first source, the files that are not read, and why
    """

    path: Path
    kind: str
    label: str | None = None
    left_out: tuple[tuple[Path, str], ...] = ()

    def report(self, summary: Summary, details: list[str]) -> None:
        summary.readings["; ".join([FORMATS[self.kind].title, *details])] += 1
        for path, reason in self.left_out:
            summary.leave_out(reason, str(path))


def find_sources(path: Path, settings: Settings) -> list[Source]:
    left_out: dict[Path, str] = {}
    files = list_files(path, left_out)
    if texts := brat.find_texts(path, files, settings, left_out):
        sources = [Source(file, "brat") for file in texts]
    elif path.is_dir() and _is_folder_a_class(path, files, settings):
        sources = [_in_class_folder(file, path, settings) for file in files]
    else:
        sources = [Source(f, choose_format(File(f, settings))) for f in files]
        if any(source.kind != "lines" for source in sources):
            for source in sources:
                if source.kind == "lines" and has_document_name(source.path):
                    left_out[source.path] = DOCUMENT
            sources = [source for source in sources if source.path not in left_out]
        if settings.labelled:
            sources = _with_classes(path, sources, settings)
    return [replace(sources[0], left_out=tuple(left_out.items())), *sources[1:]]


def read_source(
    source: Source, settings: Settings, summary: Summary
) -> Iterator[Sentence | Text]:
    """Stream a file's items. Unless `settings.labelled`, they are left unlabelled."""
    return _read(File(source.path, settings), source, summary)


def read_standard_input(
    stream: TextIO, settings: Settings, summary: Summary
) -> Iterator[Sentence | Text]:
    """Stream the items of standard input, which has a text a line by default."""
    kind = settings.format or "lines"
    if kind in NEEDS_A_FILE:
        raise InputError(f"Standard input can't be read as {kind}. Pass a file.")
    file = StandardInput(stream, settings)
    return _read(file, Source(file.path, kind), summary)


def _read(file: File, source: Source, summary: Summary) -> Iterator[Sentence | Text]:
    settings, format = file.settings, FORMATS[source.kind]
    if not format.has_columns and (settings.text_column or settings.label_column):
        file.details.append("no columns to choose from")
    for item in format.read(file, summary):
        if not settings.labelled:
            is_text = isinstance(item, Text)
            summary.n_texts += is_text
            summary.n_sentences += not is_text
            if not summary.first_example:
                text = item.text if isinstance(item, Text) else " ".join(item.words)
                summary.first_example = shorten(text)
        elif source.label and isinstance(item, Text):
            item.label = [source.label]
        yield item
    source.report(summary, file.details)


def _with_classes(
    root: Path, sources: list[Source], settings: Settings
) -> list[Source]:
    """Plain text has no labels, unless each file of a folder is a class."""
    plain = [source.path for source in sources if source.kind in PLAIN]
    if not plain:
        return sources
    if root.is_dir() and all(
        x.kind == "lines" and x.path.parent == root for x in sources
    ):
        names = _class_names([unpacked_name(file) for file in plain])
        return [Source(f, "lines", name) for f, name in zip(plain, names, strict=True)]
    if other := next((x for x in sources if x.kind not in PLAIN), None):
        raise InputError(
            f"{plain[0]} looks like plain text, with no labels, and {other.path} like "
            f"{FORMATS[other.kind].title}. Move one of them away, or name one format "
            f"for all with {option('format')}: with lines, each file is a class."
        )
    file = File(plain[0], settings)
    if not any(map(str.strip, file.head)):
        raise InputError(f"{file.name} is empty.")
    raise InputError(
        f"{file.name} looks like plain text, with no labels. {describe_start(file)} "
        f"If it is a table, choose its columns by number with {column_options(file)}. "
        f"If it has a word and its tags a line, pass {option('format', 'columns')}. "
        "Plain texts need a folder with only one file or one folder a class."
    )


def _is_folder_a_class(root: Path, files: list[Path], settings: Settings) -> bool:
    if settings.format not in (None, "text") or any(f.parent == root for f in files):
        return False
    if settings.format is None:
        sample = files[:: -(-len(files) // SAMPLE_FILES)]
        if 2 * sum(_is_plain(File(file, settings)) for file in sample) < len(sample):
            return False
    deep = next((file for file in files if file.parent.parent != root), None)
    if deep and settings.labelled:
        raise InputError(
            f"Expected one folder a class in {root}, found the deeper {deep.parent}. "
            "Pass the folder that holds the classes."
        )
    return True


def _in_class_folder(path: Path, root: Path, settings: Settings) -> Source:
    if settings.format or unpacked_name(path).suffix.lower() not in DATA_SUFFIXES:
        return Source(path, "text", path.relative_to(root).parts[0])
    if settings.labelled:
        raise InputError(
            f"{path} lies among plain texts, in a folder of classes. Move it away or, "
            f"if it is a text too, pass {option('format', 'text')}."
        )
    return Source(path, choose_format(File(path, settings)))


def _is_plain(file: File) -> bool:
    try:
        return choose_format(file) == "lines"
    except InputError:
        # The other files decide. If they are not plain, the error is raised again.
        return False


def _class_names(files: list[Path]) -> list[str]:
    """The part of the files' names that tells them apart."""
    names = [file.name for file in files]
    stems = [
        file.stem if file.suffix.lower() == ".txt" else file.name for file in files
    ]
    firsts = [stem.split(".")[0] for stem in stems]
    lasts = [stem.split(".")[-1] for stem in stems]
    options = (stems,) if stems != names else (firsts, lasts)
    return next((x for x in options if len(set(x)) == len(files)), names)
