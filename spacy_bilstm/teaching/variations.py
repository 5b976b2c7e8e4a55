"""Variations of the training texts, for when there is little unlabelled text."""

import random
from collections import defaultdict

from spacy.tokens import Doc, Span, Token

# Unlabelled text is little if it is less than this many times the training text.
ENOUGH_UNLABELLED = 8
PER_TEXT = 10
MAX_WORDS = 1_000_000
SWAP_SHARE = 0.2
# A few short texts have only so many variations.
MAX_TRIES = 5


def default_count(docs: list[Doc], n_unlabelled_characters: int) -> int:
    if n_unlabelled_characters >= ENOUGH_UNLABELLED * sum(len(d.text) for d in docs):
        return 0
    return round(len(docs) * min(PER_TEXT, MAX_WORDS / sum(map(len, docs))))


def make_variations(docs: list[Doc], count: int, seed: int) -> list[Doc]:
    """Up to `count` Docs with no labels, which differ from these and each other."""
    rng = random.Random(seed)
    varier = Varier(rng.sample(docs, len(docs)), rng)
    seen = {doc.text.strip() for doc in docs}
    variations: list[Doc] = []
    for number in range(MAX_TRIES * count):
        variation = varier.vary(varier.docs[number % len(docs)])
        if (text := variation.text.strip()) and text not in seen:
            seen.add(text)
            variations.append(variation)
        if len(variations) == count:
            break
    return variations


class Varier:
    def __init__(self, docs: list[Doc], rng: random.Random) -> None:
        self.docs, self.rng = docs, rng
        self.words: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for doc in docs:
            for token in doc:
                self.words[_kind(token)].append(token.text)

    def vary(self, doc: Doc) -> Doc:
        # A cut would teach a tagger broken sentences, so only classified texts are cut.
        ways = [self._swap, self._span, self._splice] if doc.cats else [self._swap]
        return self.rng.choice(ways)(doc)

    def _swap(self, doc: Doc) -> Doc:
        """Some words give way to others with the same labels."""
        words = [
            self.rng.choice(self.words[_kind(token)])
            if self.rng.random() < SWAP_SHARE
            else token.text
            for token in doc
        ]
        spaces = [bool(token.whitespace_) for token in doc]
        starts = [token.is_sent_start for token in doc]
        return Doc(doc.vocab, words=words, spaces=spaces, sent_starts=[*starts])

    def _span(self, doc: Doc) -> Doc:
        length = self.rng.randint(-(-len(doc) // 4), len(doc))
        start = self.rng.randint(0, len(doc) - length)
        return _join(doc[start : start + length])

    def _splice(self, doc: Doc) -> Doc:
        """The start of this text, and the end of another."""
        other = self.rng.choice(self.docs)
        end, start = self.rng.randint(1, len(doc)), self.rng.randrange(len(other))
        return _join(doc[:end], other[start:])


def _kind(token: Token) -> tuple[object, ...]:
    labels = (token.tag, token.pos, token.ent_type, token.ent_iob)
    return (*labels, token.is_punct, token.is_space)


def _join(*spans: Span) -> Doc:
    words = [token.text for span in spans for token in span]
    spaces = [
        bool(token.whitespace_) or token.i == span.end - 1
        for span in spans
        for token in span
    ]
    return Doc(spans[0].vocab, words=words, spaces=[*spaces[:-1], False])
