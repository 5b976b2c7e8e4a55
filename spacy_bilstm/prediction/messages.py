"""What `predict` says on standard error: its progress, and how it read each input."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from tqdm import tqdm

from ..corpus.items import Summary
from .inputs import Arguments, Input
from .writers import printable

# A short run has no progress bar.
BAR_DELAY_SECONDS = 1


class Messages:
    def __init__(self, inputs: Iterable[Input], *, show_bar: bool) -> None:
        self.bar = tqdm(
            unit=" texts", disable=not show_bar, delay=BAR_DELAY_SECONDS, mininterval=1
        )
        self._n_left = Counter(each.given for each in inputs)
        self._summaries: dict[str, Summary] = defaultdict(Summary)

    def add_summary(self, each: Input, summary: Summary) -> None:
        """Print one summary for each file or folder that the user named."""
        self._summaries[each.given].update(summary)
        self._n_left[each.given] -= 1
        is_plain = isinstance(each, Arguments) and not summary.skipped
        if not self._n_left[each.given] and not is_plain:
            self.tell(f"Read {each.given}: {self._summaries.pop(each.given)}")

    def tell(self, message: str) -> None:
        # tqdm.write keeps the bar below the message, but would also draw it early.
        has_bar = self.bar.format_dict.get("elapsed", 0) > BAR_DELAY_SECONDS
        write = tqdm.write if has_bar and self.bar.n else print
        write("\n".join(map(printable, message.split("\n"))), file=sys.stderr)

    def close(self) -> None:
        self.bar.close()
