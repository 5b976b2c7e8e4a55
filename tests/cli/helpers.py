import json

from spacy.cli import app
from typer.testing import CliRunner


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def messages(*arguments):
    """Run one of our commands, and return what it said on standard error."""
    result = CliRunner().invoke(
        app, ["bilstm", *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    # A slow run also has a progress bar.
    lines = result.stderr.splitlines()
    return "\n".join(x for x in lines if x.strip() and " texts [" not in x)


def contents(folder):
    """The files under a folder, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
