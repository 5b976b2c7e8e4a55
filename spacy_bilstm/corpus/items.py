"""What the formats take and give: settings, sentences, texts and a summary."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from ..errors import check_choice

FORMATS = (
    *("table", "jsonl", "parquet", "fasttext", "brat", "lines", "text"),
    *("conllu", "columns", "pipes", "spacy"),
)
MAX_LISTED_LABELS = 60
MAX_LISTED_PLACES = 10

# The line on which a row starts, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Settings:
    """How to read. docs/data-formats.md describes each setting."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    header: bool | None = None
    label_separator: str | None = None
    label_names: str | None = None
    sheet: str | None = None
    quotes: bool | None = None
    # The pipeline's language, which decides among the Latin code pages.
    lang: str = "en"
    # Whether labels are needed; for prediction they are not.
    labelled: bool = True
    # Whether the pipeline takes several labels a text, where that is known.
    multilabel: bool = False
    # The training data's or the model's labels, whose spellings this file's follow.
    known_labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice(option("format"), self.format, *FORMATS, None)


def option(setting: str, value: str = "") -> str:
    """A setting as advice names it: for the commands, and for a config."""
    flag = "--input-format" if setting == "format" else f"--{setting.replace('_', '-')}"
    if value == "true/false":
        return f"{flag} or --no-{flag[2:]} (in a config, {setting} = true or false)"
    if value:
        return f'{flag} {value} (in a config, {setting} = "{value}")'
    return f"{flag} (in a config, {setting})"


@dataclass
class Sentence:
    """A sentence of gold words.

    columns: a value for each word, "" if missing, by spaCy's attribute name
    heads: each word's head, from 0; a root is its own head
    entities: (start, end, label); None if entities are not annotated
    multiwords: (start, end, form) of each token that stands for several words
    lines: the lines of a CoNLL-U sentence, as they were read
    is_sentence: false if the words may be of several sentences
    row: all the columns of a record, for prediction to copy
    """

    words: list[str] = field(default_factory=list)
    spaces: list[bool] | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    heads: list[int] | None = None
    entities: list[tuple[int, int, str]] | None = None
    multiwords: list[tuple[int, int, str]] = field(default_factory=list)
    starts_document: bool = False
    lines: list[str] = field(default_factory=list)
    is_sentence: bool = True
    row: dict[str, Any] | None = None


class Entity(NamedTuple):
    """An entity by its offsets in characters."""

    start: int
    end: int
    label: str


# A cell as typed, a list of true labels, or a value for each label.
Label = str | list[str] | dict[str, float | None]


@dataclass(slots=True)
class Text:
    """A text, and where it stands in its file.

    label: None if the file gives no classes
    row: all the columns, for prediction to copy
    entities: None if entities are not annotated
    has_all_entities: false if the words outside `entities` were not judged
    """

    text: str
    line: int
    label: Label | None = None
    row: dict[str, Any] | None = None
    entities: list[Entity] | None = None
    has_all_entities: bool = True


@dataclass
class Summary:
    """What was read and how, to tell the user.

    readings: how many files were read in each way
    notes: what was changed on the way, and how often
    left_out: the files and sheets that were not read, by the reason
    """

    n_texts: int = 0
    n_sentences: int = 0
    n_words: int = 0
    n_tokens: int = 0
    n_unaligned: int = 0
    labels_words: bool = False
    first_example: str = ""
    readings: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def skip(self, reason: str, place: str) -> None:
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, place)

    def leave_out(self, reason: str, name: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def update(self, other: "Summary") -> None:
        """Add the summary of what was read next, as by another process."""
        for name in ("n_texts", "n_sentences", "n_words", "n_tokens", "n_unaligned"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("readings", "labels", "notes", "skipped"):
            getattr(self, name).update(getattr(other, name))
        self.first_example = self.first_example or other.first_example
        self.first_skipped = other.first_skipped | self.first_skipped
        for reason, names in other.left_out.items():
            self.left_out.setdefault(reason, []).extend(names)

    def __str__(self) -> str:
        counts = {
            "texts": self.n_texts,
            "sentences": self.n_sentences,
            "words": self.n_words,
        }
        read = ", ".join(f"{n:,} {name}" for name, n in counts.items() if n)
        lines = [read or "0 texts"]
        lines += [
            f"{n:,} files as {reading}" if n > 1 else f"as {reading}"
            for reading, n in self.readings.most_common(MAX_LISTED_PLACES)
        ]
        if self.first_example:
            lines.append(f"first example: {self.first_example}")
        lines += self._describe_labels()
        lines += [f"{note}: {n:,}" for note, n in self.notes.items()]
        if self.n_tokens:
            lines.append(
                f"{self.n_unaligned:,} of {self.n_tokens:,} tokens from the tokenizer "
                "could not be aligned with a gold word"
            )
        return "\n  ".join(lines + self.describe_skipped())

    def describe_skipped(self) -> list[str]:
        rows = [
            f"skipped {n:,}: {reason} (first at {self.first_skipped[reason]})"
            for reason, n in self.skipped.items()
        ]
        return rows + [
            f"skipped {len(names):,}: {reason} ({listed(names, MAX_LISTED_PLACES)})"
            for reason, names in self.left_out.items()
        ]

    def _describe_labels(self) -> list[str]:
        if not self.labels:
            return []
        counts = [f"{label} ({n:,})" for label, n in self.labels.most_common()]
        spellings = defaultdict(list)
        for label in self.labels:
            spellings[fold(label)].append(label)
        return [f"{len(counts)} labels: {listed(counts, MAX_LISTED_LABELS)}"] + [
            f"{' and '.join(map(ascii, alike))} count as different labels; if they "
            "are one, spell them alike"
            for alike in spellings.values()
            if len(alike) > 1
        ]


def fold(label: str) -> str:
    """What the spellings of one label have in common."""
    return " ".join(normalize("NFKC", label).casefold().split()).rstrip(".") or label


def listed(names: list[str], limit: int) -> str:
    return ", ".join(names[:limit] + ["..."] * (len(names) > limit))


def shorten(text: str, limit: int = 60) -> str:
    """The start of a user's text, in quotes and with control characters escaped."""
    return repr(text[:limit]) + "..." * (len(text) > limit)
