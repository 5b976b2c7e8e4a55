"""Prodigy's tasks, each of which was accepted, rejected or ignored."""

from collections.abc import Iterator
from typing import Any

from ..cells import as_collection, as_string
from ..items import Label, Summary, Text, fold
from ..names import describe_columns
from ..offsets import is_span, read_spans
from .fields import Fields, Record

ANSWERS = ("accept", "reject", "ignore")
KEYS = ("label", "accept", "spans")
# In these views, spans only highlight words.
CLASS_VIEWS = ("classification", "choice")


def recognize(fields: Fields) -> bool:
    keys = _keys(fields)
    has_choices = "accept" in keys and any(_is_choice(x) for _, x in fields.sample)
    return has_choices or (bool(keys) and _has_answers(fields))


def drop_refused(fields: Fields, summary: Summary) -> list[Record]:
    """Answers count also where the labels are under other keys than Prodigy's own."""
    wanted = fields.file.settings.label_column
    chosen = [fields.keys[i] for i in fields.given_labels(wanted)] if wanted else []
    if "answer" not in chosen and _has_answers(fields):
        for number, task in fields.sample:
            if _answer(task) != "accept":
                summary.skip(_reason(_answer(task)), fields.file.place(number))
        fields.sample = [x for x in fields.sample if _answer(x[1]) == "accept"]
    return fields.sample


def read(fields: Fields, summary: Summary) -> Iterator[Text]:
    file, column, keys = fields.file, fields.text_column(), _keys(fields)
    tasks = [task for _, task in fields.sample]
    has_spans = "spans" in keys and (
        keys == ["spans"] or any(any(map(is_span, _spans(task))) for task in tasks)
    )
    roles = {
        "text": [column],
        "label": [fields.keys.index(key) for key in keys if key != "spans"],
        "entities": [fields.keys.index("spans")] if has_spans else [],
    }
    file.details += ["Prodigy's answers", *describe_columns(fields.names, roles)[:-1]]
    # Where labels were also rejected, accepting one says nothing about the others.
    is_binary = any(_answer(t) == "reject" and t.get("label") for t in tasks)
    # The same holds where a text was asked about once for each label.
    pairs = {
        (as_string(t.get(fields.keys[column])), as_string(t.get("label")))
        for t in tasks
    }
    is_binary |= len(pairs) > len(dict(pairs))
    texts: list[Text] = []
    verdicts: dict[str, dict[str, float | None]] = {}
    for number, task in fields.sample:
        text = Text(fields.text(task, column, number), number)
        answer = _answer(task) if "answer" in fields.keys else "accept"
        label = task.get("label") if "label" in keys and not _is_choice(task) else None
        name = "" if isinstance(label, list | dict) else as_string(label).strip()
        if answer != "accept" and not (answer == "reject" and name):
            summary.skip(_reason(answer), file.place(number))
            continue
        if name and is_binary:
            is_repeat = text.text in verdicts
            text.label = verdicts.setdefault(text.text, {})
            text.label[name] = float(answer == "accept")
            if is_repeat:
                summary.notes["answers joined to an earlier one on the same text"] += 1
                continue
        elif isinstance(label, list):
            text.label = [as_string(part).strip() for part in label]
        elif name:
            text.label = name
        elif "accept" in keys and _is_choice(task):
            text.label = _chosen(task, file.settings.multilabel)
        if has_spans and answer == "accept" and task.get("_view_id") not in CLASS_VIEWS:
            spans = [x for x in _spans(task) if not _is_refused(x)]
            for _ in range(len(_spans(task)) - len(spans)):
                summary.skip("an entity that was not accepted", file.place(number))
            text.entities = read_spans(spans, text.text, file, number)
            # The view "ner" asks about one entity, and not about the other words.
            text.has_all_entities = task.get("_view_id") != "ner"
        texts.append(text)
    return iter(texts)


def _has_answers(fields: Fields) -> bool:
    if "answer" not in fields.keys:
        return False
    answers = [answer for _, task in fields.sample if (answer := _answer(task))]
    return 2 * sum(answer in ANSWERS for answer in answers) > len(answers)


def _answer(task: dict[str, Any]) -> str:
    return fold(as_string(task.get("answer")))


def _reason(answer: str) -> str:
    verbs = {"reject": "rejected", "ignore": "ignored"}
    return f"{verbs.get(answer, 'not answered')} in Prodigy"


def _keys(fields: Fields) -> list[str]:
    """The keys with annotation, of those that the user allows."""
    keys = [key for key in KEYS if key in fields.keys]
    if wanted := fields.file.settings.label_column:
        chosen = [fields.keys[i] for i in fields.given_labels(wanted)]
        return chosen if set(chosen) <= set(keys) else []
    return keys


def _is_choice(task: dict[str, Any]) -> bool:
    return isinstance(task.get("accept"), list)


def _chosen(task: dict[str, Any], multilabel: bool) -> Label | None:
    chosen = [as_string(choice).strip() for choice in task["accept"]]
    config = task.get("config")
    is_single = isinstance(config, dict) and config.get("choice_style") == "single"
    if not chosen and is_single and not multilabel:
        return None
    options = task.get("options")
    if not isinstance(options, list) or not options:
        return chosen
    offered = [as_string(x.get("id") if isinstance(x, dict) else x) for x in options]
    return {name: float(name in chosen) for name in offered + chosen if name}


def _spans(task: dict[str, Any]) -> list[Any]:
    spans = as_collection(task.get("spans")) or []
    if task.get("_view_id") in CLASS_VIEWS:
        return []
    return spans if isinstance(spans, list) else [spans]


def _is_refused(span: Any) -> bool:
    return isinstance(span, dict) and span.get("answer", "accept") != "accept"
