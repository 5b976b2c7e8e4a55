"""What the parsers take and give: settings, sentences, texts and a summary."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from ..errors import check_choice

FORMATS = ("conllu", "columns", "table", "jsonl", "lines", "text", "spacy")


@dataclass(frozen=True)
class Settings:
    """How to read. docs/data-formats.md describes each setting."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    header: bool | None = None
    label_separator: str | None = None
    # Whether labels are needed; for prediction they are not.
    labelled: bool = True
    # Whether the pipeline takes several labels a text, where that is known.
    multilabel: bool = False

    def __post_init__(self) -> None:
        check_choice("format", self.format, *FORMATS, None)


@dataclass
class Sentence:
    """A sentence of gold words.

    columns: a value for each word, "" if missing, by spaCy's attribute name
    heads: each word's head, from 0; a root is its own head
    entities: (start, end, label); None if entities are not annotated
    multiwords: (start, end, form) of each token that stands for several words
    lines: the lines of a CoNLL-U sentence, as they were read
    """

    words: list[str] = field(default_factory=list)
    spaces: list[bool] | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    heads: list[int] | None = None
    entities: list[tuple[int, int, str]] | None = None
    multiwords: list[tuple[int, int, str]] = field(default_factory=list)
    starts_document: bool = False
    lines: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Text:
    """A text, and where it stands in its file.

    label: a cell as typed, a list of true labels, or a value for each label
    row: all the columns, for prediction to copy
    """

    text: str
    line: int
    label: str | list[str] | dict[str, float | None] | None = None
    row: dict[str, Any] | None = None


@dataclass
class Summary:
    """What was read, to tell the user."""

    n_texts: int = 0
    n_sentences: int = 0
    n_words: int = 0
    n_tokens: int = 0
    n_unaligned: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)

    def skip(self, reason: str, place: str) -> None:
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, place)

    def __str__(self) -> str:
        counts = {"texts": self.n_texts, "sentences": self.n_sentences}
        read = [f"{n:,} {name}" for name, n in counts.items() if n]
        lines = [", ".join([*read, f"{self.n_words:,} words"])]
        if self.labels:
            listed = ", ".join(f"{k} ({n:,})" for k, n in self.labels.most_common(60))
            more = ", ..." if len(self.labels) > 60 else ""
            lines.append(f"{len(self.labels)} labels: {listed}{more}")
        spellings = defaultdict(list)
        for label in self.labels:
            spellings[normalize("NFKC", label).casefold().rstrip(".")].append(label)
        lines += [
            f"{' and '.join(map(ascii, alike))} count as different labels; if they "
            "are one, spell them alike"
            for alike in spellings.values()
            if len(alike) > 1
        ]
        if self.n_tokens:
            lines.append(
                f"{self.n_unaligned:,} of {self.n_tokens:,} tokens from the tokenizer "
                "could not be aligned with a gold word"
            )
        return "\n  ".join(lines + self.describe_skipped())

    def describe_skipped(self) -> list[str]:
        return [
            f"skipped {n:,}: {reason} (first at {self.first_skipped[reason]})"
            for reason, n in self.skipped.items()
        ]
