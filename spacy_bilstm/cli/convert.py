"""`spacy bilstm convert`."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, repeat, tee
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
    LabelNames,
    LabelSeparator,
    Quotes,
    Sheet,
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
    label_names: LabelNames = None,
    sheet: Sheet = None,
    quotes: Quotes = None,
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
    summary = Summary()
    with ExitStack() as stack:
        drafts = {k: stack.enter_context(atomic_path(v)) for k, v in paths.items()}
        docs = read_docs(source, nlp, settings, summary)
        # By the first Doc, the summary knows whether any words have labels.
        docs = chain([next(docs)], docs)
        # Texts need no other attribute, and each costs eight bytes a token.
        attributes = DocBin().attrs if summary.labels_words else ["ORTH"]
        bins = {
            part: DocBin(attributes, store_user_data=summary.labels_words)
            for part in paths
        }
        parts: Iterable[str] = repeat("")
        if split:
            docs, copies = tee(docs)
            parts = assign_parts(
                copies, dev_share=dev_share, test_share=test_share, seed=seed
            )
        for doc, part in zip(docs, parts, strict=False):
            bins[part].add(doc)
        for part, draft in drafts.items():
            bins[part].to_disk(draft)
    echo(f"Read {source}: {summary}")
    for part, path in paths.items():
        echo(f"Wrote {len(bins[part]):,} Docs to {path}")
