"""`spacy bilstm convert`."""

from contextlib import ExitStack
from itertools import repeat
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..errors import InputError, check_range
from ..output import atomic_path, check_output
from .options import (
    Encoding,
    Header,
    InputFormat,
    LabelColumn,
    LabelSeparator,
    TextColumn,
)


def convert(
    source: Annotated[Path, Argument(help="A file or a folder.")],
    output: Annotated[Path, Argument(help="A .spacy file; with --split, a folder.")],
    lang: Annotated[str, Option(help="The language of the tokenizer.")] = "en",
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    input_format: InputFormat = None,
    header: Header = None,
    label_separator: LabelSeparator = None,
    split: Annotated[
        bool, Option("--split", help="Write train.spacy, dev.spacy and test.spacy.")
    ] = False,
    dev_share: Annotated[float, Option(help="With --split.")] = 0.1,
    test_share: Annotated[float, Option(help="With --split.")] = 0.1,
    seed: Annotated[int, Option(help="With --split.")] = 0,
) -> None:
    """Convert a corpus to spaCy's format, keeping its gold words."""
    import spacy
    from spacy.tokens import DocBin

    from ..corpus.docs import read_docs
    from ..corpus.items import Settings, Summary
    from ..corpus.sources import find_sources
    from ..corpus.split import PARTS, assign_parts

    check_range("--dev-share", dev_share, 0.001, 0.45)
    check_range("--test-share", test_share, 0.001, 0.45)
    paths = (
        {part: output / f"{part}.spacy" for part in PARTS} if split else {"": output}
    )
    for path in paths.values():
        check_output(path, [source])
        if path.suffix != ".spacy":
            raise InputError(f"Expected the output's name to end in .spacy: {path}")
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        raise InputError(f"spaCy can't load the language {lang!r}. {error}") from None
    settings = Settings(
        text_column, label_column, encoding, input_format, header, label_separator
    )
    kinds = {found.kind for found in find_sources(source, settings)}
    has_tags = bool(kinds & {"conllu", "columns", "spacy"})
    # Texts need no other attribute, and each costs eight bytes a token.
    attributes = DocBin().attrs if has_tags else ["ORTH"]
    bins = {part: DocBin(attributes, store_user_data=has_tags) for part in paths}
    summary = Summary()
    with ExitStack() as stack:
        drafts = {k: stack.enter_context(atomic_path(v)) for k, v in paths.items()}
        parts = (
            repeat("")
            if not split
            else assign_parts(
                read_docs(source, nlp, settings, Summary()),
                dev_share=dev_share,
                test_share=test_share,
                seed=seed,
            )
        )
        for doc, part in zip(
            read_docs(source, nlp, settings, summary), parts, strict=False
        ):
            bins[part].add(doc)
        for part, draft in drafts.items():
            bins[part].to_disk(draft)
    echo(f"Read {source}: {summary}")
    for part, path in paths.items():
        echo(f"Wrote {len(bins[part]):,} Docs to {path}")
