"""The factories.

spaCy imports this module for every pipeline, whether or not it uses the plugin, so
each factory imports its component only when it is called.
"""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from thinc.api import Model

ENCODER = {"@architectures": "spacy_bilstm.Encoder.v1"}
TEXTCAT = {
    "model": {
        "@architectures": "spacy_bilstm.TextClassifier.v1",
        # Without dropout between the layers, the head can pool by the maximum too.
        "tok2vec": {**ENCODER, "n_layers": 1, "layer_dropout": 0.0},
    },
    "class_weights": None,
    "scorer": {"@scorers": "spacy_bilstm.textcat_scorer.v1"},
}
# Most names in a new text are unseen, so this encoder often trains without the word.
ENTITY_ENCODER = {
    **ENCODER,
    "width": 256,
    "min_freq": 5,
    "word_dropout": 100.0,
    "character_width": 128,
    "hidden_width": 128,
    "character_dropout": 1.0,
    "lookup_dropout": 1.0,
    "vector_dropout": 1.0,
    "layer_dropout": 0.4,
}
CBOW_MODEL = {
    "@architectures": "spacy_bilstm.TextClassifier.v1",
    "pooling": "mean",
    "tok2vec": {
        **ENCODER,
        "width": 64,
        "word_dropout": 1.0,
        "characters": None,
        "lookups": False,
        "n_layers": 0,
    },
}


@Language.factory(
    "bilstm_tagger",
    assigns=["token.tag", "token.pos", "token.morph"],
    default_config={
        "model": {"@architectures": "spacy_bilstm.Tagger.v1", "tok2vec": ENCODER},
        "overwrite": False,
        "store_scores": False,
        "scorer": {"@scorers": "spacy_bilstm.tagger_scorer.v1"},
    },
    default_score_weights={
        "tag_acc": 0.35,
        "pos_acc": 0.35,
        "morph_acc": 0.3,
        "tag_acc_unknown": None,
        "pos_acc_unknown": None,
        "morph_acc_unknown": None,
        "morph_per_feat": None,
    },
)
def make_tagger(
    nlp: Language,
    name: str,
    model: Model,
    overwrite: bool,
    store_scores: bool,
    scorer: Callable[..., Any] | None,
) -> Pipe:
    from .tagger import BiLSTMTagger

    return BiLSTMTagger(
        nlp.vocab,
        model,
        name,
        overwrite=overwrite,
        store_scores=store_scores,
        scorer=scorer,
    )


@Language.factory(
    "bilstm_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": {
            "@architectures": "spacy_bilstm.EntityRecognizer.v1",
            "tok2vec": ENTITY_ENCODER,
        },
        "store_scores": False,
        "scorer": {"@scorers": "spacy.ner_scorer.v1"},
    },
    default_score_weights={
        "ents_f": 1.0,
        "ents_p": 0.0,
        "ents_r": 0.0,
        "ents_per_type": None,
    },
)
def make_entity_recognizer(
    nlp: Language,
    name: str,
    model: Model,
    store_scores: bool,
    scorer: Callable[..., Any] | None,
) -> Pipe:
    from .ner import BiLSTMEntityRecognizer

    return BiLSTMEntityRecognizer(
        nlp.vocab, model, name, store_scores=store_scores, scorer=scorer
    )


@Language.factory(
    "bilstm_senter",
    assigns=["token.is_sent_start"],
    default_config={
        "model": {"@architectures": "spacy_bilstm.Senter.v1", "tok2vec": ENCODER},
        "scorer": {"@scorers": "spacy.senter_scorer.v1"},
    },
    default_score_weights={"sents_f": 1.0, "sents_p": None, "sents_r": None},
)
def make_senter(
    nlp: Language, name: str, model: Model, scorer: Callable[..., Any] | None
) -> Pipe:
    from .senter import BiLSTMSentenceRecognizer

    return BiLSTMSentenceRecognizer(nlp.vocab, model, name, scorer=scorer)


@Language.factory(
    "bilstm_textcat_multilabel",
    assigns=["doc.cats"],
    default_config={**TEXTCAT, "threshold": 0.5, "class_weights": "sqrt"},
    default_score_weights={
        "cats_macro_f": 0.5,
        "cats_score": 0.5,
        "cats_micro_f": 0.0,
        "cats_accuracy": None,
        "cats_f_per_type": None,
    },
)
def make_multilabel_textcat(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    class_weights: dict[str, float] | str | None,
    scorer: Callable[..., Any] | None,
) -> Pipe:
    return _make_categorizer(nlp, name, model, class_weights, scorer, threshold)


def make_textcat(
    nlp: Language,
    name: str,
    model: Model,
    class_weights: dict[str, float] | str | None,
    scorer: Callable[..., Any] | None,
) -> Pipe:
    return _make_categorizer(nlp, name, model, class_weights, scorer, None)


for _name, _config in [
    ("bilstm_textcat", TEXTCAT),
    ("cbow_textcat", {**TEXTCAT, "model": CBOW_MODEL}),
]:
    Language.factory(
        _name,
        assigns=["doc.cats"],
        default_config=_config,
        default_score_weights={
            "cats_accuracy": 0.5,
            "cats_score": 0.5,
            "cats_f_per_type": None,
        },
        func=make_textcat,
    )


@Language.factory(
    "bilstm_encoder",
    assigns=["doc.tensor"],
    default_config={"model": ENCODER, "set_tensor": True},
)
def make_encoder(nlp: Language, name: str, model: Model, set_tensor: bool) -> Pipe:
    from .encoder import BiLSTMEncoder

    return BiLSTMEncoder(nlp.vocab, model, name, set_tensor=set_tensor)


@Language.factory(
    "bilstm_lemmatizer",
    assigns=["token.lemma"],
    default_config={"overwrite": False},
    default_score_weights={"lemma_acc": 1.0},
)
def make_lemmatizer(nlp: Language, name: str, overwrite: bool) -> Pipe:
    from .lemmatizer import BiLSTMLemmatizer

    return BiLSTMLemmatizer(nlp.vocab, name, overwrite=overwrite)


def _make_categorizer(
    nlp: Language,
    name: str,
    model: Model[Any, Any],
    class_weights: dict[str, float] | str | None,
    scorer: Callable[..., Any] | None,
    threshold: float | None,
) -> Pipe:
    from .textcat import BiLSTMTextCategorizer

    return BiLSTMTextCategorizer(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        class_weights=class_weights,
        scorer=scorer,
    )
