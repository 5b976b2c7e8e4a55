"""`spacy bilstm report`."""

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
    """Write one HTML page about a model's scores and mistakes."""
    for module in ("plotly", "nltk"):
        import_extra(module, "report")
    from ..analysis.report import render_report
    from ..corpus.items import Settings
    from ..corpus.reader import Corpus
    from ..prediction.job import load_model

    check_output(output, filter(None, [data, train, Path(model)]))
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
    with atomic_path(output) as draft:
        nlp = load_model(model)
        examples, training = (
            list(Corpus(path, settings, gold_preproc=True)(nlp)) if path else []
            for path in (data, train)
        )
        page = render_report(nlp, examples, training, title=f"{model} on {data.name}")
        draft.write_text(page, encoding="utf-8")
    echo(f"Wrote {output}")
