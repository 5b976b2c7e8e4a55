"""Values as tables and JSON hold them."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.\d*+)?"""
ITEM = re.compile(_ITEM)
NUMPY_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ITEM})\s++)++(?:{_ITEM})?\]")
NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_ITEM})\)")
PARSING_ERRORS = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)


def as_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    # pandas writes NaN for a missing value.
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return json.dumps(value)


def as_collection(value: Any) -> Any:
    """The list or dict that JSON, Python or NumPy wrote in a cell; else the value."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "(", "{")):
        return value
    with suppress(*PARSING_ERRORS):
        return json.loads(value)
    literal = NUMPY_SCALAR.sub(r"\1", value.strip())
    if NUMPY_ARRAY.fullmatch(literal):
        literal = f"[{','.join(ITEM.findall(literal))}]"
    with suppress(*PARSING_ERRORS), warnings.catch_warnings(action="ignore"):
        parsed = ast.literal_eval(literal)
        # This refuses what JSON could not hold, such as the `...` of a cut array.
        parsed = sorted(parsed) if isinstance(parsed, set) else parsed
        if isinstance(parsed := json.loads(json.dumps(parsed)), list | dict):
            return parsed
    return value
