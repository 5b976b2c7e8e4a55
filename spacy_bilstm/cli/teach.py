"""`spacy bilstm teach`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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


def teach(
    output: Annotated[
        Path, Option("--output", "-o", help="A .spacy file, or a folder for shards.")
    ],
    inputs: Annotated[
        list[Path] | None,
        Argument(help="Unlabelled files and folders; - for standard input."),
    ] = None,
    train: Annotated[Path | None, Option(help="Labels to fit a teacher to.")] = None,
    dev: Annotated[Path | None, Option(help="Labels to score the teacher on.")] = None,
    teacher: Annotated[
        str | None,
        Option(
            help="With --train, a Hugging Face encoder's name or folder. Without, a "
            "spaCy pipeline or a kept teacher."
        ),
    ] = None,
    lang: Annotated[str, Option(help="With --train, the texts' language.")] = "en",
    only: Annotated[
        str, Option(help="The fields to write, with commas, such as tag,pos or ents.")
    ] = "",
    keep_labels: Annotated[
        bool, Option("--keep-labels", help="Add to the labels of .spacy input.")
    ] = False,
    variations: Annotated[
        int | None,
        Option(min=0, help="How many variations of training texts to label."),
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, help="Passes over the training data.")
    ] = None,
    seed: Annotated[int, Option(help="For all random choices.")] = 0,
    cache: Annotated[
        Path | None,
        Option(help="Where teachers are kept; else .teachers beside the output."),
    ] = None,
    gpu_id: Annotated[int, Option(help="A GPU's number, or -1 for the CPU.")] = -1,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    label_separator: LabelSeparator = None,
    label_names: LabelNames = None,
    sheet: Sheet = None,
    quotes: Quotes = None,
    multilabel: Annotated[
        bool, Option("--multilabel", help="A text may have several labels, or none.")
    ] = False,
    header: Header = None,
    encoding: Encoding = None,
    train_format: Annotated[
        str | None, Option(help="As --input-format, for --train and --dev.")
    ] = None,
    input_format: InputFormat = None,
    unlabelled_text_column: Annotated[
        str | None, Option(help="If it differs from that of the labelled files.")
    ] = None,
) -> None:
    """Label text with a large model, for a small one to train on."""
    from ..corpus.items import Settings
    from ..teaching.request import Request

    paths = list(inputs or [])
    with tempfile.TemporaryDirectory() as temporary:
        if Path("-") in paths:
            # The input is read twice: to check and measure it, and to label it.
            copy = paths[paths.index(Path("-"))] = Path(temporary, "standard input")
            with copy.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        Request(
            inputs=paths,
            output=output,
            train=train,
            dev=dev,
            teacher=teacher,
            lang=lang,
            only=only.replace(",", " ").split(),
            keep_labels=keep_labels,
            variations=variations,
            epochs=epochs,
            seed=seed,
            cache=cache,
            gpu_id=gpu_id,
            settings=Settings(
                text_column=text_column,
                label_column=label_column,
                encoding=encoding,
                format=train_format,
                header=header,
                label_separator=label_separator,
                label_names=label_names,
                sheet=sheet,
                quotes=quotes,
                lang=lang,
                multilabel=multilabel,
            ),
            input_format=input_format,
            unlabelled_text_column=unlabelled_text_column,
        ).run()
