"""Deal Docs into stratified train, dev and test parts."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from unicodedata import normalize

from spacy.tokens import Doc

from ..errors import InputError

PARTS = ("train", "dev", "test")


def assign_parts(
    docs: Iterable[Doc], *, dev_share: float, test_share: float, seed: int
) -> list[str]:
    """Each Doc's part. Repeats of a text share one, so none leaks into the test."""
    texts: list[int] = []
    labels: dict[int, tuple[str, ...]] = {}
    for doc in docs:
        # Letter case and spacing make no difference.
        texts.append(hash("".join(normalize("NFKC", doc.text).casefold().split())))
        labels.setdefault(texts[-1], tuple(k for k, v in doc.cats.items() if v))
    counts = Counter(label for true in labels.values() for label in true)
    strata = defaultdict(list)
    for text, true in labels.items():
        strata[min(true, key=counts.__getitem__, default="")].append(text)
    generator, parts = random.Random(seed), {}
    for members in strata.values():
        generator.shuffle(members)
        # A class too small for all three parts is only trained on.
        for part, share in [("dev", dev_share), ("test", test_share)]:
            size = max(round(share * len(members)), 1) if len(members) >= 3 else 0
            free = [text for text in members[1:] if text not in parts]
            parts.update(dict.fromkeys(free[:size], part))
    if len(set(parts.values())) < 2:
        raise InputError(f"{len(labels)} different Docs are too few to split in three.")
    return [parts.get(text, "train") for text in texts]
