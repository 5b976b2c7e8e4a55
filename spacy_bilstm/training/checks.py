"""Warnings about a run's data, like those of `spacy debug data`."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spacy.attrs import IDS, LOWER
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..features.words import Words

# For each thing that a pipeline may learn: its name, and how few examples are few.
KINDS = {
    "doc.cats": ("classes", 10),
    "doc.ents": ("entity types", 50),
    "token.tag": ("tags", 5),
    "token.pos": ("parts of speech", 5),
}
MAX_LISTED = 10
# Shorter texts than this, such as "Thanks.", recur by chance in tagged corpora.
MIN_LEAKED_WORDS = 5


def check_data(
    nlp: Language, train: list[Example], dev: list[Example]
) -> Iterator[str]:
    assigned = {
        a for name in nlp.component_names for a in nlp.get_pipe_meta(name).assigns
    }
    trained, scored = ([eg.reference for eg in examples] for examples in (train, dev))
    for attribute, (name, few) in KINDS.items():
        if attribute in assigned:
            counts = _count_labels(trained, attribute)
            if rare := [f"{k} ({n})" for k, n in counts.most_common()[::-1] if n < few]:
                yield f"These {name} have under {few} training examples: {_list(rare)}"
            unseen = sorted(_count_labels(scored, attribute).keys() - counts.keys())
            if unseen and counts:
                yield f"These {name} are only in the dev data: {_list(unseen)}"
    known = {key for doc in trained for key, _ in _texts(doc)}
    if shared := [text for doc in scored for key, text in _texts(doc) if key in known]:
        yield (
            f"{len(shared):,} dev texts are in the training data too, which flatters "
            f"the scores. The first is {shared[0][:80]!r}."
        )
    if "doc.ents" in assigned:
        yield from _check_spans(trained + scored)


def _count_labels(docs: list[Doc], attribute: str) -> Counter[str]:
    if attribute == "doc.cats":
        counts = Counter(dict.fromkeys((k for doc in docs for k in doc.cats), 0))
        counts.update(k for doc in docs for k, value in doc.cats.items() if value)
        return counts
    if attribute == "doc.ents" or not docs:
        return Counter(entity.label_ for doc in docs for entity in doc.ents)
    words = Words(docs, [IDS[attribute.removeprefix("token.").upper()]])
    keys = Counter(words.extra[words.is_word, 0].tolist())
    return Counter({words.vocab.strings[key]: n for key, n in keys.items() if key})


def _texts(doc: Doc) -> Iterator[tuple[bytes, str]]:
    """A classified text as a whole, or else each sentence that is long enough."""
    lowers = doc.to_array(LOWER)
    is_whole = doc.cats or not doc.has_annotation("SENT_START")
    for span in [doc[:]] if is_whole else doc.sents:
        if doc.cats or len(span) >= MIN_LEAKED_WORDS:
            yield lowers[span.start : span.end].tobytes(), span.text


def _check_spans(docs: list[Doc]) -> Iterator[str]:
    entities = [entity for doc in docs for entity in doc.ents]
    problems = {
        "start or end with whitespace, which is never predicted": [
            entity for entity in entities if entity[0].is_space or entity[-1].is_space
        ],
        "cross a sentence boundary": [
            entity for entity in entities if any(t.is_sent_start for t in entity[1:])
        ],
    }
    for problem, found in problems.items():
        if found:
            yield f"{len(found):,} entities {problem}. The first is {found[0].text!r}."


def _list(labels: Iterable[str]) -> str:
    labels = list(labels)
    more = f", and {len(labels) - MAX_LISTED} more" * (len(labels) > MAX_LISTED)
    return ", ".join(labels[:MAX_LISTED]) + more
