"""The encoder architecture, a `Model[List[Doc], List[Floats2d]]`."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model, to_numpy
from thinc.types import Floats2d

from ..arrays import Floats
from ..errors import InputError, check_choice, check_range
from ..features.lexicon import Lexicon, Spellings, count_tables, table_sizes
from ..features.windows import Windows
from ..features.words import Words
from ..nn.characters import CHARACTER_ENCODERS
from ..nn.encoder import Encoder
from ..nn.lstm import StackedLSTM
from ..nn.ragged import upload
from ..nn.words import WordRepresentation
from .shim import send, shim_of, wrap
from .storage import Tables

NAME = "bilstm-encoder"
# Words to encode at once: on a CPU, few enough for their states to stay in cache.
CPU_BLOCK_VALUES, GPU_BLOCK_WORDS = 2048 * 192, 32_768

NO_PRETRAINING = (
    "The encoder counts its vocabulary from the training data, which its component "
    "passes to `initialize`. It can't use `spacy pretrain` or init_tok2vec, which "
    "would replace that vocabulary. Use --paths.vectors or `source` instead."
)

Tok2Vec = Model[list[Doc], list[Floats2d]]


class WholeCorpus(list[Doc]):
    """All the training Docs, where spaCy's components pass `initialize` just ten."""


@registry.architectures("spacy_bilstm.Encoder.v1")
def build_encoder(
    *,
    width: int = 128,
    words: bool = True,
    min_freq: int = 2,
    max_size: int = 100_000,
    word_dropout: float = 4.0,
    characters: str | None = "cnn",
    character_width: int = 256,
    lookups: bool = True,
    vectors: str | None = "frozen",
    vectors_l2: float = 0.0,
    vector_hidden_width: int = 0,
    require_vectors: bool = False,
    combine: str = "sum",
    hidden_width: int = 96,
    n_layers: int = 2,
    bidirectional: bool = True,
    residual: bool = True,
    character_dropout: float = 0.0,
    lookup_dropout: float = 0.25,
    vector_dropout: float = 0.5,
    layer_dropout: float = 1.0,
    recurrent_dropout: float = 0.0,
) -> Model[list[Doc], list[Floats2d]]:
    """Build the encoder. docs/components.md describes the settings."""
    check_range("width", width, 1)
    check_range("min_freq", min_freq, 1)
    check_range("max_size", max_size, 1)
    check_range("word_dropout", word_dropout, 0)
    check_choice("characters", characters, *CHARACTER_ENCODERS, None)
    check_range("character_width", character_width, 2)
    check_choice("vectors", vectors, "frozen", "tuned", None)
    check_range("vectors_l2", vectors_l2, 0)
    check_choice("combine", combine, "sum", "concat", "gate")
    check_range("hidden_width", hidden_width, 1)
    check_range("n_layers", n_layers, 0)
    check_range("vector_hidden_width", vector_hidden_width, 0)
    check_range("character_dropout", character_dropout, 0, 1)
    check_range("lookup_dropout", lookup_dropout, 0, 1)
    check_range("vector_dropout", vector_dropout, 0, 1)
    check_range("layer_dropout", layer_dropout, 0, 1)
    check_range("recurrent_dropout", recurrent_dropout, 0, 1)
    if vectors_l2 and vectors != "tuned":
        raise InputError("'vectors_l2' needs 'vectors' to be \"tuned\".")
    if not (words or characters):
        raise InputError("The encoder needs 'words' or 'characters', or both.")
    count = partial(
        count_tables,
        min_freq=min_freq,
        max_size=max_size,
        characters=characters is not None,
        lookups=lookups,
        vectors=vectors is not None,
    )
    make_words = partial(
        WordRepresentation,
        width=width,
        word_table=words,
        word_dropout=word_dropout,
        characters=characters,
        character_width=character_width,
        character_dropout=character_dropout,
        lookup_dropout=lookup_dropout,
        vector_hidden_width=vector_hidden_width,
        vector_dropout=vector_dropout,
        tune_vectors=vectors == "tuned",
        vectors_l2=vectors_l2,
        combine=combine,
        normalize=n_layers > 0,
    )
    make_lstm = partial(
        StackedLSTM,
        hidden_width=hidden_width,
        n_layers=n_layers,
        bidirectional=bidirectional,
        residual=residual,
        layer_dropout=layer_dropout,
        recurrent_dropout=recurrent_dropout,
    )
    n_directions = 2 if bidirectional and n_layers else 1
    return Model(
        NAME,
        _forward,
        init=partial(_initialize, count, require_vectors),
        layers=[wrap(partial(_build, make_words, make_lstm if n_layers else None))],
        dims={"nO": hidden_width * n_directions if n_layers else None},
        attrs={
            "n_directions": n_directions,
            "uses_vectors": vectors is not None,
            "is_noisy": bool(n_layers and layer_dropout),
        },
    )


