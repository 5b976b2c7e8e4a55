"""The compiler settings that all kernels share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call. Sums are never reordered, so results are repeatable."""
    jit = partial(
        numba.njit,
        nogil=True,
        error_model="numpy",
        fastmath={"contract", "nnan", "nsz"},
    )
    try:
        return cast(F, jit(cache=True)(function))
    except RuntimeError:
        # No folder is writable, as in a locked-down container.
        return cast(F, jit()(function))
