"""One run of `teach`: check all that can be checked, get a teacher, and label."""

from dataclasses import dataclass, replace
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.items import Settings
from ..errors import InputError, check_choice, import_extra
from ..output import check_output
from ..training.holdout import hold_out
from . import fingerprints
from .choosing import Recipe, choose_encoder, load_teacher
from .fields import FIELDS
from .hardware import clear_memory_errors
from .inputs import Unlabelled, hold_out_of_few, read_gold
from .labelling import Labeller
from .outputs import Shards, SingleFile, bin_maker, is_folder
from .scores import score_teacher
from .task import Task
from .teachers import Teacher
from .texts import Texts

# It is hidden, so that a folder with several outputs can be read as one corpus.
KEPT_TEACHERS = ".teachers"


@dataclass
class Request:
    """The command's options. `settings` says how to read the labelled files."""

    inputs: list[Path]
    output: Path
    train: Path | None
    dev: Path | None
    teacher: str | None
    lang: str
    only: list[str]
    keep_labels: bool
    variations: int | None
    epochs: int | None
    seed: int
    cache: Path | None
    gpu_id: int
    settings: Settings
    input_format: str | None
    unlabelled_text_column: str | None

    def run(self) -> None:
        self._check()
        with clear_memory_errors():
            if self.train:
                self._fit_and_label(self.train)
            elif self.teacher:
                self._load_and_label(self.teacher)
            else:
                raise InputError(
                    "Pass labels to fit a teacher to as --train, or a spaCy pipeline "
                    "as --teacher."
                )

    def _check(self) -> None:
        for field in self.only:
            check_choice("--only", field, *FIELDS)
        if not self.train and (self.variations or self.epochs):
            raise InputError("--variations and --epochs need --train.")
        is_folder(self.output)
        others = [self.train, self.dev, Path(self.teacher) if self.teacher else None]
        check_output(self.output, [*self.inputs, *filter(None, others)])

    def _fit_and_label(self, train: Path) -> None:
        encoder = choose_encoder(self.teacher, self.lang)
        import_extra("transformers", "teach")
        nlp = _blank(self.lang)
        docs = read_gold(train, nlp, self.settings)
        task = Task.of(docs, multilabel=self.settings.multilabel)
        fields = self._choose_fields(list(task.labels))
        multilabel = "cats" in task.labels and not task.exclusive
        dev = self._read_dev(nlp, task.classes_and_types, multilabel=multilabel)
        if not dev:
            # `spacy train` holds out the same Docs, so the two scores can be compared.
            docs, dev = hold_out(docs)
        seen, unseen = (docs, dev) if dev else hold_out_of_few(docs, self.seed)
        texts = self._read_texts(dev, nlp.lang)
        texts.add_variations(docs, self.variations, self.seed)
        recipe = Recipe(encoder, self.lang, task, seen, self.epochs, self.seed)
        name = recipe.fingerprint()
        output = self._open_output(name, fields, texts)
        cache = self.cache or self.output.absolute().parent / KEPT_TEACHERS
        teacher = recipe.teacher(cache / name, self.gpu_id)
        self._print_score(teacher, unseen, fields)
        self._label(teacher, fields, texts, output)

    def _load_and_label(self, name: str) -> None:
        teacher, fingerprint = load_teacher(name, self.gpu_id)
        fields = self._choose_fields(teacher.fields)
        multilabel = "cats" in teacher.fields and not teacher.exclusive
        dev = self._read_dev(teacher.nlp, teacher.labels, multilabel=multilabel)
        texts = self._read_texts(dev, teacher.nlp.lang)
        output = self._open_output(fingerprint, fields, texts)
        self._print_score(teacher, dev, fields)
        self._label(teacher, fields, texts, output)

    def _choose_fields(self, available: list[str]) -> list[str]:
        if lacking := [field for field in self.only if field not in available]:
            raise InputError(
                f"--only names {lacking[0]}, which the teacher does not give."
            )
        return [field for field in available if field in (self.only or available)]

    def _read_dev(
        self, nlp: Language, labels: tuple[str, ...], *, multilabel: bool
    ) -> list[Doc]:
        settings = replace(self.settings, multilabel=multilabel, known_labels=labels)
        return read_gold(self.dev, nlp, settings) if self.dev else []

    def _read_texts(self, dev: list[Doc], lang: str | None) -> Texts:
        settings = replace(self.settings, format=self.input_format, lang=lang or "en")
        if self.train or self.dev:
            settings = replace(settings, label_column=None)
        if column := self.unlabelled_text_column:
            settings = replace(settings, text_column=column, header=None)
        unlabelled = Unlabelled.find(self.inputs, settings)
        if self.keep_labels and not unlabelled.is_all_spacy:
            raise InputError(
                "--keep-labels needs .spacy input. `spacy bilstm convert` makes it."
            )
        try:
            return Texts(unlabelled, dev)
        except InputError as error:
            if not self.settings.text_column or self.unlabelled_text_column:
                raise
            raise InputError(
                f"{error} If the unlabelled texts are in another column than the "
                "labelled ones, pass --unlabelled-text-column."
            ) from None

    def _open_output(
        self, teacher: str, fields: list[str], texts: Texts
    ) -> SingleFile | Shards:
        print(texts)
        if not texts.n_texts:
            raise InputError(
                "There is no text to label. Pass a file of unlabelled text."
            )
        written = None if self.keep_labels else fields
        make_bin = bin_maker(written, user_data=texts.has_user_data)
        if not is_folder(self.output):
            return SingleFile(self.output, make_bin)
        run = [teacher, texts.fingerprint(), self.only, self.keep_labels]
        return Shards(self.output, make_bin, fingerprints.fingerprint(run))

    def _print_score(
        self, teacher: Teacher, gold: list[Doc], fields: list[str]
    ) -> None:
        if not gold:
            print("There are no labels to score the teacher on. Pass some as --dev.")
            return
        scores = score_teacher(teacher, gold, fields)
        where = self.dev or f"{len(gold):,} texts held out from {self.train}"
        listed = ", ".join(f"{name} {100 * x:.1f}" for name, x in scores.items())
        none = "none, as that has no labels of the kinds that the teacher gives"
        print(f"The teacher's score on {where}: {listed or none}", flush=True)

    def _label(
        self,
        teacher: Teacher,
        fields: list[str],
        texts: Texts,
        output: SingleFile | Shards,
    ) -> None:
        labeller = Labeller(teacher, fields, self.keep_labels)
        labeller.write(texts, texts.n_characters, output)
        print(f"Wrote {texts.n_texts:,} labelled texts to {self.output}")


def _blank(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise InputError(f"spaCy can't load the language {lang!r}. {error}") from None