def encode_blocks(tok2vec: Tok2Vec, words: Words) -> Iterator[tuple[Windows, Any]]:
    """Predict the words' states a block at a time, which bounds the memory.

    `tok2vec` may be any spaCy tok2vec layer, such as a listener.
    """
    windows = Windows.cut(words.lengths)
    if tok2vec.name != NAME:
        arrays = tok2vec.predict(list(words.docs)) if len(words) else []
        yield from _in_blocks(arrays, words, windows)
        return
    shim = shim_of(tok2vec)
    if not shim.has_fast_path:
        for block in windows.blocks(GPU_BLOCK_WORDS):
            yield block, tok2vec.layers[0].predict(module_inputs(tok2vec, words, block))
        return
    encoder = shim.from_weights(fast_encoder)
    shim.from_tables(Lexicon).check_vectors(words.vocab.vectors)
    spell = partial(_spell, tok2vec, words.vocab)
    if encoder.lstm is None:
        windows = windows._replace(margins=None)
    for block in windows.blocks(CPU_BLOCK_VALUES // shim.module.width):
        positions, lengths, kept = block.with_context()
        states = encoder(words.orths[positions], lengths, spell)
        yield block, states if kept is None else states.take(kept, axis=0)


def is_word_table(tok2vec: Tok2Vec) -> bool:
    """Whether a word's state is no more than its row in the table of words."""
    return tok2vec.name == NAME and shim_of(tok2vec).from_weights(_has_only_words)


def _has_only_words(module: Encoder) -> bool:
    return [name for name, _ in module.named_parameters()] == ["words.words.weight"]


def fast_encoder(module: Encoder) -> Any:
    from .fast import FastEncoder

    return FastEncoder(module)


def encode_for_training(
    tok2vec: Tok2Vec, words: Words
) -> tuple[Any, Callable[[Any], Any]]:
    """States (words, width), and the callback for their gradient."""
    if tok2vec.name == NAME:
        inputs = module_inputs(tok2vec, words, Windows.cut(words.lengths))
        return tok2vec.layers[0].begin_update(inputs)
    arrays, backprop = tok2vec.begin_update(list(words.docs))
    return _join(tok2vec, words, arrays), lambda d: backprop(_split(tok2vec, words, d))


def module_inputs(
    model: Tok2Vec, words: Words, windows: Windows
) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
    """The arguments of the torch module."""
    positions, lengths, kept = windows.with_context()
    orths, types = np.unique(words.orths[positions], return_inverse=True)
    arrays = {**vars(_spell(model, words.vocab, orths.tolist())), "types": types}
    vectors, n_characters = arrays.pop("vectors"), arrays.pop("n_characters")
    arrays["kept"] = kept
    device = shim_of(model).device
    features = send({k: v for k, v in arrays.items() if v is not None}, device)
    if vectors is not None:
        features["vectors"] = upload(torch.from_numpy(vectors), device)
    if n_characters is not None:
        features["n_characters"] = torch.from_numpy(n_characters)
    return features, torch.from_numpy(lengths)


def embed_characters(model: Tok2Vec, words: list[str], vocab: Vocab) -> Floats:
    """The character encoder's output for any words, (words, width)."""
    shim = shim_of(model)
    encoder = shim.module.words.characters
    spellings = shim.from_tables(Lexicon).spell(words, vocab.vectors)
    characters = upload(torch.from_numpy(spellings.characters), shim.device)
    with torch.no_grad():
        output = encoder(characters, torch.from_numpy(spellings.n_characters))
    embeddings: Floats = output.numpy(force=True)
    return embeddings


def _build(
    make_words: Callable[..., WordRepresentation],
    make_lstm: Callable[..., StackedLSTM] | None,
    tables: Tables,
) -> Encoder:
    words = make_words(counts=torch.tensor(tables["counts"]), **table_sizes(tables))
    lstm = make_lstm(input_width=words.width) if make_lstm else None
    return Encoder(words=words, lstm=lstm)


def _initialize(
    count: Callable[[list[Doc]], Tables],
    require_vectors: bool,
    model: Tok2Vec,
    X: list[Doc] | None = None,
    Y: Any = None,
) -> None:
    # `spacy pretrain` passes one made-up sentence.
    if not X or (len(X) == 1 and not isinstance(X, WholeCorpus)):
        raise InputError(NO_PRETRAINING)
    if require_vectors and not X[0].vocab.vectors.size:
        raise InputError(
            "This config needs word vectors, and the pipeline has none. Pass "
            "--paths.vectors, or use the config that works without them."
        )
    if not isinstance(X, WholeCorpus):
        warnings.warn(
            f"The encoder's word table is counted from only {len(X)} Docs. To serve "
            "spaCy's components, put it in a 'bilstm_encoder' and use a listener.",
            stacklevel=2,
        )
    shim = shim_of(model)
    shim.build(count(X))
    model.set_dim("nO", shim.module.width, force=True)


def _forward(
    model: Tok2Vec, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    if not docs:
        return [], lambda _: docs
    words = Words(docs)
    if is_train and len(words):
        states, backprop_states = encode_for_training(model, words)

        def backprop(gradients: list[Floats2d]) -> list[Doc]:
            backprop_states(_join(model, words, gradients))
            return docs

        return _split(model, words, states), backprop
    tokens: Any = model.ops.alloc2f(len(words.is_word), shim_of(model).module.width)
    positions = np.flatnonzero(words.is_word)
    for block, states in encode_blocks(model, words):
        tokens[positions[block.words]] = model.ops.asarray(states)
    return words.split_tokens(tokens), lambda _: docs


def _spell(model: Tok2Vec, vocab: Vocab, orths: list[int]) -> Spellings:
    strings = list(map(vocab.strings.__getitem__, orths))
    return shim_of(model).from_tables(Lexicon).spell(strings, vocab.vectors)


def _join(model: Tok2Vec, words: Words, arrays: list[Floats2d]) -> Any:
    """An array for each Doc, with whitespace, to one array of the words."""
    rows: Any = model.ops.xp.concatenate([model.ops.asarray(a) for a in arrays])
    return rows if len(rows) == len(words) else rows[np.flatnonzero(words.is_word)]


def _split(model: Tok2Vec, words: Words, rows: Any) -> list[Floats2d]:
    """The inverse of `_join`. Whitespace gets zeros."""
    tokens: Any = model.ops.alloc2f(len(words.is_word), rows.shape[1])
    tokens[np.flatnonzero(words.is_word)] = rows
    return words.split_tokens(tokens)


def _in_blocks(
    arrays: list[Any], words: Words, windows: Windows
) -> Iterator[tuple[Windows, Any]]:
    """Regroup the Docs' arrays without copying more than a block of them."""
    ends = words.n_tokens.cumsum()
    starts, positions = ends - words.n_tokens, np.flatnonzero(words.is_word)
    for block in windows.blocks(2048):
        wanted = positions[block.words]
        first, end = wanted[0], wanted[-1] + 1
        parts = [
            to_numpy(arrays[doc][max(first - starts[doc], 0) : end - starts[doc]])
            for doc in range(block.docs[0], block.docs[-1] + 1)
        ]
        yield block, np.concatenate(parts)[wanted - first]
