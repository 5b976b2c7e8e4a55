"""What a training run tells the components: its data, and how far it has come.

spaCy hands a component only Examples, and a schedule nothing at all. So each Example
from our reader knows its TrainingData, and each batch carries its Step.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from spacy.attrs import IS_SPACE
from spacy.training import Example
from thinc.api import Optimizer

from .features.vocabulary import WordCounts
from .features.words import Words, read_attributes

# The key of a batch's Step, in the `user_data` of its gold Docs.
STEP = "spacy_bilstm.step"
# Beside a teacher's labels, the gold data counts for about this share, but at most
# so many times over.
GOLD_SHARE, MAX_GOLD_COPIES = 0.06, 6


class Taught(Protocol):
    """A teacher's labels, which may be too many to hold."""

    n_words: int
    lengths: list[int]
    word_counts: WordCounts
    cat_labels: list[str]

    def __len__(self) -> int:
        """The number of texts."""

    def read(self, texts: list[int]) -> list[Example]:
        """The texts with these numbers, for one training batch."""

    def labels(self, attribute: int) -> set[str]:
        """The values that a token attribute has on the words."""

    def sample(self, n_words: int) -> list[Example]:
        """A fixed random sample of about this many words, or all that there is."""


@dataclass(eq=False)
class TrainingData:
    """What a run trains on.

    dev: the examples that the run is scored on, if they are not trained on
    started: the names of the components that were initialized on this data
    is_continued: whether some component goes on from trained weights
    corrections: the gold examples that are new to such a component, and that it
        gets wrong
    on_start: what to do before the run is planned
    step: the latest step
    """

    gold: list[Example]
    taught: Taught | None = None
    dev: list[Example] = field(default_factory=list)
    started: set[str] = field(default_factory=set)
    is_continued: bool = False
    corrections: list[Example] = field(default_factory=list)
    on_start: Callable[[], None] = lambda: None
    step: "Step | None" = None

    @classmethod
    def of(cls, examples: list[Example]) -> "TrainingData":
        """The data of the run that these examples are from, or just these."""
        data: TrainingData | None = getattr(examples[0], "data", None)
        if data is None:
            return cls(examples)
        data.gold = examples
        return data

    def labels(self, attribute: int) -> set[str]:
        """The values that a token attribute has on the words."""
        found = self.taught.labels(attribute) if self.taught else set()
        by_vocab = defaultdict(list)
        for example in self.gold:
            by_vocab[id(example.reference.vocab)].append(example.reference)
        for docs in by_vocab.values():
            keys, is_space = read_attributes(docs, [attribute, IS_SPACE]).T
            keys = np.unique(keys[(is_space == 0) & (keys != 0)])
            found |= {docs[0].vocab.strings[key] for key in keys.tolist()}
        return found

    def count_words(self) -> WordCounts:
        words = Words([example.predicted for example in self.gold])
        texts: dict[Any, set[int]] = defaultdict(set)
        parts = np.split(words.orths, words.lengths.cumsum()[:-1])
        for example, orths in zip(self.gold, parts, strict=True):
            texts[getattr(example, "text_id", orths.tobytes())].update(orths.tolist())
        occurrences = Counter(words.orths.tolist())
        n_texts = Counter(orth for text in texts.values() for orth in text)
        counts = WordCounts()
        for orth, form in zip(
            occurrences, words.spell_out([*occurrences]), strict=True
        ):
            counts.occurrences[form] = occurrences[orth]
            counts.texts[form] = n_texts[orth]
        if self.taught:
            counts.add(self.taught.word_counts)
        return counts


class RunExample(Example):
    """`text_id` is the same for all examples that were cut from equal texts."""

    data: TrainingData | None = None
    text_id: int


class Step(NamedTuple):
    """A batch's place in its run, and what the run's plan asks of it."""

    progress: float
    n_steps: int
    rate_scale: float
    dropout_scale: float


def step_of(examples: list[Example]) -> Step | None:
    step: Step | None = examples[0].reference.user_data.get(STEP) if examples else None
    return step


class RunSchedule(ABC):
    """A schedule that follows the steps of the run whose optimizer has it.

    It is not a generator, because a pipeline is pickled with its optimizer.
    """

    step: Step | None = None

    def __iter__(self) -> Self:
        return self

    @abstractmethod
    def __next__(self) -> float: ...


def follow_step(optimizer: Optimizer, step: Step) -> None:
    schedules: Iterable[tuple[str, Iterator[float]]] = optimizer.schedules.items()
    for name, schedule in schedules:
        if isinstance(schedule, RunSchedule):
            schedule.step = step
            setattr(optimizer, name, next(schedule))
