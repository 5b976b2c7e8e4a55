"""Save and load the encoder that a listening head carries with it.

Where the encoder's own component is saved next to the head, the head only names it.
"""

import weakref
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import srsly
from spacy.vocab import Vocab

from ..models.encoder import Tok2Vec, build_encoder, settings_of
from ..models.sharing import EncoderLink, link_of, set_link
from .base import explain_failure

DESCRIPTION, WEIGHTS = "encoder.json", "encoder"

# Heads that were saved with a copy each of one encoder share it again once loaded.
# That is safe, because a head copies such an encoder before it trains it.
_loaded: weakref.WeakValueDictionary[Any, EncoderLink] = weakref.WeakValueDictionary()


def describe_encoder(link: EncoderLink) -> dict[str, Any]:
    return {"name": link.name, "settings": asdict(settings_of(link.encoder))}


def save_encoder(listener: Tok2Vec, folder: Path) -> None:
    for name in (DESCRIPTION, WEIGHTS):
        (folder / name).unlink(missing_ok=True)
    if link := link_of(listener):
        srsly.write_json(folder / DESCRIPTION, describe_encoder(link))
        weights, beside = link.encoder.to_bytes(), _beside(folder, link.name)
        if not (beside.is_file() and beside.read_bytes() == weights):
            (folder / WEIGHTS).write_bytes(weights)


def load_encoder(listener: Tok2Vec, folder: Path, vocab: Vocab) -> None:
    if not (folder / DESCRIPTION).exists():
        return
    description = srsly.read_json(folder / DESCRIPTION)
    file = folder / WEIGHTS
    if not file.exists():
        link = link_of(listener)
        if link is not None and link.name == description["name"]:
            return
        # The encoder's component was excluded.
        file = _beside(folder, description["name"])
    with explain_failure(str(file), file.read_bytes):
        restore_encoder(listener, description, file.read_bytes(), vocab)


def restore_encoder(
    listener: Tok2Vec, description: dict[str, Any], weights: bytes, vocab: Vocab
) -> None:
    key = id(vocab), len(weights), zlib.crc32(weights)
    if twin := _loaded.get(key):
        encoder = twin.encoder
    else:
        encoder = build_encoder(**description["settings"]).from_bytes(weights)
    link = _loaded[key] = EncoderLink(encoder, description["name"])
    set_link(listener, link)


def _beside(folder: Path, name: str) -> Path:
    return folder.parent / Path(name).name / "model"
