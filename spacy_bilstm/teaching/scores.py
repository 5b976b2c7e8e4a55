"""A teacher's score on labels that it has not seen."""

from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

from ..pipeline.scorers import score_cats
from .fields import has_field, unlabelled_copy
from .inputs import in_chunks
from .progress import advancer, progress_bar
from .teachers import Teacher


def score_teacher(
    teacher: Teacher, gold: list[Doc], fields: list[str]
) -> dict[str, float]:
    """On the gold words, for the fields that both sides have, under spaCy's names."""
    examples: list[Example] = []
    with progress_bar("Scoring", len(gold)) as bar:
        for chunk in in_chunks(gold):
            docs = [
                unlabelled_copy(d, teacher.nlp.vocab, sentences=False) for d in chunk
            ]
            docs = teacher.label(docs, advancer(bar, len(chunk)))
            examples += map(Example, docs, chunk)
    scores: dict[str, float] = {}
    for field in fields:
        judged = [eg for eg in examples if has_field(eg.reference, field)]
        if any(has_field(example.predicted, field) for example in judged):
            scores |= _score_field(judged, field, teacher.exclusive)
    return scores


def _score_field(
    examples: list[Example], field: str, exclusive: bool
) -> dict[str, float]:
    if field == "cats":
        labels = examples[0].predicted.cats
        found = score_cats(
            examples, labels=labels, threshold=None if exclusive else 0.5
        )
        names = ["cats_accuracy" if exclusive else "cats_micro_f", "cats_macro_f"]
    elif field in ("ents", "sents"):
        found, names = Scorer.score_spans(examples, field), [f"{field}_f"]
    elif field == "dep":
        found = Scorer.score_deps(examples, "dep", getter=lambda t, _: t.dep_.lower())
        names = ["dep_las"]
    else:
        # An analysis is compared by its key, as its text is empty for "no features".
        getter = (lambda token, _: token.morph.key) if field == "morph" else getattr
        found = Scorer.score_token_attr(examples, field, getter=getter)
        names = [f"{field}_acc"]
    return {name: found[name] or 0.0 for name in names}
