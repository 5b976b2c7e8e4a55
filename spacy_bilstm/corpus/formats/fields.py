"""The fields of a file's records, and finding the one that has the text."""

from collections.abc import Iterator
from typing import Any

from ..cells import as_string
from ..items import option
from ..names import (
    TEXT_NAMES,
    choose_column,
    given_columns,
    unique_names,
    usual_columns,
)
from ..text_file import File, check_text

# The line on which a record starts, and its values by their keys.
Record = tuple[int, dict[str, Any]]


class Fields:
    """A file's columns.

    sample: all the records if labels are needed, else the first
    names: as in a table's header, where they may be empty or repeated
    keys: those of the records, in the same order
    """

    def __init__(
        self, file: File, sample: list[Record], names: list[str] | None = None
    ) -> None:
        self.file, self.sample, self.is_table = file, sample, names is not None
        if names is None:
            self.keys = list(dict.fromkeys(key for _, x in sample for key in x))
        else:
            self.keys = unique_names(names)
        self.names = self.keys if names is None else names

    def values(self, column: int) -> Iterator[Any]:
        key = self.keys[column]
        return (record.get(key) for _, record in self.sample)

    def choose(self, wanted: str | None, role: str) -> int:
        return choose_column(self.names, wanted, role, self.file.name)

    def given_labels(self, wanted: str) -> list[int]:
        """The columns in the setting `label_column`, which may list several."""
        is_list = "," in wanted and not given_columns(self.names, wanted)
        return [
            self.choose(x, "label")
            for x in (wanted.split(",") if is_list else [wanted])
        ]

    def text_column(self) -> int:
        wanted = self.file.settings.text_column
        # Some versions of doccano have the text under "data".
        has_data = not self.is_table and "data" in self.names
        if wanted is None and has_data and not usual_columns(self.names, TEXT_NAMES):
            wanted = "data"
        return self.choose(wanted, "text")

    def text(self, record: dict[str, Any], column: int, line: int) -> str:
        value = record.get(self.keys[column], ...)
        if not isinstance(value, str):
            if value is ... or isinstance(value, list | dict):
                raise self.file.error(
                    line,
                    f"expected a text under {self.keys[column]!r}, in an object for "
                    "each text. If the texts are under another key, name it with "
                    f"{option('text_column')}.",
                )
            value = as_string(value)
        return check_text(value, self.file.name, line)
