"""BiLSTM components for spaCy. They register through entry points."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language


def load(*, exclude: Any = (), **overrides: Any) -> "Language":
    """The ready English pipeline; `spacy.load("spacy_bilstm")` calls this."""
    from spacy.util import get_model_meta, load_model_from_path

    excluded = [exclude] if isinstance(exclude, str) else [*exclude]
    # The tokenizer is spaCy's default, and loading it again would double the time.
    excluded.append("tokenizer")
    # `spacy info` looks for the meta at the top of the package.
    package = Path(__file__).parent
    meta = get_model_meta(package)
    return load_model_from_path(
        package / "en", meta=meta, exclude=excluded, **overrides
    )
