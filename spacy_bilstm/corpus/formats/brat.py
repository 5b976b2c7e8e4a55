"""brat's standoff format: each `.txt` file has its entities in an `.ann` file."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ..items import Entity, Settings, Summary, Text, shorten
from ..offsets import locate, spells
from ..text_file import MAX_TEXT, File, unpacked_name

ENTITY = re.compile(
    r"T\S*\s+(\S+) (\d{1,9}) (\d{1,9})((?:;\d+ \d+)*)(?:[\t ](.*))?", re.ASCII
)
OTHER_ANNOTATION = re.compile(r"([REAMN#]\S*|\*)\s.*")

# The line of an entity, the entity, and its words as the file quotes them.
Mark = tuple[int, Entity, str | None]


def find_texts(
    root: Path, files: list[Path], settings: Settings, left_out: dict[Path, str]
) -> list[Path]:
    """The texts to read as brat; none if this is not brat."""
    if settings.format not in (None, "brat"):
        return []
    if root.is_file():
        if _suffix(root) == ".ann":
            return [_partner(root, ".txt")]
        is_paired = _suffix(root) == ".txt" and _sibling(root, ".ann") is not None
        return [root] if is_paired and settings.labelled else []
    annotations = {file for file in files if _suffix(file) == ".ann"}
    if not annotations:
        return []
    texts = {_partner(file, ".txt") for file in annotations}
    for file in files:
        if file in texts or file in annotations:
            continue
        if _suffix(file) != ".txt":
            left_out[file] = "not a text, in a brat folder"
        elif settings.labelled:
            left_out[file] = "a text with no .ann file"
        else:
            texts.add(file)
    return sorted(texts)


def read(file: File, summary: Summary) -> Iterator[Text]:
    text = file.whole_text(MAX_TEXT, exact=True)
    if not file.settings.labelled:
        yield Text(text, 1)
        return
    annotations = File(_partner(file.path, ".ann"), file.settings)
    marks = list(_marks(annotations, summary))
    # A copy to or from Windows changes the ends of lines, and leaves the offsets.
    unix = text.replace("\r\n", "\n")
    for version in (text, unix, unix.replace("\n", "\r\n")):
        if all(x is None or spells(version[e.start : e.end], x) for _, e, x in marks):
            text = version
            break
    entities = [
        Entity(*locate(text, start, end, quoted, annotations, number), label)
        for number, (start, end, label), quoted in marks
    ]
    yield Text(text, 1, entities=entities)


def _marks(file: File, summary: Summary) -> Iterator[Mark]:
    for number, raw in enumerate(file.lines(), 1):
        line = raw.strip()
        if match := ENTITY.fullmatch(line):
            label, start, end, more, quoted = match.groups()
            if not more:
                yield number, Entity(int(start), int(end), label), quoted
            elif joined := _join_fragments(match):
                yield number, joined, None
            else:
                summary.skip("an entity in separate pieces", file.place(number))
        elif OTHER_ANNOTATION.fullmatch(line):
            summary.skip("an annotation that is not an entity", file.place(number))
        elif line:
            raise file.error(
                number,
                "expected an annotation such as 'T1\\tPER 0 5\\tNadia', found "
                f"{shorten(line)}.",
            )


def _join_fragments(match: re.Match[str]) -> Entity | None:
    """brat cuts an entity at the end of a line; those pieces are still one."""
    offsets = [int(n[:10]) for n in (match[2], match[3], *re.findall(r"\d+", match[4]))]
    gaps = zip(offsets[1::2], offsets[2::2], strict=False)
    if all(0 <= start - end <= 2 for end, start in gaps):
        return Entity(offsets[0], offsets[-1], match[1])
    return None


def _suffix(file: Path) -> str:
    return unpacked_name(file).suffix.lower()


def _sibling(file: Path, suffix: str) -> Path | None:
    name = unpacked_name(file)
    packing = file.suffix if name != file else ""
    endings = (suffix + packing, suffix, suffix.upper())
    siblings = (name.with_name(name.stem + ending) for ending in endings)
    return next((sibling for sibling in siblings if sibling.is_file()), None)


def _partner(file: Path, suffix: str) -> Path:
    if found := _sibling(file, suffix):
        return found
    raise InputError(
        f"{file} has no {suffix} file beside it, which brat's format needs."
    )
