"""Arrow's arrays as JSON text, with no Python object for a string, a number or a list of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firth.arrays import offsets_from
from firth.core.json_strings import quoted
from firth.core.strings import Strings
from firth.io.arrow import (
    TEXT,
    from_arrow,
    from_numbers,
    is_list,
    text_scalar,
    to_arrow,
    to_json,
    to_numbers,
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
    else:
        return python_json(to_python(array))
    return pc.if_else(array.is_null(), text_scalar("null"), texts) if array.null_count else texts


def python_json(values: Iterable[Any]) -> pa.Array:
    # A lone surrogate becomes the escape that it was read from.
    return to_arrow(Strings.encode(list(map(to_json, values)), "backslashreplace"))


def joined(*parts: str | pa.Array) -> pa.Array:
    """For each row, the parts end to end. At least one is an array."""
    operands = [text_scalar(part) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*operands)


def join_items(lists: pa.Array, texts: pa.Array, separator: str) -> pa.Array:
    """For each list, the texts that stand for its items, which are in the order of `flatten`."""
    lengths = pc.list_value_length(lists).cast(pa.int64())
    lengths = pc.fill_null(lengths, from_numbers(np.zeros(1, np.int64))[0])
    offsets = from_numbers(offsets_from(to_numbers(lengths)))
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, texts), text_scalar(separator))
