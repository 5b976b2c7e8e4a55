"""What the encoder knows of a word from its spelling alone."""

import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vectors import Vectors

from ..arrays import Floats, Ints
from ..errors import InputError
from .lookups import count_rows, load_lookups, look_up
from .vectors import describe_vectors, look_up_vectors, typical_size
from .words import Words

# A long word keeps both its ends.
HEAD, TAIL = 6, 10
PADDING, UNKNOWN_CHARACTER, WORD_START, WORD_END, FIRST_CHARACTER = range(5)
MIN_POSITIONS = 4
MAX_FORMS = 100_000


@dataclass
class Spellings:
    """Features of distinct words. Those that the model has no use for are None."""

    words: Ints  # (words,), 0 if unknown
    characters: Ints | None = None  # (words, positions), padded on the right
    n_characters: Ints | None = None  # (words,)
    lookups: Ints | None = None  # (words, 6)
    vectors: Floats | None = None  # (words, vector width)


def count_tables(
    docs: Sequence[Doc],
    *,
    min_freq: int,
    max_size: int,
    characters: bool,
    lookups: bool,
    vectors: bool,
) -> dict[str, Any]:
    """Collect from the training Docs the plain data that a Lexicon is made of."""
    vocab = docs[0].vocab
    orths = Counter(Words(docs).orths.tolist())
    forms = {vocab.strings[orth]: n for orth, n in orths.most_common()}
    lowered: Counter[str] = Counter()
    for form, n in forms.items():
        lowered[form.lower()] += n
    words = {w: n for w, n in lowered.most_common(max_size) if n >= min_freq}
    tables: dict[str, Any] = {
        "forms": list(forms)[:MAX_FORMS],
        "words": list(words),
        "counts": np.array(list(words.values()), np.int32),
    }
    if characters:
        # Characters of a single word train the row for unknown ones.
        n_forms = Counter(c for form in forms for c in set(form))
        common = [c for c, n in n_forms.items() if n > 1 or forms.get(c, 0) > 1]
        tables["characters"] = np.array(sorted(map(ord, common)), np.uint32)
    if lookups and (found := load_lookups(vocab.lang)):
        tables["lookups"] = found
    if vectors and vocab.vectors.size:
        tables["vectors"] = describe_vectors(vocab.vectors)
        tables["vector_size"] = typical_size(vocab.vectors)
    return tables


class _CharacterRows(dict[int, int]):
    def __missing__(self, point: int) -> int:
        return UNKNOWN_CHARACTER


class Lexicon:
    def __init__(self, tables: dict[str, Any]) -> None:
        self.tables = tables
        self.word_rows = {word: row for row, word in enumerate(tables["words"], 1)}
        points = tables["characters"].tolist() if "characters" in tables else []
        self._character_rows = _CharacterRows(zip(points, count(FIRST_CHARACTER)))
        self._checked_vectors: Any = lambda: None

    def spell(self, words: list[str], vectors: Vectors) -> Spellings:
        tables = self.tables
        rows = map(self.word_rows.get, map(str.lower, words), repeat(0))
        spellings = Spellings(np.fromiter(rows, np.int64, len(words)))
        if "characters" in tables:
            spellings.characters, spellings.n_characters = self._characters(words)
        if "lookups" in tables:
            spellings.lookups = look_up(tables["lookups"], words)
        if "vectors" in tables:
            self.check_vectors(vectors)
            spellings.vectors = look_up_vectors(vectors, words) / tables["vector_size"]
        return spellings

    def check_vectors(self, vectors: Vectors) -> None:
        expected = self.tables.get("vectors")
        if expected is None or self._checked_vectors() is vectors.data:
            return
        found = describe_vectors(vectors) if vectors.size else None
        if found != expected:
            raise InputError(
                f"This component was trained with other word vectors ({expected}) "
                f"than the pipeline has ({found or 'none'}). Give the pipeline the "
                "same vectors, with --paths.vectors, or train the component again."
            )
        self._checked_vectors = weakref.ref(vectors.data)

    def _characters(self, words: list[str]) -> tuple[Ints, Ints]:
        cut = [w if len(w) <= HEAD + TAIL else w[:HEAD] + w[-TAIL:] for w in words]
        lengths = [len(word) + 2 for word in cut]
        width = max(*lengths, MIN_POSITIONS)
        # Each character becomes the one whose code point is its row.
        table, start, end = self._character_rows, chr(WORD_START), chr(WORD_END)
        marked = [start + word.translate(table) + end for word in cut]
        rows = np.array(marked, f"U{width}").view(np.uint32).reshape(-1, width)
        return rows.astype(np.int64), np.array(lengths)


def table_sizes(tables: dict[str, Any]) -> dict[str, int]:
    """The sizes of the network's tables; 0 for a feature that is not there."""
    sizes = {"n_characters": 0, "n_lookups": 0, "vector_width": 0}
    if "characters" in tables:
        sizes["n_characters"] = len(tables["characters"]) + FIRST_CHARACTER
    if "lookups" in tables:
        sizes["n_lookups"] = count_rows(tables["lookups"])
    if "vectors" in tables:
        sizes["vector_width"] = tables["vectors"]["width"]
    return sizes
