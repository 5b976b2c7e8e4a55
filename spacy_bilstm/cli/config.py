"""`spacy bilstm config`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ..errors import InputError, check_choice
from ..output import atomic_path


def config(
    name: Annotated[str, Argument(help="Such as tagger, textcat, cbow or ner.")],
    file: Annotated[Path, Argument(help="Where to write it; - prints it.")],
    force: Annotated[bool, Option("--force", help="Replace a changed file.")] = False,
) -> None:
    """Write out a config for `spacy train`."""
    configs = {
        entry.name.removesuffix(".cfg"): entry
        for entry in files("spacy_bilstm.configs").iterdir()
        if entry.name.endswith(".cfg")
    }
    name = name.removesuffix(".cfg")
    check_choice("NAME", name, *sorted(configs))
    content = configs[name].read_bytes()
    if str(file) == "-":
        echo(content, nl=False)
        return
    if file.is_file() and file.read_bytes() != content and not force:
        raise InputError(f"{file} exists and differs. Pass --force to replace it.")
    with atomic_path(file) as draft:
        draft.write_bytes(content)
    echo(
        f"Wrote {file}. Train with:\n  python -m spacy train {file} -o out "
        "--paths.train TRAIN --paths.dev DEV"
    )
