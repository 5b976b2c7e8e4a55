"""`spacy bilstm report`."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..errors import import_extra
from ..output import atomic_path, check_output
from .options import (
    Encoding,
    Header,
    InputFormat,
    LabelColumn,
    LabelNames,
    LabelSeparator,
    Quotes,
    Sheet,
    TextColumn,
)


def report(
    model: Annotated[str, Argument(help="A pipeline's folder or package.")],
    data: Annotated[Path, Argument(help="A labelled file or folder to evaluate on.")],
    output: Annotated[Path, Option("--output", "-o")] = Path("report.html"),
    train: Annotated[
        Path | None, Option(help="Training data, to compare with simple baselines.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    input_format: InputFormat = None,
    header: Header = None,
    label_separator: LabelSeparator = None,
    label_names: LabelNames = None,
    sheet: Sheet = None,
    quotes: Quotes = None,
) -> None:
    """Print a model's scores, and write one HTML page about its mistakes."""
    # The collector would go through all that spaCy and torch imported, many times.
    gc.freeze()
    import_extra("plotly", "report")
    from ..analysis.report import main_scores, render_report
    from ..analysis.sample import Sample
    from ..analysis.sections import evaluate
    from ..corpus.docs import read_docs
    from ..corpus.items import Settings, Summary
    from ..pipeline.outputs import labels_of, outputs_of
    from ..prediction.job import load_model

    settings = Settings(
        text_column,
        label_column,
        encoding,
        input_format,
        header,
        label_separator,
        label_names,
        sheet,
        quotes,
    )
    nlp = load_model(model)
    check_output(output, filter(None, [data, train, nlp.path]))
    is_multilabel = any(each.threshold is not None for each in outputs_of(nlp))
    settings = replace(settings, multilabel=is_multilabel, known_labels=labels_of(nlp))

    def read(path: Path) -> Sample:
        summary = Summary()
        docs = [doc for doc in read_docs(path, nlp, settings, summary) if len(doc)]
        echo(f"Read {path}: {summary}")
        return Sample(docs)

    with atomic_path(output) as draft:
        gold = read(data)
        sections = evaluate(nlp, gold, read(train) if train else None)
        echo("\n".join(main_scores(sections)))
        page = render_report(nlp, gold, sections, title=f"{model} on {data.name}")
        draft.write_text(page, encoding="utf-8")
    echo(f"Wrote {output}")
