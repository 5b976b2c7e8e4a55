"""Entities by their offsets in a text: as the annotation tools write them, to Docs."""

from bisect import bisect_left
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from .cells import as_string
from .items import Entity, Summary, Text, shorten
from .text_file import File

# The keys of Prodigy, spaCy and Label Studio, then those of doccano and others.
START_KEYS = ("start", "start_offset", "start_char", "begin")
END_KEYS = ("end", "end_offset", "end_char")
LABEL_KEYS = ("label", "labels", "type", "entity", "entity_group", "tag")


def is_span(value: Any) -> bool:
    """Whether a value is `[start, end, label]`, or an object with those."""
    if isinstance(value, dict):
        return all(any(k in value for k in keys) for keys in (START_KEYS, LABEL_KEYS))
    return isinstance(value, list) and len(value) >= 3 and _is_offset(value[0])


def read_spans(spans: Any, text: str, file: File, line: int) -> list[Entity]:
    entities = []
    for span in spans if isinstance(spans, list) else [spans]:
        start = end = labels = quoted = None
        if isinstance(span, dict):
            start, end, labels = (
                next((span[key] for key in keys if key in span), None)
                for keys in (START_KEYS, END_KEYS, LABEL_KEYS)
            )
            quoted = span.get("text")
        elif is_span(span):
            start, end, labels = span[:3]
        labels = labels if isinstance(labels, list) else [labels]
        names = [as_string(label).strip() for label in labels]
        if not (_is_offset(start) and _is_offset(end) and names and all(names)):
            raise file.error(
                line,
                "expected an entity with a start, an end and a label, found "
                f"{shorten(as_string(span))}.",
            )
        found = locate(text, int(start), int(end), quoted, file, line)  # type: ignore[arg-type]
        entities += [Entity(*found, name) for name in names]
    return entities


def locate(
    text: str, start: int, end: int, quoted: Any, file: File, line: int
) -> tuple[int, int]:
    """Check offsets against the text, and against the words that the file quotes."""
    if isinstance(quoted, str) and not spells(text[start:end], quoted):
        # Tools that run in a browser may count an emoji as two characters.
        units = text.encode("utf-16-le")
        first, last = (
            len(units[: 2 * n].decode("utf-16-le", "ignore")) for n in (start, end)
        )
        if not spells(text[first:last], quoted):
            raise file.error(
                line,
                f"the entity {shorten(quoted)} has the offsets {start} to {end}, where "
                f"the text has {shorten(text[start:end])}.",
            )
        start, end = first, last
    if not 0 <= start <= end <= len(text):
        raise file.error(
            line,
            f"an entity has the offsets {start} to {end}, in a text of {len(text):,} "
            "characters.",
        )
    return start, end


def spells(passage: str, quoted: str) -> bool:
    # Label Studio quotes a line break as a backslash and an n.
    return passage.replace("\\n", " ").split() == quoted.replace("\\n", " ").split()


def _is_offset(value: Any) -> bool:
    is_digits = isinstance(value, str) and value.isdecimal() and len(value) < 10
    return is_digits or type(value) is int or (type(value) is float and value % 1 == 0)


def with_entities(
    doc: Doc, text: Text, names: dict[str, str], place: str, summary: Summary
) -> Doc:
    """Set a text's entities on its Doc, splitting tokens where they need it."""
    entities: dict[tuple[int, int, str], None] = {}
    for start, end, label in text.entities or ():
        passage = text.text[start:end]
        if passage.strip() and names[label]:
            start += len(passage) - len(passage.lstrip())
            entities[start, start + len(passage.strip()), names[label]] = None
        else:
            summary.skip("an entity with no text or no label", place)
    doc = _split_tokens(doc, {n for x in entities for n in x[:2]}, summary)
    starts = doc.to_array("IDX").tolist()
    spans = [
        Span(doc, bisect_left(starts, start), bisect_left(starts, end), label)
        for start, end, label in entities
    ]
    kept = filter_spans(spans)
    for _ in range(len(spans) - len(kept)):
        summary.skip("an entity that overlaps a longer or an earlier one", place)
    doc.set_ents(kept, default="outside" if text.has_all_entities else "missing")
    return doc


def _split_tokens(doc: Doc, cuts: set[int], summary: Summary) -> Doc:
    bounds = doc.to_array(["IDX", "LENGTH"]).tolist() if cuts else []
    inner = sorted(cuts - {n for i, length in bounds for n in (i, i + length)})
    if not inner:
        return doc
    words: list[str] = []
    spaces: list[bool] = []
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        within = inner[bisect_left(inner, start) : bisect_left(inner, end)]
        edges = pairwise([start, *within, end])
        words += [token.text[first - start : last - start] for first, last in edges]
        spaces += [False] * len(within) + [bool(token.whitespace_)]
        if within:
            summary.notes["tokens split at the edge of an entity"] += 1
    return Doc(doc.vocab, words=words, spaces=spaces)
