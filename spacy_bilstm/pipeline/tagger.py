"""The component that sets `tag`, `pos` and `morph`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..arrays import Ints
from ..errors import InputError
from ..features.words import Words, align_batch
from ..models.labeller import TAG_ATTRIBUTES, Labelling, LabelTables
from ..run import TrainingData
from .base import GetExamples
from .labeller import LabellerComponent
from .scorers import Scorer

# The fields in the order of the model's outputs, with their value for whitespace.
WHITESPACE = {"tag": "_SP", "pos": "SPACE", "morph": "_"}


class BiLSTMTagger(LabellerComponent):
    first_field = "tag"

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str = "bilstm_tagger",
        *,
        overwrite: bool = False,
        store_scores: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        super().__init__(vocab, model, name, store_scores=store_scores, scorer=scorer)
        self.overwrite = overwrite

    @property
    def label_data(self) -> dict[str, list[str]]:
        return self.fields

    def initialize(
        self,
        get_examples: GetExamples,
        *,
        nlp: Language | None = None,
        labels: dict[str, list[str]] | None = None,
        base: str | None = None,
    ) -> None:
        given = {"tag": self._added} if labels is None else labels
        self._check_labels(given)
        self._start(get_examples, nlp, base, given=given)
        if nlp is not None:
            # Else a field that the data lacks would count as 0 in the run's score.
            weights = nlp.config["training"]["score_weights"]
            for field in WHITESPACE.keys() - self.fields.keys():
                weights[f"{field}_acc"] = None

    def set_annotations(self, docs: Sequence[Doc], scores: Labelling | None) -> None:
        if scores is None:
            return
        words, numbers = scores.words, scores.labels + self._firsts
        self._intern(words, numbers, *WHITESPACE.values())
        values = words.to_tokens(self._hashes[numbers], self._spaces)
        if not self.overwrite and words.extra.any():
            existing = words.extra[:, self._columns]
            values = np.where(existing, existing, values)
            if len(words) and existing[words.is_word, 0].all():
                self._warn_once(
                    "keeps tags that are already set, and every word here has one. To "
                    "use its own, remove the tagger before it, or set its `overwrite`."
                )
        words.write(docs, self._attributes, values)
        if self.store_scores and scores.probabilities is not None:
            self._register_scores()
            labels, rows = self.labels, iter(scores.probabilities)
            for token in (token for doc in docs for token in doc):
                if token.is_space:
                    token._.tag_scores = {WHITESPACE[self.output_names[0]]: 1.0}
                else:
                    row = next(rows).tolist()
                    token._.tag_scores = dict(zip(labels, row, strict=True))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        own = {"fields": list(self.fields), "unknown_words": self.unknown_words}
        return super().score(examples, **{**own, **kwargs})

    def _tables_for(
        self, data: TrainingData, old: LabelTables | None, **settings: Any
    ) -> LabelTables:
        found = {}
        for field, attribute in TAG_ATTRIBUTES.items():
            seen = data.labels(attribute).union(
                settings.get("given", {}).get(field, ())
            )
            found[field] = seen if seen - {"_" if field == "morph" else ""} else set()
        tables = self._merge_labels(old, found)
        if not tables.labels:
            raise self._no_labels_error("tags, POS or morphology")
        return tables

    def _check_labels(self, labels: dict[str, list[str]]) -> None:
        if odd := {*labels} - {*WHITESPACE} or {*labels.get("pos", ())} - {*POS_IDS}:
            raise InputError(
                "Expected labels for tag, pos and morph, with Universal Dependencies "
                f"tags for pos; got {sorted(odd)}."
            )

    def _gold_labels(self, examples: list[Example], words: Words) -> Ints:
        self.tables  # noqa: B018 - raises if the component is not initialized
        references = Words([eg.reference for eg in examples], self._attributes)
        hashes = references.extra * references.is_word[:, None]
        numbers = [
            self._number_labels(field, column, references)
            for field, column in zip(self.fields, hashes.T, strict=True)
        ]
        return align_batch(examples, words, references, np.stack(numbers, 1))

    def _prepare(self) -> None:
        super()._prepare()
        if self.shim.is_built:
            for features in self.fields.get("morph", ()):
                self.vocab.morphology.add(features)
            self._attributes = [TAG_ATTRIBUTES[field] for field in self.fields]
            self._columns = [list(TAG_ATTRIBUTES).index(field) for field in self.fields]
            spaces = [self.vocab.strings.add(WHITESPACE[k], False) for k in self.fields]
            self._spaces = np.array(spaces, np.uint64)

    def _register_scores(self) -> None:
        if not Token.has_extension("tag_scores"):
            Token.set_extension("tag_scores", default=None)
