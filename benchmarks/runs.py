"""Train our configs and spaCy's with `spacy train`, and keep the results."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import spacy
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.tokens import DocBin
from thinc.api import NumpyOps, use_ops

from spacy_bilstm.training.reader import Corpus

from .corpora import Dataset

# spaCy multiplies with BLIS as installed, and is quicker with numpy's OpenBLAS.
SPACY_AT_ITS_FASTEST = (
    "from thinc.api import NumpyOps, set_current_ops;"
    "set_current_ops(NumpyOps(use_blis=False));"
    "from spacy.cli import setup_cli; setup_cli()"
)
# As written, this peer takes up to 20,000 small steps over seven million weights.
QUICKER_MULTILABEL = {
    "optimizer.learn_rate": "0.02",
    "max_steps": "1500",
    "eval_frequency": "500",
    "batcher.size.start": "3000",
    "batcher.size.stop": "3000",
    "score_weights.cats_macro_f": "1.0",
}
# Steps for a peer that is only timed: its speed does not depend on its training.
BRIEF = 20
LOG_ROW = re.compile(r"\s*\d+\s+\d+\s+[\d.]+\s")


@dataclass
class Run:
    """A finished training. `log` has the seconds and the cells of each evaluation."""

    folder: Path
    seconds: float
    megabytes: int
    log: list[tuple[float, list[str]]]

    @property
    def model(self) -> Path:
        return self.folder / "model-best"


@dataclass
class Bench:
    data: Path
    work: Path
    vectors: str | None
    only: str
    gpu_id: int
    # Ends a training at the first evaluation whose cells pass this test.
    is_enough: Callable[[list[str]], bool] | None = None

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder of corpora")
        parser.add_argument(
            "--work", type=Path, default=Path("runs"), help="for models"
        )
        parser.add_argument("--vectors", help="a pipeline with word vectors")
        parser.add_argument("--only", default="", help="a regex for the rows to run")
        parser.add_argument("--gpu-id", type=int, default=-1)
        return parser

    @classmethod
    def start(cls, arguments: argparse.Namespace) -> "Bench":
        if arguments.gpu_id >= 0:
            spacy.require_gpu(arguments.gpu_id)
        arguments.work.mkdir(parents=True, exist_ok=True)
        return cls(
            arguments.data,
            arguments.work,
            arguments.vectors,
            arguments.only,
            arguments.gpu_id,
        )

    def wants(self, row: str) -> bool:
        lacks_vectors = "vectors" in row and not self.vectors
        return bool(re.search(self.only, row)) and not lacks_vectors

    def ours(
        self,
        config: str,
        dataset: Dataset,
        *,
        name: str = "",
        seed: int = 0,
        overrides: Sequence[str] = (),
    ) -> Run:
        """A config or a name with "vectors" in it is trained with them."""
        name = f"{name or config}-{dataset.name}-{seed}"
        arguments = [*dataset.overrides(self.data), "--system.seed", str(seed)]
        if "vectors" in name:
            arguments += ["--paths.vectors", str(self.vectors)]
        path = files("spacy_bilstm.configs") / f"{config}.cfg"
        return self._train(name, ["-m", "spacy"], [str(path), *arguments, *overrides])

    def peer(
        self, pipe: str, dataset: Dataset, optimize: str = "efficiency", steps: int = 0
    ) -> Run:
        """What `spacy init config` writes. Its tagger learns UPOS, as `tag`.

        `pipe` may be several, joined by +.
        """
        name = f"spacy-{pipe}-{optimize}-{dataset.name}" + f"-{steps}" * bool(steps)
        config, pipes = self.work / f"{name}.cfg", pipe.split("+")
        init_config(lang=dataset.lang, pipeline=pipes, optimize=optimize).to_disk(
            config
        )
        arguments = [str(config)]
        for split in ("train", "dev"):
            arguments += [f"--paths.{split}", str(self.peer_file(dataset, split))]
            if pipe in ("tagger", "ner"):
                arguments += [f"--corpora.{split}.gold_preproc", "true"]
        if optimize == "accuracy":
            arguments += ["--paths.vectors", str(self.vectors)]
        if pipe == "textcat_multilabel":
            arguments += [f"--training.{k}={v}" for k, v in QUICKER_MULTILABEL.items()]
        if steps:
            arguments += [
                "--training.max_steps",
                str(steps),
                "--corpora.dev.limit",
                "50",
            ]
            arguments += ["--training.eval_frequency", str(steps)]
        return self._train(name, ["-c", SPACY_AT_ITS_FASTEST], arguments)

    def peer_file(self, dataset: Dataset, split: str) -> Path:
        path = self.work / f"{dataset.name}-{split}.spacy"
        if not path.exists():
            docs = dataset.docs(self.data, split)
            for token in (t for doc in docs for t in doc if t.pos):
                token.tag_ = token.pos_
            DocBin(docs=docs).to_disk(path)
        return path

    def evaluate(self, run: Run, dataset: Dataset, split: str) -> dict[str, Any]:
        """Scores on gold words, a sentence or a text at a time."""
        saved = run.folder / f"{split}.json"
        if not saved.exists():
            nlp = spacy.load(run.model)
            path = dataset.path(self.data, split)
            if run.folder.name.startswith("spacy-"):
                path = self.peer_file(dataset, split)
            examples = Corpus(path, dataset.settings, gold_preproc=True)(nlp)
            saved.write_text(json.dumps(nlp.evaluate(examples)))
        return json.loads(saved.read_text())

    def _train(self, name: str, program: list[str], arguments: list[str]) -> Run:
        folder = self.work / (name + "-gpu" * (self.gpu_id >= 0))
        record = folder / "run.json"
        if not record.exists():
            command = [sys.executable, "-u", *program, "train", *arguments]
            command += ["-o", str(folder), "--gpu-id", str(self.gpu_id)]
            record.write_text(json.dumps(_timed(command, self.is_enough)))
        return Run(folder, **json.loads(record.read_text()))


def _timed(
    command: list[str], is_enough: Callable[[list[str]], bool] | None
) -> dict[str, Any]:
    start = time.perf_counter()
    lines, log, stopped = [], [], False
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            lines.append(line)
            if LOG_ROW.match(line):
                log.append((time.perf_counter() - start, line.split()))
                if stopped := bool(is_enough and is_enough(line.split())):
                    process.terminate()
                    break
        _, status, usage = os.wait4(process.pid, 0)
    if status and not stopped:
        sys.exit("".join(lines))
    return {
        "seconds": time.perf_counter() - start,
        "megabytes": usage.ru_maxrss // 1024,
        "log": log,
    }


def load_peer(model: Path | str, **settings: Any) -> Language:
    """Load it at its fastest."""
    if not isinstance(spacy.util.get_current_ops(), NumpyOps):
        return spacy.load(model, **settings)
    with use_ops("numpy", use_blis=False):
        return spacy.load(model, **settings)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, once all the rows are there: training prints too."""
    if listed := list(rows):
        print()
        for cells in [header, ["---"] * len(header), *listed]:
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percent(scores: dict[str, Any], key: str) -> str:
    return f"{100 * scores[key]:.2f}" if scores.get(key) else ""
