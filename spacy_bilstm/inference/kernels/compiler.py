"""The compiler settings that all kernels share, and where their code is kept."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call. Sums are never reordered, so results are repeatable."""
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"}
    )
    if folder := _cache_folder(Path(function.__code__.co_filename).parent):
        # Numba reads this setting once for each function, right here.
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
        try:
            compiled.enable_caching()
        finally:
            config.CACHE_DIR = usual  # type: ignore[attr-defined]
    return cast(F, compiled)


@cache
def _cache_folder(sources: Path) -> Path | None:
    """A folder named after the sources, or None if it can't be written.

    Numba itself notices no change in the files that a kernel calls into, and would
    write into the installed package, where its files outlive an uninstall.
    """
    digest = hashlib.sha256()
    for file in sorted({*sources.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(file.read_bytes())
    root = Path(config.CACHE_DIR or user_cache_path())  # type: ignore[attr-defined]
    folder = root / "spacy-bilstm" / digest.hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None
