"""`spacy bilstm predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import READY_MODEL, Encoding, Header, InputFormat, LabelColumn, TextColumn


def predict(
    inputs: Annotated[
        list[Path] | None, Argument(help="Files and folders; else standard input.")
    ] = None,
    model: Annotated[
        str, Option("--model", "-m", help="A pipeline's folder or package.")
    ] = READY_MODEL,
    text: Annotated[list[str] | None, Option(help="A text; may be repeated.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, or a folder for one each.")
    ] = None,
    format: Annotated[str | None, Option(help="table, conllu, jsonl or csv.")] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add probabilities.")
    ] = False,
    unknown: Annotated[
        bool, Option("--unknown", help="Mark words that were not trained on.")
    ] = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    input_format: InputFormat = None,
    header: Header = None,
    gpu_id: Annotated[int, Option(help="A GPU's number, or -1 for the CPU.")] = -1,
    n_process: Annotated[int, Option(min=1, help="Processes to use.")] = 1,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler.")
    ] = None,
) -> None:
    """Annotate texts with a trained pipeline."""
    from ..corpus.items import Settings
    from ..prediction.job import Model
    from ..prediction.request import Request

    request = Request(
        model=Model(model, gpu_id),
        texts=text or [],
        inputs=[path for path in inputs or [] if str(path) != "-"],
        settings=Settings(
            text_column, label_column, encoding, input_format, header, labelled=False
        ),
        output=output,
        format=format,
        probabilities=probabilities,
        unknown=unknown,
        n_process=n_process,
        scheduler=scheduler,
    )
    request.run(sys.stdin, sys.stdout)
