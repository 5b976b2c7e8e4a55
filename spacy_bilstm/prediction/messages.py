"""Tell the user, on standard error, how each input was read."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from tqdm import tqdm

from ..corpus.items import Summary
from .inputs import Arguments, Input
from .writers import printable


class Readings:
    """One summary for each file or folder that the user named, once it is read."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        self._n_left = Counter(each.given for each in inputs)
        self._summaries: dict[str, Summary] = defaultdict(Summary)

    def add(self, each: Input, summary: Summary) -> None:
        self._summaries[each.given].update(summary)
        self._n_left[each.given] -= 1
        is_plain = isinstance(each, Arguments) and not summary.skipped
        if not self._n_left[each.given] and not is_plain:
            total = self._summaries.pop(each.given)
            for line in f"Read {each.given}: {total}".split("\n"):
                tell(line)


def tell(line: str) -> None:
    """Print above the progress bar."""
    tqdm.write(printable(line), file=sys.stderr)
