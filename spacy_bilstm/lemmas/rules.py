"""spaCy's English rule lemmatizer, for when there are no lemmas to learn from."""

from spacy.lang.en.lemmatizer import EnglishLemmatizer
from spacy.lookups import Lookups, load_lookups
from spacy.tokens import Token

# The exceptions that a model of version 0.1 learned from a treebank.
LEARNED = "lemma_learned"


class Rules:
    def __init__(self, lookups: Lookups | None = None) -> None:
        if lookups is None:
            lookups = load_lookups("en", ["lemma_rules", "lemma_exc", "lemma_index"])
        self.lookups = lookups

    def lemmatize(self, tokens: list[Token]) -> list[str]:
        # spaCy's lemmatizer has a cache with no bound, so it is not kept.
        rules = EnglishLemmatizer(tokens[0].vocab, None, mode="rule")
        rules.lookups = self.lookups
        learned = self.lookups.get_table(LEARNED, {})
        return [
            next(filter(None, map(learned.get, _keys(token))), None)
            or rules.rule_lemmatize(token)[0]
            for token in tokens
        ]


def _keys(token: Token) -> list[str]:
    """From the most to the least specific. A name's lemma follows its letter case."""
    word = token.text if token.pos_ == "PROPN" else token.text.lower()
    return [f"{word}\t{token.pos_}\t{token.tag_}", f"{word}\t{token.pos_}"]
