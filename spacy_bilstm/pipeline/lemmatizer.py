"""spaCy's English rule lemmatizer, with exceptions learned from a treebank."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from spacy.attrs import LEMMA, MORPH, ORTH, POS, TAG
from spacy.lang.en.lemmatizer import EnglishLemmatizer
from spacy.language import Language
from spacy.lookups import Lookups
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab

LEARNED = "lemma_learned"
MAX_CACHED = 50_000


class BiLSTMLemmatizer(EnglishLemmatizer):
    def __init__(self, vocab: Vocab, name: str, *, overwrite: bool = False) -> None:
        super().__init__(vocab, None, name, mode="rule", overwrite=overwrite)
        self._lemmas: dict[tuple[int, ...], str] = {}

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        lookups: Lookups | None = None,
    ) -> None:
        super().initialize(nlp=nlp, lookups=lookups)
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        irregular = set()
        for example in get_examples() if get_examples else ():
            for token in example.reference:
                if token.lemma and token.pos:
                    for key in _keys(token):
                        votes[key][token.lemma_] += 1
                        if token.lemma_ != self.rule_lemmatize(token)[0]:
                            irregular.add(token.lower_)
        learned = {
            key: count.most_common(1)[0][0]
            for key, count in votes.items()
            if key.split("\t")[0].lower() in irregular
        }
        self.lookups.add_table(LEARNED, learned)
        self.cache, self._lemmas = {}, {}

    def __call__(self, doc: Doc) -> Doc:
        if not self._validated:
            self._validate_tables()
        rows: Any = doc.to_array([LEMMA, ORTH, TAG, POS, MORPH])
        hashes = rows[:, 0]
        # The cache holds strings, because a hash would dangle after a memory zone.
        add, cached = self.vocab.strings.add, self._lemmas.get
        hashes[:] = [
            add(cached(key) or self._find(doc[i], key))
            if self.overwrite or not old
            else old
            for i, (old, key) in enumerate(
                zip(hashes.tolist(), map(tuple, rows[:, 1:].tolist()), strict=True)
            )
        ]
        return doc.from_array([LEMMA], hashes)

    def _find(self, token: Token, key: tuple[int, ...]) -> str:
        learned = self.lookups.get_table(LEARNED, {})
        found = next(filter(None, map(learned.get, _keys(token))), None)
        lemma: str = found or self.rule_lemmatize(token)[0]
        # spaCy's own cache has no bound. It is replaced, as threads may be reading it.
        self.cache = {}
        if len(self._lemmas) >= MAX_CACHED:
            self._lemmas.clear()
        self._lemmas[key] = lemma
        return lemma


def _keys(token: Token) -> list[str]:
    """From the most to the least specific. A name's lemma follows its letter case."""
    word = token.text if token.pos_ == "PROPN" else token.lower_
    return [f"{word}\t{token.pos_}\t{token.tag_}", f"{word}\t{token.pos_}"]
