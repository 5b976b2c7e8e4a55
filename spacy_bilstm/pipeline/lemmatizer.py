"""The lemmatizer component."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import srsly
from spacy.attrs import LEMMA
from spacy.language import Language
from spacy.lookups import Lookups
from spacy.pipeline import Pipe
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab

from ..errors import InputError
from ..lemmas.ranker import Ranker
from ..lemmas.rules import Rules
from ..models.storage import pack, unpack
from ..run import TrainingData
from .batches import batch_docs
from .continuing import load_base

if TYPE_CHECKING:
    from ..lemmas.annotator import Annotator

# The ranker is fitted in memory, on at most so many of a teacher's words.
MAX_TAUGHT_WORDS = 300_000


class BiLSTMLemmatizer(Pipe):
    """Sets lemmas from words and their tags. `initialize` does all of its learning."""

    def __init__(self, vocab: Vocab, name: str, *, overwrite: bool = False) -> None:
        self.vocab, self.name, self.overwrite = vocab, name, overwrite
        self._use(None, None, is_initialized=False)

    @property
    def output_names(self) -> tuple[str, ...]:
        return ("lemma",)

    def __call__(self, doc: Doc) -> Doc:
        try:
            self._annotate([doc])
        except Exception as error:
            self.get_error_handler()(self.name, self, [doc], error)
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batch_docs(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        base: str | Path | None = None,
    ) -> None:
        """Learn the examples' lemmas, on top of what the pipeline `base` learned."""
        examples = list(get_examples()) if get_examples else []
        validate_examples(examples, f"{type(self).__name__}.initialize")
        taught = TrainingData.of(examples).taught if examples else None
        if taught and taught.labels(LEMMA):
            examples = examples + taught.sample(MAX_TAUGHT_WORDS)
        language = str(nlp.lang if nlp else self.vocab.lang)
        ranker, rules = _learned_by(load_base(base, nlp)) if base else (None, None)
        if examples := [e for e in examples if e.reference.has_annotation("LEMMA")]:
            from ..lemmas.training import train_ranker

            ranker = train_ranker(examples, language, ranker)
        if not (ranker or rules):
            problem = f"The training data for '{self.name}' has no lemmas"
            if language == "en":
                rules = Rules()
            elif nlp and any(getattr(c, "is_trainable", 0) for _, c in nlp.pipeline):
                warnings.warn(f"{problem}, so it will set none.", stacklevel=2)
            else:
                raise InputError(
                    f"{problem}, and only English has rules to use in their place. "
                    "Pass examples with lemmas to nlp.initialize, or check the file "
                    "in --paths.train."
                )
        self._use(ranker, rules)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        scores = Scorer.score_token_attr(examples, "lemma")
        return {name: score for name, score in scores.items() if score is not None}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        tables = {
            "ranker": self._ranker and self._ranker.to_dict(),
            "rules": self._rules and self._rules.lookups.to_bytes(),
        }
        return pack(tables if self._is_initialized else None, {})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        return self._load(bytes_data, f"the bytes of '{self.name}'")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        Path(path, "model").write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        # Version 0.1 saved only the tables of the rules.
        file, tables = Path(path, "model"), Path(path, "lookups", "lookups.bin")
        if tables.exists() and not file.exists():
            return self._load(pack({"rules": tables.read_bytes()}, {}), str(tables))
        return self._load(file.read_bytes(), str(file))

    def __reduce__(self) -> tuple[Any, ...]:
        # The annotator has a lock, which can't be pickled, and a cache, which need not.
        state = {**self.__dict__, "_annotator": None}
        return type(self), (self.vocab, self.name), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

    def _load(self, data: bytes, source: str) -> "BiLSTMLemmatizer":
        try:
            # The bytes of version 0.1 have no header.
            lookups = srsly.msgpack_loads(data).get("lookups")
            tables = {"rules": lookups} if lookups else unpack(data)[0]
            ranker, rules = (tables and tables.get(key) for key in ("ranker", "rules"))
            self._use(
                Ranker.from_dict(ranker) if ranker else None,
                Rules(Lookups().from_bytes(rules)) if rules else None,
                is_initialized=tables is not None,
            )
        except InputError as error:
            raise InputError(f"Can't load {source}: {error}") from None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(
                f"Can't load {source}: it is truncated, or is not a saved lemmatizer. "
                "Copy or save it again."
            ) from error
        return self

    def _use(
        self, ranker: Ranker | None, rules: Rules | None, is_initialized: bool = True
    ) -> None:
        self._ranker, self._rules = ranker, rules
        self._is_initialized = is_initialized
        self._annotator: Annotator | None = None

    def _annotate(self, docs: list[Doc]) -> None:
        if not self._is_initialized:
            raise InputError(
                f"'{self.name}' is not initialized. Call nlp.initialize with examples "
                "that have lemmas, or load a trained pipeline."
            )
        if self._annotator is None:
            if not (self._ranker or self._rules):
                return
            from ..lemmas.annotator import Annotator

            self._annotator = Annotator(self._ranker, self._rules)
        self._annotator.annotate(docs, self.overwrite)


def _learned_by(base: Language) -> tuple[Ranker | None, Rules | None]:
    for _, component in base.components:
        if isinstance(component, BiLSTMLemmatizer):
            return component._ranker, component._rules
    return None, None
