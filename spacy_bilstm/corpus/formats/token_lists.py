"""Records with a list of words and lists of their tags, as on Hugging Face."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ...errors import InputError
from ..cells import as_collection, as_string
from ..items import Sentence, Summary, option
from ..labels import WHOLE_NUMBER
from ..names import (
    ENTITY_TAG_NAMES,
    LABEL_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    WORD_NAMES,
    describe_columns,
    given_columns,
    plain,
    usual_columns,
)
from ..tags import Block, TagColumns
from ..text_file import check_text
from .fields import Fields, Record


def recognize(fields: Fields) -> bool:
    """Beside a text, a list of words counts only if its tags are the labels to read."""
    settings, words = fields.file.settings, _word_column(fields)
    if words is None:
        return False
    texts = usual_columns(fields.names, TEXT_NAMES)
    if settings.text_column or not set(texts) - {words}:
        return True
    if not settings.labelled:
        return False
    tags = _tag_columns(fields, words)
    classes = set(usual_columns(fields.names, LABEL_NAMES)) - set(tags)
    return bool(tags) and (bool(settings.label_column) or not classes)


def read(
    fields: Fields, records: Iterable[Record], summary: Summary
) -> Iterator[Sentence]:
    file, column = fields.file, _word_column(fields) or 0
    if not file.settings.labelled:
        file.details += describe_columns(fields.names, {"words": [column]})
        for number, record in records:
            words = _words(fields, record, column, number)
            yield Sentence([*filter(None, words)], is_sentence=False, row=record)
        return
    candidates = _tag_columns(fields, column)
    if not candidates:
        raise InputError(
            f"{file.name} has lists of words, and no lists of their tags. Choose the "
            f"tags with {option('label_column')}, or a column of texts with "
            f"{option('text_column')}."
        )
    blocks = list(_blocks(fields, column, candidates, summary))
    if not blocks:
        return
    tags = TagColumns(blocks, fields.names, _named(fields, blocks, candidates), file)
    file.details += describe_columns(fields.names, {"words": [column], **tags.roles})
    for block in blocks:
        sentence = tags.sentence(block)
        sentence.starts_document, sentence.is_sentence = True, False
        yield sentence


def _first_list(fields: Fields, column: int) -> list[Any] | None:
    values = map(as_collection, fields.values(column))
    first = next((value for value in values if value), None)
    return first if isinstance(first, list) else None


def _word_column(fields: Fields) -> int | None:
    if wanted := fields.file.settings.text_column:
        found = given_columns(fields.names, wanted)
    else:
        found = [
            i
            for x in (WORD_NAMES, *TEXT_NAMES)
            for i in usual_columns(fields.names, [x])
        ]
    return next((i for i in found if _holds_words(fields, i)), None)


def _holds_words(fields: Fields, column: int) -> bool:
    """A text that looks like a list does not count, and nor does a list of texts."""
    values = list(islice(filter(None, map(as_collection, fields.values(column))), 20))
    if not all(isinstance(value, list) for value in values):
        return False
    words = [word for value in values for word in value]
    n_words = sum(isinstance(word, str) and len(word.split()) < 2 for word in words)
    return 2 * n_words > len(words)


def _tag_columns(fields: Fields, words: int) -> list[int]:
    """The lists that are as long as the lists of words, in most records."""

    def is_parallel(i: int) -> bool:
        first = _first_list(fields, i)
        if i == words or not first or isinstance(first[0], list | dict | bool):
            return False
        sample = [record for _, record in fields.sample[:200]]
        lengths = [
            [len(as_collection(record.get(fields.keys[j])) or ()) for j in (i, words)]
            for record in sample
            if isinstance(as_collection(record.get(fields.keys[i])), list)
        ]
        is_named = plain(fields.names[i]) in TAG_NAMES - LABEL_NAMES[0] - {"tags"}
        return is_named or 2 * sum(a == b for a, b in lengths) >= len(lengths)

    wanted = fields.file.settings.label_column
    columns = fields.given_labels(wanted) if wanted else range(len(fields.names))
    found = list(filter(is_parallel, columns))
    named = [i for i in found if plain(fields.names[i]) in TAG_NAMES]
    return found if wanted else named or found


def _words(fields: Fields, record: dict[str, Any], column: int, line: int) -> list[str]:
    words = _list(fields, record, column, line)
    check_text(" ".join(words), fields.file.name, line)
    return words


def _list(fields: Fields, record: dict[str, Any], column: int, line: int) -> list[str]:
    value = as_collection(record.get(fields.keys[column])) or []
    if not isinstance(value, list) or any(isinstance(x, list | dict) for x in value):
        raise fields.file.error(line, f"expected a list under {fields.keys[column]!r}.")
    return list(map(as_string, value))


def _blocks(
    fields: Fields, column: int, candidates: list[int], summary: Summary
) -> Iterator[Block]:
    file = fields.file
    for number, record in fields.sample:
        words = _words(fields, record, column, number)
        kept = [i for i, word in enumerate(words) if word]
        columns: list[list[str]] = [[] for _ in fields.keys]
        for i in candidates:
            tags = _list(fields, record, i, number) or [""] * len(words)
            if len(tags) != len(words):
                raise file.error(
                    number,
                    f"expected a tag under {fields.keys[i]!r} for each of {len(words)} "
                    f"words, found {len(tags)}.",
                )
            columns[i] = [tags[j].strip() for j in kept]
        for _ in range(len(words) - len(kept)):
            summary.skip("no word", file.place(number))
        if kept:
            yield [number] * len(kept), [words[i] for i in kept], columns
        else:
            summary.skip("no text", file.place(number))


def _named(fields: Fields, blocks: list[Block], candidates: list[int]) -> list[int]:
    """The columns whose tags have names or get them. Bare numbers mean nothing."""
    numbers = [
        i
        for i in candidates
        if all(WHOLE_NUMBER.fullmatch(x) for *_, cells in blocks for x in cells[i] if x)
    ]
    named = [i for i in candidates if i not in numbers]
    entities = [i for i in numbers if plain(fields.names[i]) in ENTITY_TAG_NAMES]
    if named and not entities:
        return named
    column = (entities or numbers)[-1]
    if not fields.file.settings.label_names:
        raise InputError(
            f"{fields.file.name} has bare numbers for tags under "
            f"{fields.names[column]!r}. List their names in order from 0, such as "
            f"O,B-PER,I-PER, with {option('label_names')}."
        )
    return [*named, column]
