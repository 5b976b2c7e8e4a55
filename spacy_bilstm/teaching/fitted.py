"""A teacher that is fitted to the user's labels: how it labels, and its saved form."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
import spacy
import torch
from spacy.tokens import Doc

from ..arrays import Floats
from ..errors import InputError
from .encoder import load_encoder, window_size
from .hardware import gains_from_int16
from .network import Network
from .pieces import Cutter, Pieces, Window, batch_by_length
from .rounding import map_on_cores, round_layers
from .task import Task

TASK_FILE, HEADS_FILE = "teacher.json", "heads.pt"
LABELLING_BATCH = {"cpu": 2048, "cuda": 32_768}
# Small enough for its states to stay in a core's cache.
INT16_BATCH = 256

# A batch, and its logits for each field.
Prediction = tuple[list[Window], dict[str, Floats]]


class FittedTeacher:
    def __init__(
        self, encoder: str, task: Task, lang: str, device: torch.device
    ) -> None:
        model, self.tokenizer = load_encoder(encoder)
        self.task = task
        self.nlp = spacy.blank(lang)
        self.cutter = Cutter(self.tokenizer, window_size(model, self.tokenizer))
        self.network = Network(model, task, self.tokenizer.pad_token_id or 0).to(device)

    @property
    def fields(self) -> list[str]:
        return list(self.task.labels)

    @property
    def exclusive(self) -> bool:
        return self.task.exclusive

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.classes_and_types

    def split(self, docs: list[Doc]) -> list[Pieces]:
        return self.cutter.split(docs, by_word=bool(self.task.word_fields))

    def label(self, docs: list[Doc], advance: Callable[[float], object]) -> list[Doc]:
        texts = self.split(docs)
        windows = [
            window
            for number, pieces in enumerate(texts)
            for window in self.cutter.windows(number, pieces, slice(None))
        ]
        logits = [
            {
                field: np.zeros(n if field == "cats" else (len(text.firsts), n), "f")
                for field, n in self.task.n_outputs.items()
            }
            for text in texts
        ]
        n_pieces = sum(len(window.ids) for window in windows)
        for batch, outputs in self.predict(windows):
            ends = np.cumsum([len(window.positions) for window in batch])
            for field, rows in outputs.items():
                for number, window in enumerate(batch):
                    if field == "cats":
                        logits[window.text][field] += rows[number]
                    else:
                        own = slice(ends[number] - len(window.positions), ends[number])
                        logits[window.text][field][window.words] = rows[own]
            advance(sum(len(window.ids) for window in batch) / n_pieces)
        for doc, scores in zip(docs, logits, strict=True):
            self.task.annotate(doc, scores)
        return docs

    def predict(self, windows: list[Window]) -> Iterator[Prediction]:
        network = self.network.eval()

        @torch.no_grad()
        def predict(batch: list[Window]) -> Prediction:
            return batch, {k: v.cpu().numpy() for k, v in network(batch).items()}

        if gains_from_int16(network.device):
            round_layers(network.encoder)
            return map_on_cores(predict, batch_by_length(windows, INT16_BATCH))
        size = LABELLING_BATCH[network.device.type]
        return map(predict, batch_by_length(windows, size))

    def save(self, folder: Path) -> None:
        """The folder appears whole or not at all."""
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
            draft = Path(temporary, folder.name)
            self.network.encoder.save_pretrained(draft)
            self.tokenizer.save_pretrained(draft)
            torch.save(self.network.heads.state_dict(), draft / HEADS_FILE)
            saved = {"lang": self.nlp.lang, "task": asdict(self.task)}
            (draft / TASK_FILE).write_text(json.dumps(saved))
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "FittedTeacher":
        try:
            saved = json.loads((folder / TASK_FILE).read_text())
            teacher = cls(str(folder), Task(**saved["task"]), saved["lang"], device)
            heads = torch.load(folder / HEADS_FILE, device, weights_only=True)
        except (OSError, ValueError, KeyError, EOFError, UnpicklingError) as error:
            raise InputError(
                f"Could not load the kept teacher {folder}. If it is damaged, delete "
                f"it and fit it again. {error}"
            ) from None
        teacher.network.heads.load_state_dict(heads)
        return teacher


def is_fitted_teacher(folder: Path) -> bool:
    return (folder / TASK_FILE).is_file()
