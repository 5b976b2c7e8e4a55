"""Columns with a tag for each word: which of them to read, and what they mean."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from spacy.parts_of_speech import IDS as POS_IDS

from .items import Sentence, option
from .labels import name_numbers
from .names import ENTITY_TAG_NAMES, TAG_NAMES, plain
from .text_file import File

SPAN_TAG = re.compile(r"O|[BILUES]-.+")
# Other spellings of a scheme, such as B_PER or PER-B, must not pass for labels.
ODD_SPAN_TAG = re.compile(r"[BILUES][-_.: ].*|.*[-_][BILUES]|0|O", re.IGNORECASE)
BARE_PREFIXES = set("BILUES")
BARE_LABEL = "ENTITY"
MISSING = {"_", "-", "", "-X-"}
CHUNK_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP", "B-PP", "B-NC"}

# The line of each word, the words, and the cells of each column.
Block = tuple[Sequence[int], list[str], Sequence[Sequence[str]]]


def holds_spans(counts: Counter[str]) -> bool:
    """Whether tags, counted, mark entities: as B-PER, as a bare B, or as PER and O."""
    tags = {tag: n for tag, n in counts.items() if tag not in MISSING}
    if "O" in tags and tags.keys() - {"O"} <= BARE_PREFIXES:
        return True
    n_spans = sum(n for tag, n in tags.items() if SPAN_TAG.fullmatch(tag))
    return 2 * n_spans > sum(tags.values())


def entities_of(
    tags: Sequence[str], lines: Sequence[int], file: File
) -> list[tuple[int, int, str]]:
    """Read IOB1, IOB2, BILUO and BIOES alike. A missing tag gives the label ""."""
    entities: list[tuple[int, int, str]] = []
    open_until = -1
    for i, tag in enumerate(tags):
        if tag == "O":
            continue
        if tag in MISSING:
            tag = "U-"
        elif not _is_span_tag(tag):
            raise file.error(
                lines[i], f"expected O or a tag such as B-PER or I-PER: {tag!r}."
            )
        if open_until == i and tag[0] in "ILE" and entities[-1][2] == tag[2:]:
            entities[-1] = (entities[-1][0], i + 1, tag[2:])
        else:
            entities.append((i, i + 1, tag[2:]))
        open_until = i + 1 if tag[0] in "BI" else -1
    return entities


@lru_cache(maxsize=4096)
def _is_span_tag(tag: str) -> bool:
    return bool(SPAN_TAG.fullmatch(tag))


class TagColumns:
    """The columns of tags and of entities, chosen among candidates on the whole file.

    is_numbered: whether the words are numbered, as in Universal NER and GermEval. There
        nested entities and notes come after the entities.
    """

    def __init__(
        self,
        blocks: list[Block],
        names: Sequence[str],
        candidates: list[int],
        file: File,
        *,
        is_numbered: bool = False,
    ) -> None:
        self.file = file
        counts = {i: _count(blocks, i) for i in candidates}
        self.renamed: dict[int, dict[str, str]] = {i: {} for i in candidates}
        if candidates and file.settings.label_names:
            # The names are those of one column: the entities, or else the last.
            i = max(candidates, key=lambda i: (plain(names[i]) in ENTITY_TAG_NAMES, i))
            self.renamed[i] = name_numbers(counts[i], file.settings)
            counts[i] = _count(blocks, i, self.renamed[i])
        spans = [i for i in candidates if holds_spans(counts[i])]
        self.entities = max(
            spans if is_numbered else reversed(spans),
            key=lambda i: (
                plain(names[i]) in ENTITY_TAG_NAMES,
                CHUNK_TAGS.isdisjoint(counts[i]),
            ),
            default=None,
        )
        tags = [
            i
            for i in candidates
            if i not in spans and counts[i].keys() - MISSING
            if not (is_numbered and spans and i > spans[0] and not names[i])
            if len(candidates) == 1 or not _holds_no_tags(blocks, i, counts[i])
        ]
        self.tags = max(tags, key=lambda i: plain(names[i]) in TAG_NAMES, default=None)
        self.are_universal = False
        if self.tags is not None:
            used = counts[self.tags].keys() - {"_", ""}
            self.are_universal = used <= POS_IDS.keys()
        if self.entities is not None:
            self._add_prefixes(self.entities, counts[self.entities])
        elif self.tags is None:
            raise file.error(
                blocks[0][0][0],
                "expected a tag after each word. Choose the column of tags with "
                f"{option('label_column')}.",
            )

    @property
    def roles(self) -> dict[str, list[int]]:
        chosen = {"tags": self.tags, "entities": self.entities}
        return {role: [i] for role, i in chosen.items() if i is not None}

    def sentence(self, block: Block) -> Sentence:
        lines, words, columns = block
        sentence = Sentence(words)
        if self.tags is not None:
            tags = self._cells(columns, self.tags)
            sentence.columns["TAG"] = ["" if tag == "_" else tag for tag in tags]
            if self.are_universal:
                sentence.columns["POS"] = sentence.columns["TAG"]
        if self.entities is not None:
            tags = self._cells(columns, self.entities)
            sentence.entities = entities_of(tags, lines, self.file)
        return sentence

    def _cells(self, columns: Sequence[Sequence[str]], i: int) -> Sequence[str]:
        renamed = self.renamed[i]
        return [renamed.get(x, x) for x in columns[i]] if renamed else columns[i]

    def _add_prefixes(self, i: int, counts: Counter[str]) -> None:
        """Bring a bare B, and a label without a prefix, to the usual form."""
        tags = counts.keys() - MISSING - {"O"}
        if tags <= BARE_PREFIXES:
            full = {tag: f"{tag}-{BARE_LABEL}" for tag in tags}
        elif not any(map(ODD_SPAN_TAG.fullmatch, tags)):
            full = {tag: f"I-{tag}" for tag in tags}
        else:
            return
        self.renamed[i] = full | {k: full.get(v, v) for k, v in self.renamed[i].items()}


def _count(
    blocks: list[Block], i: int, renamed: dict[str, str] | None = None
) -> Counter[str]:
    cells = (cell for _, _, columns in blocks for cell in columns[i])
    return Counter((renamed.get(x, x) for x in cells) if renamed else cells)


def _holds_no_tags(blocks: list[Block], i: int, counts: Counter[str]) -> bool:
    """Whether a column has numbers, such as offsets, or the words' lemmas."""
    pairs = [
        (word[:3].casefold(), cell[:3].casefold())
        for _, words, columns in blocks[:100]
        for word, cell in zip(words, columns[i], strict=True)
        if word.isalpha()
    ]
    has_lemmas = 2 * sum(word == cell for word, cell in pairs) > len(pairs)
    return has_lemmas or all(map(str.isdecimal, counts.keys() - MISSING))
