"""Get the teacher that a run asks for: fit one, or load one that is trained."""

from dataclasses import dataclass
from pathlib import Path

import spacy
import torch
from spacy.tokens import Doc

from ..errors import InputError
from ..prediction.job import load_model
from . import fingerprints
from .fitted import FittedTeacher, is_fitted_teacher
from .fitting import fit
from .hardware import choose_device
from .outputs import make_writable_folder
from .task import Task
from .teachers import PipelineTeacher, Teacher

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
# Raise this when teachers are fitted in another way, so that kept ones are not reused.
RECIPE_VERSION = 2


@dataclass(frozen=True)
class Recipe:
    """All that decides what a fitted teacher is like."""

    encoder: str
    lang: str
    task: Task
    docs: list[Doc]
    epochs: int | None
    seed: int

    def fingerprint(self) -> str:
        settings = [RECIPE_VERSION, self.lang, self.epochs, self.seed]
        data = [self.task, fingerprints.of_docs(self.docs)]
        return fingerprints.fingerprint(
            [fingerprints.of_model(self.encoder), *settings, *data]
        )

    def teacher(self, folder: Path, gpu_id: int) -> FittedTeacher:
        """The one that is kept in the folder; it is fitted first if need be."""
        device = choose_device(gpu_id)
        if is_fitted_teacher(folder):
            print(f"Using the teacher that is kept in {folder}")
            return FittedTeacher.load(folder, device)
        torch.manual_seed(self.seed)
        teacher = FittedTeacher(self.encoder, self.task, self.lang, device)
        make_writable_folder(folder.parent)
        print(f"Fitting {self.encoder} to: {', '.join(teacher.fields)}", flush=True)
        fit(teacher, self.docs, self.epochs, self.seed)
        teacher.save(folder)
        print(f"Kept the teacher in {folder}")
        return teacher


def choose_encoder(name: str | None, lang: str) -> str:
    if name is None:
        return ENGLISH_ENCODER if lang == "en" else MULTILINGUAL_ENCODER
    if _is_pipeline(name):
        raise InputError(
            f"{name} is a spaCy pipeline, which labels with what it predicts. Leave "
            "out --train, or name a Hugging Face encoder as --teacher."
        )
    return name


def load_teacher(name: str, gpu_id: int) -> tuple[Teacher, str]:
    """A kept teacher or a spaCy pipeline, and its fingerprint."""
    if is_fitted_teacher(Path(name)):
        teacher = FittedTeacher.load(Path(name), choose_device(gpu_id))
        return teacher, fingerprints.of_model(name)
    if not _is_pipeline(name) and not Path(name, "model-best").is_dir():
        raise InputError(
            f"{name} is not an installed spaCy pipeline, a pipeline's folder or a kept "
            "teacher. If it is a Hugging Face encoder, pass labels to fit it to as "
            "--train."
        )
    nlp = load_model(name, gpu_id)
    return PipelineTeacher(nlp), fingerprints.of_model(name) + nlp.meta["version"]


def _is_pipeline(name: str) -> bool:
    is_installed = name.isidentifier() and spacy.util.is_package(name)
    return is_installed or Path(name, "config.cfg").is_file()
