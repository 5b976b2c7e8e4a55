"""`spacy bilstm predict`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    READY_MODEL,
    Encoding,
    Header,
    InputFormat,
    LabelColumn,
    Quotes,
    Sheet,
    TextColumn,
)


def predict(
    inputs: Annotated[
        list[str] | None,
        Argument(help="Files and folders; - or none for standard input."),
    ] = None,
    model: Annotated[
        str, Option("--model", "-m", help="A pipeline's folder or package.")
    ] = READY_MODEL,
    text: Annotated[list[str] | None, Option(help="A text; may be repeated.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, or a folder for one each.")
    ] = None,
    format: Annotated[
        str | None, Option(help="table, conllu, jsonl, csv, xlsx or spacy.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add probabilities.")
    ] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Add the N best classes.")
    ] = None,
    min_probability: Annotated[
        float | None, Option(metavar="P", help="Give no class below P, from 0 to 1.")
    ] = None,
    unknown: Annotated[
        bool, Option("--unknown", help="Mark words that were not trained on.")
    ] = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    input_format: InputFormat = None,
    header: Header = None,
    sheet: Sheet = None,
    quotes: Quotes = None,
    gpu_id: Annotated[int, Option(help="A GPU's number, or -1 for the CPU.")] = -1,
    n_process: Annotated[int, Option(min=1, help="Processes to use.")] = 1,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler.")
    ] = None,
) -> None:
    """Annotate texts with a trained pipeline."""
    # The collector would go through all that spaCy and torch imported, many times.
    gc.freeze()
    from ..corpus.items import Settings
    from ..prediction.job import Model
    from ..prediction.records import Options
    from ..prediction.request import Request

    request = Request(
        model=Model(model, gpu_id),
        texts=text or [],
        paths=[None if name == "-" else Path(name) for name in inputs or []],
        settings=Settings(
            text_column,
            label_column,
            encoding,
            input_format,
            header,
            sheet=sheet,
            quotes=quotes,
            labelled=False,
        ),
        output=None if output == Path("-") else output,
        format=format,
        options=Options(probabilities, unknown, top, min_probability),
        n_process=n_process,
        scheduler=scheduler,
    )
    request.run()
