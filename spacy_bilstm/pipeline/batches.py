"""Batch a stream of Docs by their tokens: spaCy's size counts Docs of any length.

Our components batch alike, so that heads which share an encoder see the same batches,
and it runs once for them all.
"""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc
from thinc.api import get_current_ops

from ..inference.threads import count_threads

TOKENS_A_THREAD, ALONE_TOKENS, GPU_TOKENS = 12_288, 65_536, 131_072


def batch_docs(
    docs: Iterable[Doc], size: int, *, is_alone: bool = False
) -> Iterator[list[Doc]]:
    """One that `is_alone` shares no states, which would have to stay in cache."""
    is_gpu = get_current_ops().device_type == "gpu"
    max_tokens = GPU_TOKENS if is_gpu else TOKENS_A_THREAD * count_threads()
    if is_alone:
        max_tokens = max(max_tokens, ALONE_TOKENS)
    batch: list[Doc] = []
    n_tokens = 0
    for doc in docs:
        batch.append(doc)
        n_tokens += len(doc)
        if n_tokens >= max_tokens or len(batch) >= size:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch
