"""Arrow's arrays as JSON text, with no Python object for a string, a number or a list of them."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from firth.core.json_strings import quoted
from firth.core.strings import Strings
from firth.io.arrow import (
    TEXT,
    from_arrow,
    is_list,
    join_items,
    joined,
    text_scalar,
    to_arrow,
    to_json,
    to_python,
)


def json_values(array: pa.Array) -> pa.Array:
    """Each value as JSON."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        texts = json_values(array.dictionary).take(array.indices)
    elif kind in (pa.string(), TEXT):
        texts = to_arrow(quoted(from_arrow(array)))
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        texts = array.cast(TEXT)
    elif kind in (pa.float32(), pa.float64()):
        texts = pc.if_else(pc.is_finite(array), array.cast(TEXT), text_scalar("null"))
    elif is_list(kind):
        texts = joined("[", join_items(array, json_values(array.flatten()), ", "), "]")
    elif pa.types.is_struct(kind) and kind.num_fields:
        texts = json_objects(dict(zip(kind.names, array.flatten(), strict=True)))
    else:
        return python_json(to_python(array))
    return pc.if_else(array.is_null(), text_scalar("null"), texts) if array.null_count else texts


def json_objects(columns: Mapping[str, pa.Array]) -> pa.Array:
    """Each row of one or more columns as an object."""
    parts: list[str | pa.Array] = []
    for name, values in columns.items():
        parts += [f"{', ' if parts else '{'}{to_json(name)}: ", json_values(values)]
    return joined(*parts, "}")


def python_json(values: Iterable[Any]) -> pa.Array:
    # A lone surrogate becomes the escape that it was read from.
    return to_arrow(Strings.encode(list(map(to_json, values)), "backslashreplace"))
