"""Progress bars that show the time left."""

from collections.abc import Callable
from typing import Any

from tqdm import tqdm

BAR_FORMAT = "{l_bar}{bar}| {elapsed} so far, {remaining} left"


def progress_bar(name: str, total: int) -> Any:
    return tqdm(
        desc=name, total=total, bar_format=BAR_FORMAT, mininterval=1, smoothing=0
    )


def advancer(bar: Any, size: int) -> Callable[[float], object]:
    """Move the bar by shares of a part of the work. Rounding can't pass the end."""
    return lambda share: bar.update(min(share * size, bar.total - bar.n))
