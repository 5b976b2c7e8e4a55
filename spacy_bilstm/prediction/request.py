"""Check a request to predict, and route its inputs to its outputs."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpus.items import Settings
from ..corpus.sources import find_sources
from ..errors import InputError, check_choice, check_range
from ..output import Place, check_outputs, is_stream
from .cluster import run_on_cluster
from .formats import FORMATS
from .inputs import Arguments, File, Input, StandardInput
from .job import Job, Model
from .local import run_locally
from .messages import Messages
from .records import Annotator, Options
from .tasks import Task

LIKE_INPUT = {"table": "csv", "jsonl": "jsonl", "conllu": "conllu"}


@dataclass
class Request:
    """In `paths`, None stands for standard input."""

    model: Model
    texts: list[str]
    paths: list[Path | None]
    settings: Settings
    output: Path | None
    format: str | None
    options: Options
    n_process: int
    scheduler: str | None

    def run(self) -> None:
        self._check()
        # A bad model fails before any work. A cluster's GPUs are not on this machine.
        nlp = (replace(self.model, gpu_id=-1) if self.scheduler else self.model).load()
        labels_words = Annotator(nlp, self.options).labels_words
        found = list(self._find_inputs(replace(self.settings, lang=nlp.lang or "xx")))
        inputs = [each for each, _ in found]
        format = self.format or self._choose_format(inputs[0].kind, labels_words)
        if FORMATS[format].is_binary and not self.output and sys.stdout.isatty():
            raise InputError(f"A terminal can't show {format}. Pass --output.")
        outputs = {}
        if self.output and self._writes_folder:
            outputs = _name_outputs(found, self.output, FORMATS[format].suffix)
        read: list[Place] = [*filter(None, [*self.paths, nlp.path])]
        read += [each.source.path for each in inputs if isinstance(each, File)]
        read += [sys.stdin] if self._reads_stdin else []
        check_outputs([self.output or sys.stdout, *outputs.values()], read)
        self._predict(Job(self.model, self.options, format), inputs, outputs)

    def _predict(
        self, job: Job, inputs: list[Input], outputs: dict[Input, Path]
    ) -> None:
        # A bar would break up a table on the same terminal.
        hidden = self.output is None and (sys.stdout.isatty() or bool(self.texts))
        with closing(Messages(outputs or inputs, show_bar=not hidden)) as messages:
            if self.scheduler and self.output:
                files = {k: path for k, path in outputs.items() if isinstance(k, File)}
                run_on_cluster(self.scheduler, job, files, self.output, messages)
            else:
                tasks = [Task((each,), path) for each, path in outputs.items()]
                tasks = tasks or [Task(tuple(inputs), self.output)]
                on_read, advance = messages.add_summary, messages.bar.update
                run_locally(job, tasks, on_read, advance, self.n_process)

    @property
    def _reads_stdin(self) -> bool:
        return None in self.paths or not (self.paths or self.texts)

    @property
    def _writes_folder(self) -> bool:
        if self.output is None or not any(self.paths):
            return False
        is_new_folder = not self.output.suffix and not self.output.exists()
        return self.output.is_dir() or is_new_folder

    def _check(self) -> None:
        check_choice("--format", self.format, *FORMATS, None)
        check_range("--min-probability", self.options.min_probability or 0, 0, 1)
        if self.texts and self.paths:
            raise InputError("Pass either --text or files, not both.")
        if not self.texts and not self.paths and sys.stdin.isatty():
            raise InputError("Pass --text, or files, or texts on standard input.")
        if self.paths.count(None) > 1:
            raise InputError("Standard input can be read only once. Pass one '-'.")
        if self.scheduler and (self._reads_stdin or not self._writes_folder):
            raise InputError(
                "--scheduler needs files as all its inputs, and a folder as --output."
            )
        if self.n_process > 1 and (self.model.gpu_id >= 0 or self.scheduler):
            raise InputError("--n-process can't be used with --gpu-id or --scheduler.")

    def _find_inputs(self, settings: Settings) -> Iterator[tuple[Input, Path]]:
        """Each input, and its name in a folder of outputs."""
        if self.texts:
            yield Arguments(tuple(self.texts)), Path()
            return
        for path in self.paths or [None]:
            if path is None:
                yield StandardInput(settings), Path("stdin")
                continue
            root = path if path.is_dir() else path.parent
            for source in find_sources(path, settings):
                yield File(source, settings, str(path)), source.path.relative_to(root)

    def _choose_format(self, input_kind: str, labels_words: bool) -> str:
        if self.output and not self._writes_folder:
            names = {format.suffix: name for name, format in FORMATS.items()}
            if name := names.get(self.output.suffix.lower()):
                return name
            if not is_stream(self.output):
                raise InputError(
                    f"Expected --output to end in one of {', '.join(names)}, or a "
                    f"--format; got {self.output}."
                )
        if self.output is None and (self.texts or sys.stdout.isatty()):
            return "table"
        return LIKE_INPUT.get(input_kind, "conllu" if labels_words else "jsonl")


def _name_outputs(
    found: list[tuple[Input, Path]], folder: Path, suffix: str
) -> dict[Input, Path]:
    inputs: dict[Path, Input] = {}
    for each, name in found:
        output = folder / (name if name.suffix == suffix else f"{name}{suffix}")
        if inputs.setdefault(output, each) != each:
            raise InputError(
                f"{inputs[output].name} and {each.name} would both be written to "
                f"{output}. Pass the folder that holds them both."
            )
    return {each: output for output, each in inputs.items()}
