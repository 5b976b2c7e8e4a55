"""Label Studio's tasks, each with its data and the annotations made of it."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...errors import InputError
from ..cells import as_string
from ..items import Summary, Text, option
from ..names import TEXT_NAMES, usual_columns
from ..offsets import read_spans
from ..text_file import File
from .fields import Fields, Record

CLASS_TYPES = ("choices", "taxonomy")

Result = dict[str, Any]


def recognize(fields: Fields) -> bool:
    if usual_columns(fields.names, TEXT_NAMES[:1]) or not fields.sample:
        return False
    return all(isinstance(task.get("data"), dict) for _, task in fields.sample)


def read(fields: Fields, tasks: Iterable[Record], summary: Summary) -> Iterator[Text]:
    file = fields.file
    data = Fields(file, [(number, task["data"]) for number, task in fields.sample])
    is_only = len(data.keys) == 1 and not file.settings.text_column
    column = 0 if is_only else data.text_column()
    file.details += ["Label Studio's tasks", f"text: {data.keys[column]!r}"]
    if not file.settings.labelled:
        for number, task in tasks:
            row = task["data"] if isinstance(task.get("data"), dict) else {}
            row = {"id": task["id"], **row} if "id" in task else row
            yield Text(data.text(row, column, number), number, row=row)
        return
    annotated = [
        (number, task["data"], results)
        for number, task in tasks
        if (results := _results(task, file, number, summary)) is not None
    ]
    controls = _choose_controls([r for *_, rs in annotated for r in rs], file)
    for number, row, results in annotated:
        text = Text(data.text(row, column, number), number)
        classes, spans = [], []
        for result in results:
            name = as_string(result.get("from_name"))
            if name not in controls or not _kind(result):
                summary.skip(
                    f"a result of {name or 'another kind'!r}", file.place(number)
                )
            elif _kind(result) == "entities":
                spans.append(result["value"])
            else:
                classes += _classes(result["value"])
        if "entities" in controls.values():
            text.entities = read_spans(spans, text.text, file, number)
        if "label" in controls.values() and (classes or file.settings.multilabel):
            text.label = classes
        yield text


def _results(
    task: dict[str, Any], file: File, line: int, summary: Summary
) -> list[Result] | None:
    """Those of the ground truth, or else of the last annotation."""
    annotations = task.get("annotations") or task.get("completions") or []
    if not _are_objects(annotations) or not all(
        _are_objects(x.get("result", [])) for x in annotations
    ):
        raise file.error(line, "expected a list of annotations, each with its results.")
    done = [x for x in annotations if not (x.get("was_cancelled") or x.get("skipped"))]
    if not done:
        summary.skip("not annotated, or skipped, in Label Studio", file.place(line))
        return None
    for _ in done[1:]:
        summary.skip("another annotation of the same task", file.place(line))
    best = max(reversed(done), key=lambda x: bool(x.get("ground_truth")))
    return list(best.get("result", []))


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(x, dict) for x in value)


def _kind(result: Result) -> str | None:
    value = result.get("value")
    if not isinstance(value, dict):
        return None
    if "start" in value:
        # Choices with offsets are about one entity, and not about the text.
        return "entities" if value.get("labels") else None
    return "label" if any(isinstance(value.get(x), list) for x in CLASS_TYPES) else None


def _choose_controls(results: list[Result], file: File) -> dict[str, str | None]:
    """The parts of the labelling interface to read, each with what it gives."""
    kinds = {as_string(x.get("from_name")): _kind(x) for x in results if _kind(x)}
    names = list(kinds)
    if wanted := file.settings.label_column:
        chosen = Fields(file, [], names).given_labels(wanted)
        kinds = {names[i]: kinds[names[i]] for i in chosen}
    elif list(kinds.values()).count("label") > 1:
        raise InputError(
            f"{file.name} has several sets of classes: {', '.join(map(repr, names))}. "
            f"Choose one, or several with commas, with {option('label_column')}."
        )
    file.details += [f"{kind}: {name!r}" for name, kind in kinds.items()]
    return kinds


def _classes(value: dict[str, Any]) -> list[str]:
    choices = value.get("choices") or value.get("taxonomy") or []
    # A class in a taxonomy is the path to it.
    paths = (x if isinstance(x, list) else [x] for x in choices)
    return ["/".join(as_string(part).strip() for part in path) for path in paths]
