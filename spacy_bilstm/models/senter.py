"""The architecture that finds where sentences start."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from spacy.attrs import DEP, SENT_START
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..arrays import Flags, Floats, Hashes
from ..features import sentences
from ..features.abbreviations import follow_abbreviations
from ..features.windows import Windows
from ..features.words import Words
from ..nn.senter import Senter
from .head import HeadTables, make_head, map_blocks
from .shim import shim_of
from .storage import SavedTables

# How much an abbreviation lowers the logit of a start after it. One can end a sentence.
ABBREVIATION_PENALTY = 4.0


@dataclass(frozen=True, kw_only=True, eq=False)
class SenterTables(HeadTables):
    abbreviations: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))


@dataclass
class SentenceStarts:
    """For each word of a batch: whether it starts a sentence, and the odds of that."""

    words: Words
    starts: Flags
    logits: Floats

    @property
    def confidences(self) -> Floats:
        signed = np.where(self.starts, self.logits, -self.logits)
        confidences: Floats = np.exp(-np.logaddexp(0, -signed))
        return confidences


@registry.architectures("spacy_bilstm.Senter.v1")
def build_senter(tok2vec: Model[list[Doc], list[Floats2d]]) -> Model[list[Doc], Any]:
    """Build the sentence splitter."""
    return make_head("bilstm-senter", tok2vec, SenterHead())


@dataclass(frozen=True)
class SenterHead:
    @property
    def attributes(self) -> list[int]:
        return [*sentences.ATTRIBUTES, DEP, SENT_START]

    def build(self, tables: SenterTables) -> Senter:
        return Senter(width=tables.width)

    def read_tables(self, saved: SavedTables) -> SenterTables:
        return SenterTables(**saved)

    def compile(self, module: Senter, tables: SenterTables) -> Any:
        from ..inference.heads import CompiledLinear

        return CompiledLinear(module.output), module.spacing.numpy(force=True).copy()

    def predict(
        self, model: Model[Any, Any], words: Words, probabilities: bool
    ) -> SentenceStarts:
        from ..inference.heads import to_host

        output, spacing = shim_of(model).compiled
        scores = np.empty((len(words), 2), np.float32)

        def score(block: Windows, states: Any) -> None:
            scores[block.words] = to_host(output(states))

        map_blocks(model, words, score)
        layout = sentences.Layout(words)
        logits = scores[:, 0] + spacing[layout.spacing]
        logits[1:] += scores[:-1, 1]
        known = shim_of(model).tables.abbreviations
        logits[follow_abbreviations(words.orths, layout.spacing, known)] -= (
            ABBREVIATION_PENALTY
        )
        logits[layout.is_forced] = np.inf
        return SentenceStarts(words, layout.settle(logits > 0), logits)
