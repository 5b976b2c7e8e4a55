"""Go on from a trained pipeline, the `base` of a run."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Model

from ..errors import InputError
from ..models.encoder import Tok2Vec, extend_encoder, settings_of
from ..models.sharing import encoder_behind
from ..models.shim import shim_of
from ..run import TrainingData


def load_base(name: str | Path, nlp: Language | None) -> Language:
    """Load it, and give `nlp` its word vectors unless that has its own."""
    if Path(name, "model-best").is_dir():
        raise InputError(
            f"The base {name} is a training folder. Pass {Path(name, 'model-best')}."
        )
    try:
        base = spacy.load(str(name))
    except OSError:
        raise InputError(
            f"The base {str(name)!r} is not a pipeline's folder or package."
        ) from None
    if nlp is not None and nlp.lang != base.lang:
        raise InputError(
            f"The base {name} is for the language '{base.lang}', and this pipeline "
            f"for '{nlp.lang}'. Pass --nlp.lang {base.lang}."
        )
    if nlp is not None and base.vocab.vectors.size and not nlp.vocab.vectors.size:
        for key in base.vocab.vectors.key2row:
            if key in base.vocab.strings:
                nlp.vocab.strings.add(base.vocab.strings[key])
        nlp.vocab.vectors = base.vocab.vectors
    return base


def first_encoder(base: Language) -> Tok2Vec:
    for _, component in base.components:
        model = getattr(component, "model", None)
        for node in model.walk() if isinstance(model, Model) else ():
            encoder = encoder_behind(node)
            if encoder is not None and shim_of(encoder).is_built:
                return encoder
    raise InputError(
        f"The base has no trained spacy-bilstm encoder to go on from. Its components "
        f"are {base.component_names}. For its word vectors, use --paths.vectors."
    )


def take_over_encoder(
    encoder: Tok2Vec, base: Tok2Vec, data: TrainingData, config: dict[str, Any]
) -> None:
    """The base's settings replace those in `config`, so that the result loads."""
    extend_encoder(encoder, base, data.count_words())
    config.update(asdict(settings_of(encoder)))
    data.is_continued = True


def model_config(nlp: Language | None, name: str) -> dict[str, Any]:
    """The live `model` section of a component's config."""
    if nlp is None or name not in nlp.component_names:
        return {}
    section: dict[str, Any] = nlp.get_pipe_config(name)["model"]
    return section
