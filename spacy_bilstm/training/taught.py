"""A teacher's labels, packed into temporary files and read back a batch at a time."""

import random
import shutil
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.attrs import IDS, IS_SPACE
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from tqdm import tqdm

from ..arrays import starts_of
from ..corpus.docs import read_docs
from ..corpus.files import list_files
from ..corpus.items import Settings, Summary
from ..features.abbreviations import words_before_stops
from ..features.vocabulary import WordCounts
from ..features.windows import WINDOW
from ..features.words import PACKED, read_attributes

STRING_FIELDS = ["ORTH", "LEMMA", "TAG", "MORPH", "ENT_TYPE"]
TOKEN = np.dtype(
    [(name, "u8") for name in STRING_FIELDS]
    + [(name, "i1") for name in ("POS", "ENT_IOB", "SENT_START", "SPACY")]
)
FIELDS = [*STRING_FIELDS, "POS", "ENT_IOB", "SENT_START", "SPACY"]
LABEL_FIELDS = FIELDS[1:-1]
# The key, beside the fields', for the counts of words before full stops.
STOPS = "stops"
# A file of these formats can be read without the others in its folder.
SELF_CONTAINED = {".conllu", ".spacy"}
# The shares of texts that are put in lower case and in capitals, labels unchanged.
LOWER_SHARE, UPPER_SHARE = 0.08, 0.015

Tokens = NDArray[np.void]


@dataclass
class Shard:
    """One packed file.

    lengths, cats: each text's number of tokens, and its classes if it has any
    counts: how often each field has each value, on the words
    """

    file: Path
    summary: Summary = field(default_factory=Summary)
    lengths: list[int] = field(default_factory=list)
    cats: list[dict[str, float] | None] = field(default_factory=list)
    counts: dict[str, Counter[str]] = field(default_factory=dict)
    whitespace: set[str] = field(default_factory=set)


class TaughtCorpus:
    """It holds a few numbers for each text, and each distinct string."""

    def __init__(self, path: Path, nlp: Language, settings: Settings) -> None:
        self.vocab: Vocab = nlp.vocab
        self.lengths: list[int] = []
        self.summary = Summary()
        self._cats: list[dict[str, float] | None] = []
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        # A file with no name vanishes even if the process is killed.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        with tempfile.TemporaryDirectory() as folder:
            for shard in _pack_all(path, Path(folder), nlp, settings):
                self._add(shard)
        self._starts = starts_of(np.array(self.lengths, np.int64))
        self.n_words = sum(self.lengths)
        # It is never known how many texts share a word: some may be variations of one.
        self.word_counts = WordCounts(
            occurrences=self._counts["ORTH"], before_stops=self._counts[STOPS]
        )
        self.cat_labels = sorted({k for cats in self._cats for k in cats or ()})

    def __len__(self) -> int:
        return len(self.lengths)

    def labels(self, attribute: int) -> set[str]:
        return set(self._counts[next(k for k in FIELDS if IDS[k] == attribute)])

    def sample(self, n_words: int) -> list[Example]:
        order = np.random.default_rng(0).permutation(len(self))
        chosen = np.sort(
            order[np.take(self.lengths, order).cumsum() <= n_words]
        ).tolist()
        docs = map(self._make_doc, self._load(chosen), (self._cats[i] for i in chosen))
        return [Example(doc, doc) for doc in docs]

    def read(self, texts: list[int]) -> list[Example]:
        """Each Doc costs time, so the texts that have no classes share one."""
        examples, packed = [], []
        for text, tokens in zip(texts, self._load(texts), strict=True):
            if cats := self._cats[text]:
                examples.append(self._make_example(tokens, cats))
            else:
                packed.append(self._vary_case(tokens))
        if packed:
            example = self._make_example(np.concatenate(packed, dtype=TOKEN), None)
            example.predicted.user_data[PACKED] = tuple(map(len, packed))
            examples.append(example)
        return examples

    def _add(self, shard: Shard) -> None:
        with shard.file.open("rb") as part:
            shutil.copyfileobj(part, self._file)
        shard.file.unlink()
        self.lengths += shard.lengths
        self._cats += shard.cats
        self.summary.update(shard.summary)
        for name, counts in shard.counts.items():
            self._counts[name].update(counts)
        for string in shard.whitespace.union(*shard.counts.values()):
            self.vocab.strings.add(string)

    def _load(self, texts: list[int]) -> Iterator[Tokens]:
        for text in texts:
            self._file.seek(int(self._starts[text]) * TOKEN.itemsize)
            data = self._file.read(self.lengths[text] * TOKEN.itemsize)
            yield np.frombuffer(data, TOKEN)

    def _vary_case(self, tokens: Tokens) -> Tokens:
        if (draw := random.random()) >= LOWER_SHARE + UPPER_SHARE:
            return tokens
        change, strings = (
            str.lower if draw < LOWER_SHARE else str.upper,
            self.vocab.strings,
        )
        tokens = tokens.copy()
        tokens["ORTH"] = [
            strings.add(change(strings[k])) for k in tokens["ORTH"].tolist()
        ]
        return tokens

    def _make_example(self, tokens: Tokens, cats: dict[str, float] | None) -> Example:
        return Example(self._make_bare_doc(tokens), self._make_doc(tokens, cats))

    def _make_bare_doc(self, tokens: Tokens) -> Doc:
        return Doc(self.vocab, tokens["ORTH"].tolist(), tokens["SPACY"].tolist())

    def _make_doc(self, tokens: Tokens, cats: dict[str, float] | None) -> Doc:
        doc = self._make_bare_doc(tokens)
        doc.cats = cats or {}
        if not cats or self._counts["TAG"] or self._counts["ENT_TYPE"]:
            columns = [tokens[name].astype(np.uint64) for name in LABEL_FIELDS]
            doc.from_array(LABEL_FIELDS, np.stack(columns).T)  # type: ignore[arg-type]
        return doc


