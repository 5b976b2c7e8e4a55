"""BiLSTM components for spaCy. They register through entry points."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language


def load(*, exclude: Any = (), **overrides: Any) -> "Language":
    """The ready English pipeline; `spacy.load("spacy_bilstm")` calls this."""
    from spacy.util import load_model_from_path

    excluded = [exclude] if isinstance(exclude, str) else [*exclude]
    # The tokenizer is spaCy's default, and loading it again would double the time.
    return load_model_from_path(
        Path(__file__).parent / "en", exclude=[*excluded, "tokenizer"], **overrides
    )
