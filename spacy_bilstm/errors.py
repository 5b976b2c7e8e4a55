"""The error for mistakes that a user can mend."""

import importlib
from typing import Any


class InputError(ValueError):
    """A bad file or setting. The message names the cause and the remedy."""


def check_range(
    name: str, value: float, least: float, most: float = float("inf")
) -> None:
    if not least <= value <= most:
        bound = "or more" if most == float("inf") else f"to {most}"
        raise InputError(f"Expected '{name}' to be {least} {bound}, got {value}.")


def check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        listed = ", ".join("null" if c is None else repr(c) for c in choices)
        raise InputError(f"Expected '{name}' to be one of {listed}; got {value!r}.")


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"This needs the '{extra}' extra. In a checkout of spacy-bilstm, run: "
            f'pip install ".[{extra}]"'
        ) from None
