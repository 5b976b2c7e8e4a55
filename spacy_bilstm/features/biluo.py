"""Entities as BILUO label numbers.

0 is O. An entity type `t` has the four numbers from `1 + 4 * t`: B, I, L and U.
"""

import numpy as np

from ..arrays import Flags, Ints
from .words import MISSING

OUTSIDE = 0
BEGIN, INSIDE, LAST, UNIT = range(4)


def encode(entities: Ints, types: Ints) -> Ints:
    """Label words.

    entities: a number for each entity, 0 outside of one, or MISSING
    """
    padded = np.pad(entities, 1)
    starts, ends = entities != padded[:-2], entities != padded[2:]
    parts = np.where(starts, np.where(ends, UNIT, BEGIN), np.where(ends, LAST, INSIDE))
    labels = np.where(entities > 0, 1 + 4 * types + parts, OUTSIDE)
    return np.where(entities == MISSING, MISSING, labels)


def decode(labels: Ints) -> tuple[Ints, Ints, Ints]:
    """The first word, last word and type of each entity."""
    starts, ends, types = _properties(labels)
    inside = labels != OUTSIDE
    firsts = np.flatnonzero(starts & inside)
    return firsts, np.flatnonzero(ends & inside), types[firsts]


def allowed_transitions(n_types: int) -> Flags:
    """Which label may follow which. The last stands for a sequence's edge."""
    starts, ends, types = _properties(np.append(np.arange(1 + 4 * n_types), OUTSIDE))
    continues = ~ends[:, None] & ~starts & (types[:, None] == types)
    allowed: Flags = ends[:, None] & starts | continues
    return allowed


def _properties(labels: Ints) -> tuple[Flags, Flags, Ints]:
    # By this arithmetic O is a U of type -1, which is how it behaves.
    types, parts = np.divmod(labels - 1, 4)
    return (parts == BEGIN) | (parts == UNIT), parts >= LAST, types
