"""spaCy's table of scores, with a bar that shows the time left in the whole run."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from spacy.language import Language
from spacy.training.loggers import console_logger_v3
from spacy.util import registry
from tqdm import tqdm

from .reader import training_data

Log = Callable[[dict[str, Any] | None], None]

BAR = "{percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"
# In a file or a pipe, a bar that is redrawn often would bury the table.
SECONDS_BETWEEN_BARS = 30


@registry.loggers("spacy_bilstm.Logger.v1")
def make_logger(
    progress_bar: bool | str | None = True,
    console_output: bool = True,
    output_file: str | Path | None = None,
) -> Callable[..., tuple[Log, Callable[[], None]]]:
    """The last two settings are those of `spacy.ConsoleLogger.v3`."""
    setup_table = console_logger_v3(None, console_output, output_file)

    def setup(
        nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr
    ) -> tuple[Log, Callable[[], None]]:
        # If the data is yet to be read, what is said of it still precedes the table.
        data = training_data(nlp)
        log_row, close_table = setup_table(nlp, stdout, stderr)
        wait = 0.5 if stderr.isatty() else SECONDS_BETWEEN_BARS
        bar = tqdm(
            total=1.0,
            file=stderr,
            bar_format=BAR,
            disable=data is None or not progress_bar,
            leave=False,
            smoothing=0,
            miniters=0,
            mininterval=wait,
            maxinterval=wait,
            delay=wait,
        )

        def log(info: dict[str, Any] | None) -> None:
            if info is not None:
                if stderr.isatty():
                    bar.clear()
                # The last evaluation may follow nothing but empty steps.
                log_row({**info, "losses": defaultdict(float, info["losses"])})
            if data is not None and data.step is not None:
                bar.update(data.step.progress - bar.n)

        def close() -> None:
            bar.close()
            close_table()

        return log, close

    return setup