def _pack_all(
    path: Path, folder: Path, nlp: Language, settings: Settings
) -> Iterator[Shard]:
    parts = list_files(path)
    if all(SELF_CONTAINED.intersection(part.suffixes) for part in parts):
        # What was said of the gold file's columns and format is not about these.
        settings = Settings(known_labels=settings.known_labels)
    else:
        parts = [path]
    jobs = [(part, folder / str(i), settings) for i, part in enumerate(parts)]
    n_workers = min(len(parts), torch.get_num_threads())
    if n_workers == 1:
        yield from _show_progress((_pack(nlp, *job) for job in jobs), len(jobs))
        return
    with ProcessPoolExecutor(n_workers, initializer=_keep, initargs=(nlp,)) as pool:
        yield from _show_progress(pool.map(_pack_in_worker, jobs), len(jobs))


def _show_progress(shards: Iterator[Shard], total: int) -> Iterator[Shard]:
    yield from tqdm(
        shards, "Reading the taught files", total, leave=False, disable=None
    )


_workers_pipeline: list[Language] = []


def _keep(nlp: Language) -> None:
    _workers_pipeline.append(nlp)


def _pack_in_worker(job: tuple[Path, Path, Settings]) -> Shard:
    return _pack(_workers_pipeline[0], *job)


def _pack(nlp: Language, source: Path, target: Path, settings: Settings) -> Shard:
    shard = Shard(target)
    counts: dict[str, Counter[int]] = {
        k: Counter() for k in [*STRING_FIELDS, "POS", STOPS]
    }
    strings = nlp.vocab.strings
    with target.open("wb") as file:
        for docs in minibatch(read_docs(source, nlp, settings, shard.summary), 200):
            table = read_attributes(docs, [*FIELDS, IS_SPACE])
            tokens = np.empty(len(table), TOKEN)
            is_word = table[:, -1] == 0
            for name, column in zip(FIELDS, table.T, strict=False):
                tokens[name] = column
                if name in counts:
                    counts[name].update(column[is_word].tolist())
            stopped = words_before_stops(
                tokens["ORTH"],
                tokens["SPACY"] == 1,
                tokens["SENT_START"] == 1,
                np.cumsum([len(doc) for doc in docs if len(doc)], dtype=np.int64),
            )
            counts[STOPS].update(stopped.tolist())
            spaces = np.unique(table[~is_word, : len(STRING_FIELDS)])
            shard.whitespace.update(strings[key] for key in spaces.tolist())
            file.write(tokens.tobytes())
            for doc in filter(len, docs):
                lengths = _cut(doc)
                shard.lengths += lengths
                shard.cats += [doc.cats or None] * len(lengths)
    shard.counts = {
        name: Counter({strings[key]: n for key, n in found.items() if key})
        for name, found in counts.items()
    }
    return shard


def _cut(doc: Doc) -> list[int]:
    """The lengths of runs of sentences that fit a window, where the Doc allows."""
    if len(doc) <= WINDOW or doc.cats:
        return [len(doc)]
    starts: Any = np.flatnonzero(doc.to_array("SENT_START") == 1).tolist()
    lengths, first, last = [], 0, 0
    for start in [*starts, len(doc)]:
        if start - first > WINDOW and last > first:
            lengths.append(last - first)
            first = last
        last = start
    return [*lengths, len(doc) - first]
