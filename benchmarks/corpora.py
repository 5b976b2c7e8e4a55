"""Where each corpus lies in the data folder, and how to read it."""

from dataclasses import dataclass
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.items import Settings, Summary


@dataclass(frozen=True)
class Dataset:
    name: str
    suffix: str
    lang: str = "en"
    text_column: str | None = None
    label_column: str | None = None

    @property
    def settings(self) -> Settings:
        return Settings(self.text_column, self.label_column)

    def path(self, data: Path, split: str) -> Path:
        return data / self.name / f"{split}{self.suffix}"

    def docs(self, data: Path, split: str, nlp: Language | None = None) -> list[Doc]:
        nlp = nlp or spacy.blank(self.lang)
        return list(read_docs(self.path(data, split), nlp, self.settings, Summary()))

    def overrides(self, data: Path) -> list[str]:
        """The arguments of `spacy train`."""
        arguments = ["--nlp.lang", self.lang]
        for split in ("train", "dev"):
            arguments += [f"--paths.{split}", str(self.path(data, split))]
        if self.text_column and self.label_column:
            arguments += ["--corpora.train.text_column", self.text_column]
            arguments += ["--corpora.train.label_column", self.label_column]
        return arguments


EWT = Dataset("ud-en-ewt", ".conllu")
FRENCH = Dataset("ud-fr-sequoia", ".conllu", "fr")
TURKISH = Dataset("ud-tr-imst", ".conllu", "tr")
BROWN = Dataset("brown", ".tsv")
CHUNKS = Dataset("conll2000", ".txt")
WNUT = Dataset("wnut17", ".conll")
SUBJECTIVITY = Dataset("subjectivity", ".csv")
TWEETS = Dataset("sentiment140", ".csv", text_column="6", label_column="1")
REVIEWS = Dataset("movie-reviews", "")
TREC = Dataset("trec", ".jsonl")
EMOTIONS = Dataset("goemotions", ".tsv", text_column="1", label_column="2")
