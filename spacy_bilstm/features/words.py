"""The words of a batch of Docs as flat arrays, with whitespace tokens left out."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import FLAG63, IS_SPACE, LOWER, ORTH
from spacy.lang.lex_attrs import LEX_ATTRS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..arrays import Flags, Hashes, Ints, starts_of

MISSING = -1
# In training, one Doc may hold several texts. This key of `user_data` then has their
# numbers of tokens.
PACKED = "spacy_bilstm.packed"


class Words:
    """A batch of at least one Doc, laid end to end.

    orths, lowers: the hash of each word, as typed and in lower case
    spaces: the hash of each whitespace token
    lengths: each text's number of words
    n_tokens: each Doc's number of tokens, with whitespace
    is_word: a flag for each token
    extra: (tokens, attributes), the further attributes that were asked for

    With `packed`, a Doc that holds several texts counts as those texts. Without
    `with_orths`, those are read only if they turn out to be needed.
    """

    def __init__(
        self,
        docs: Sequence[Doc],
        extra: Sequence[int] = (),
        *,
        packed: bool = False,
        with_orths: bool = True,
    ) -> None:
        self.docs = docs
        self.vocab = vocab = docs[0].vocab
        self.strings = vocab.strings
        attributes = [LOWER, IS_SPACE, *[ORTH] * with_orths, *extra]
        table = read_attributes(docs, attributes)
        self.has_one_vocab = len({doc.vocab for doc in docs}) == 1
        if not (self.has_one_vocab and LOWER in vocab.lex_attr_getters):  # type: ignore[attr-defined]
            self._fill_lexical_columns(table, attributes)
        self.n_tokens: Ints = np.fromiter(map(len, docs), np.int64, len(docs))
        self.extra: Hashes = table[:, 2 + with_orths :]
        self.is_word: Flags = table[:, 1] == 0
        self.lengths = self.n_tokens
        if packed:
            sizes = [doc.user_data.get(PACKED, [len(doc)]) for doc in docs]
            self.lengths = np.concatenate(sizes)
        [spaces] = (~self.is_word).nonzero()
        # Whitespace is the same in lower case.
        self.spaces: Hashes = table[spaces, 0]
        kept: Any = slice(None)
        if len(spaces):
            kept, so_far = self.is_word, spaces.searchsorted(self.lengths.cumsum())
            self.lengths = self.lengths - so_far
            self.lengths[1:] += so_far[:-1]
        self.lowers: Hashes = table[:, 0][kept]
        if with_orths:
            self.orths = table[:, 2][kept]

    @cached_property
    def orths(self) -> Hashes:
        return Words(self.docs).orths

    def _fill_lexical_columns(self, table: Hashes, attributes: list[int]) -> None:
        """A bare `Vocab()` works out no attributes, and knows no other's strings."""
        vocab = Vocab(lex_attr_getters=LEX_ATTRS)
        copy = Doc(vocab, words=[token.text for doc in self.docs for token in doc])
        lexical = [a == LOWER or a <= FLAG63 for a in attributes]
        table[:, lexical] = read_attributes([copy], attributes)[:, lexical]
        self.strings = vocab.strings

    def __len__(self) -> int:
        return len(self.lowers)

    def split_tokens(self, rows: Any) -> list[Any]:
        """Split an array with a row for each token into one for each Doc."""
        ends = self.n_tokens.cumsum().tolist()
        return [rows[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def to_tokens(self, rows: NDArray[Any], whitespace: Any) -> NDArray[Any]:
        """Turn a row for each word into a row for each token."""
        if len(rows) == len(self.is_word):
            return rows
        filled = np.empty((len(self.is_word), *rows.shape[1:]), rows.dtype)
        filled[...] = whitespace
        filled[self.is_word] = rows
        return filled

    def any_in_text(self, flags: Flags) -> Flags:
        """From a flag for each word, whether each text has a flagged one."""
        so_far = np.append(0, flags.cumsum())[self.lengths.cumsum()]
        return np.diff(so_far, prepend=0) > 0

    def spell_out(self, keys: list[int]) -> list[str]:
        return list(map(self.strings.__getitem__, keys))

    def write(self, docs: Sequence[Doc], attributes: list[int], rows: Hashes) -> None:
        """Set attributes on the Docs, from a row for each token."""
        for doc, part in zip(docs, self.split_tokens(rows), strict=True):
            doc.from_array(attributes, part)  # type: ignore[arg-type]


def read_attributes(docs: Sequence[Doc], attributes: list[Any]) -> Hashes:
    """(tokens, attributes), for all the Docs."""
    arrays = [doc.to_array(attributes) for doc in docs]
    table: Any = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return table.reshape(-1, len(attributes))


def align_batch(
    examples: Sequence[Example], words: Words, references: Words, gold: Ints
) -> Ints:
    """Move values (reference tokens, columns) to the predicted words."""
    if not (
        np.array_equal(words.n_tokens, references.n_tokens)
        and np.array_equal(words.is_word, references.is_word)
        and np.array_equal(words.orths, references.orths)
    ):
        gold = np.concatenate(list(map(align, examples, references.split_tokens(gold))))
    return gold[words.is_word]


def align(example: Example, gold: Ints) -> Ints:
    """Move values (reference tokens, columns) to the predicted tokens.

    A token that covers several gold words that disagree gets MISSING.
    """
    if example.x.to_array(ORTH).tobytes() == example.y.to_array(ORTH).tobytes():
        return gold
    alignment = example.alignment.x2y
    counts = np.asarray(alignment.lengths, np.int64)
    aligned = np.full((len(counts), gold.shape[1]), MISSING)
    covers = counts > 0
    if covers.any():
        values, starts = gold[alignment.data.ravel()], starts_of(counts)[covers]
        low = np.minimum.reduceat(values, starts)
        high = np.maximum.reduceat(values, starts)
        aligned[covers] = np.where(low == high, low, MISSING)
    return aligned
