"""What a teacher learns: its labels, as numbers and as the annotation of Docs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from spacy.tokens import Doc, Span, Token

from ..arrays import Floats, Ints
from ..errors import InputError
from ..features import biluo
from ..features.words import MISSING
from ..inference.kernels.search import viterbi

TAG_FIELDS = ("tag", "pos", "morph")


@dataclass(frozen=True)
class Task:
    """`labels` has the labels of each field: cats, tag, pos, morph, sents or ents."""

    labels: dict[str, list[str]]
    exclusive: bool

    @classmethod
    def of(cls, docs: Sequence[Doc], *, multilabel: bool) -> "Task":
        found = {"cats": {label for doc in docs for label in doc.cats}}
        words = [word for doc in docs for word in words_of(doc)]
        for field in TAG_FIELDS:
            found[field] = {_tag(word, field) for word in words} - {""}
        if found["morph"] == {"_"}:
            del found["morph"]
        found["ents"] = {entity.label_ for doc in docs for entity in doc.ents}
        labels = {field: sorted(seen) for field, seen in found.items() if seen}
        if not labels:
            raise InputError("The training data has no classes, tags or entities.")
        if labels.keys() != {"cats"} and any(w.i and w.is_sent_start for w in words):
            labels["sents"] = ["inside", "start"]
        rows = [[v or 0 for v in doc.cats.values()] for doc in docs if doc.cats]
        exclusive = len(found["cats"]) > 1 and all(0 < sum(r) < 1.001 for r in rows)
        if rows and len({tuple(sorted(d.cats.items())) for d in docs if d.cats}) < 2:
            raise InputError(
                "All the training texts have the same class. Add texts of another."
            )
        return cls(labels, exclusive and not multilabel)

    @property
    def word_fields(self) -> list[str]:
        return [field for field in self.labels if field != "cats"]

    @property
    def classes_and_types(self) -> tuple[str, ...]:
        return (*self.labels.get("cats", ()), *self.labels.get("ents", ()))

    @property
    def n_outputs(self) -> dict[str, int]:
        return {
            field: 1 + 4 * len(labels) if field == "ents" else len(labels)
            for field, labels in self.labels.items()
        }

    def encode(self, doc: Doc) -> dict[str, Ints | Floats]:
        """A number for each word, or MISSING; for cats, each value, or NaN."""
        words = words_of(doc) if self.word_fields else []
        gold: dict[str, Ints | Floats] = {}
        for field, labels in self.labels.items():
            numbers = {label: number for number, label in enumerate(labels)}
            if field == "cats":
                gold[field] = np.array([doc.cats.get(k) for k in labels], np.float32)
            elif field == "ents":
                gold[field] = _encode_entities(words, numbers)
            elif field == "sents":
                starts = sentence_starts(words)
                gold[field] = np.where(has_sentences(doc), starts, MISSING)
            else:
                tags = [numbers.get(_tag(word, field), MISSING) for word in words]
                gold[field] = np.array(tags, np.int64)
        return gold

    def annotate(self, doc: Doc, logits: Mapping[str, Floats]) -> None:
        """Set the best labels. Sentence starts that the Doc has already are kept."""
        if "cats" in logits:
            scores = logits["cats"]
            true = np.arange(len(scores)) == scores.argmax()
            values = (true if self.exclusive else scores > 0).astype(float).tolist()
            doc.cats = dict(zip(self.labels["cats"], values, strict=True))
        words = words_of(doc) if self.word_fields else []
        if not words:
            return
        for field in logits.keys() & TAG_FIELDS:
            for word, number in zip(words, logits[field].argmax(1), strict=True):
                _set_tag(word, field, self.labels[field][number])
        if "sents" in logits and not has_sentences(doc):
            starts = np.full(len(doc), -1)
            starts[[word.i for word in words[1:]]] += 2 * logits["sents"][1:].argmax(1)
            starts[0] = 1
            doc.from_array(["SENT_START"], starts.astype(np.uint64))  # type: ignore[arg-type]
        if "ents" in logits:
            doc.set_ents(list(self._entities(words, logits["ents"])))

    def _entities(self, words: list[Token], logits: Floats) -> Iterable[Span]:
        """The best spans that are well formed, and lie within a sentence."""
        types = self.labels["ents"]
        transitions = np.where(biluo.allowed_transitions(len(types)), 0.0, -np.inf)
        lengths = np.diff(np.flatnonzero(sentence_starts(words)), append=len(words))
        path = viterbi(np.ascontiguousarray(logits), lengths, transitions)
        for first, last, number in zip(*biluo.decode(path), strict=True):
            yield Span(words[0].doc, words[first].i, words[last].i + 1, types[number])


def words_of(doc: Doc) -> list[Token]:
    return [token for token in doc if not token.is_space]


def has_sentences(doc: Doc) -> bool:
    """spaCy marks the first token of any Doc as a start, so that tells nothing."""
    return bool(doc.to_array("SENT_START")[1:].any())


def sentence_starts(words: Sequence[Token]) -> Ints:
    """1 for each sentence's first word, even if the start is marked on whitespace."""
    if not words:
        return np.zeros(0, np.int64)
    sentences = (words[0].doc.to_array("SENT_START") == 1).cumsum()
    return np.diff(sentences[[word.i for word in words]], prepend=-1).clip(max=1)


def _tag(word: Token, field: str) -> str:
    if field == "morph":
        return (str(word.morph) or "_") if word.has_morph() else ""
    return word.tag_ if field == "tag" else word.pos_


def _set_tag(word: Token, field: str, label: str) -> None:
    if field == "morph":
        word.set_morph(label)  # type: ignore[attr-defined]
    else:
        setattr(word, f"{field}_", label)


def _encode_entities(words: list[Token], numbers: dict[str, int]) -> Ints:
    marks = np.array([word.ent_iob_ for word in words], str)
    types = np.array([numbers.get(word.ent_type_, MISSING) for word in words], np.int64)
    entities = np.where(types == MISSING, 0, (marks != "I").cumsum() + 1)
    return biluo.encode(np.where(marks == "", MISSING, entities), types)
