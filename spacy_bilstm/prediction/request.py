"""Check a request to predict, and route its inputs to its outputs."""

import io
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from ..corpus.files import check_encoding, check_text, checked_lines
from ..corpus.formats import parse_lines
from ..corpus.items import Settings, Summary, Text
from ..corpus.sources import Source, find_sources
from ..errors import InputError, check_choice
from ..output import check_output
from .cluster import run_on_cluster
from .inputs import read_sources
from .job import FORMATS, Job, Model
from .local import run, write, write_file
from .records import Item

SUFFIXES = {"table": ".txt", "conllu": ".conllu", "jsonl": ".jsonl", "csv": ".csv"}
LIKE_INPUT = {"table": "csv", "jsonl": "jsonl", "conllu": "conllu"}


@dataclass
class Request:
    model: Model
    texts: list[str]
    inputs: list[Path]
    settings: Settings
    output: Path | None
    format: str | None
    probabilities: bool
    unknown: bool
    n_process: int
    scheduler: str | None

    def run(self, stdin: TextIO, stdout: TextIO) -> None:
        self._check(stdin)
        found = [(path, find_sources(path, self.settings)) for path in self.inputs]
        sources = [source for _, group in found for source in group]
        job = Job(self.model, "jsonl", self.probabilities, self.unknown)
        job = replace(job, format=self._choose_format(job, sources, stdout))
        summary = Summary()
        # A bar would break up a table on the same terminal.
        hidden = self.output is None and (stdout.isatty() or bool(self.texts))
        with tqdm(unit=" texts", disable=hidden, delay=1, mininterval=1) as bar:
            if self.output and self._writes_folder:
                outputs = self._name_outputs(found, self.output, SUFFIXES[job.format])
                self._fill_folder(job, outputs, summary, bar.update)
            else:
                results = run(job, self._items(sources, stdin, summary), self.n_process)
                if self.output:
                    write_file(results, self.output, bar.update)
                else:
                    if job.format != "table":
                        _reconfigure(stdout, encoding="utf-8", newline="")
                    write(results, stdout, bar.update)
        for line in summary.describe_skipped():
            print(line, file=sys.stderr)

    @property
    def _writes_folder(self) -> bool:
        if self.output is None or not self.inputs:
            return False
        is_new_folder = not self.output.suffix and not self.output.exists()
        return self.output.is_dir() or is_new_folder

    def _check(self, stdin: TextIO) -> None:
        check_choice("--format", self.format, *FORMATS, None)
        if self.texts and self.inputs:
            raise InputError("Pass either --text or files, not both.")
        if not self.texts and not self.inputs and stdin.isatty():
            raise InputError("Pass --text, or files, or texts on standard input.")
        if self.scheduler and not self._writes_folder:
            raise InputError("--scheduler needs input files, and a folder as --output.")
        if self.n_process > 1 and (self.model.gpu_id >= 0 or self.scheduler):
            raise InputError("--n-process can't be used with --gpu-id or --scheduler.")
        if self.output:
            check_output(self.output, [*self.inputs, Path(self.model.name)])

    def _choose_format(self, job: Job, sources: list[Source], stdout: TextIO) -> str:
        # This loads the model, so that a bad one fails before any work.
        on_cpu = replace(job, model=replace(job.model, gpu_id=-1))
        labels_words = (on_cpu if self.scheduler else job).annotator().labels_words
        if self.format:
            return self.format
        if self.output and not self._writes_folder:
            names = {suffix: name for name, suffix in SUFFIXES.items()}
            if self.output.suffix.lower() not in names:
                raise InputError(
                    f"Expected --output to end in one of {', '.join(names)}, or a "
                    f"--format; got {self.output}."
                )
            return names[self.output.suffix.lower()]
        if self.output is None and (self.texts or stdout.isatty()):
            return "table"
        kind = sources[0].kind if sources else self.settings.format
        return LIKE_INPUT.get(kind or "", "conllu" if labels_words else "jsonl")

    def _items(
        self, sources: list[Source], stdin: TextIO, summary: Summary
    ) -> Iterator[Item]:
        if self.texts:
            # Bytes that are not valid on the command line arrive as surrogates.
            texts = (text.encode(errors="replace").decode() for text in self.texts)
            return (Text(check_text(text, "--text", 1), 1) for text in texts)
        if sources:
            return read_sources(sources, self.settings, summary)
        encoding = check_encoding(self.settings.encoding or "utf-8")
        _reconfigure(stdin, encoding=encoding, errors="strict", newline=None)
        name, kind = "standard input", self.settings.format or "lines"
        return parse_lines(
            checked_lines(stdin, name), name, kind, self.settings, summary
        )

    def _name_outputs(
        self, found: list[tuple[Path, list[Source]]], folder: Path, suffix: str
    ) -> dict[Source, Path]:
        sources: dict[Path, Source] = {}
        for root, group in found:
            for source in group:
                name = source.path.relative_to(root if root.is_dir() else root.parent)
                if name.suffix != suffix:
                    name = name.with_name(name.name + suffix)
                output = folder / name
                check_output(output, [source.path])
                if sources.setdefault(output, source) != source:
                    raise InputError(
                        f"{sources[output].path} and {source.path} would both be "
                        f"written to {output}. Pass the folder that holds them both."
                    )
        return {source: output for output, source in sources.items()}

    def _fill_folder(
        self,
        job: Job,
        outputs: dict[Source, Path],
        summary: Summary,
        advance: Callable[[int], object],
    ) -> None:
        if self.scheduler:
            left = {k: path for k, path in outputs.items() if not path.exists()}
            if n_done := len(outputs) - len(left):
                print(f"Skipping {n_done:,} finished outputs.", file=sys.stderr)
            run_on_cluster(self.scheduler, job, left, self.settings, advance)
            return
        for source, path in outputs.items():
            items = read_sources([source], self.settings, summary)
            write_file(run(job, items, self.n_process), path, advance)


def _reconfigure(stream: TextIO, **settings: Any) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(**settings)
