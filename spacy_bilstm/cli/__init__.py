"""The `spacy bilstm` commands.

Every `spacy` command imports this package, so each command imports the rest of the
plugin only when it runs.
"""

import typer
from spacy.cli import app as spacy_app

from .config import config
from .convert import convert
from .neighbours import neighbours
from .options import with_clear_errors
from .predict import predict
from .report import report
from .teach import teach

app = typer.Typer(
    name="bilstm", help="Commands of the spacy-bilstm plugin.", no_args_is_help=True
)
for _command in (predict, teach, convert, config, report, neighbours):
    app.command()(with_clear_errors(_command))
spacy_app.add_typer(app)
