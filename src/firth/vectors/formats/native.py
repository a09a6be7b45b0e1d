"""firth's own format, which alone keeps counts, the word rule and the model's description."""

from io import BufferedReader

import numpy as np

from firth.core import storage
from firth.core.files import Location
from firth.core.strings import Strings
from firth.vectors.formats.contents import Contents, encoded_words
from firth.vectors.table import Table

KIND = "vectors"
VERSION = 1


def read(stream: BufferedReader, name: str, limit: int | None) -> Contents:
    stored = storage.load_opened(stream, name, KIND, VERSION)
    matrix = stored.array("matrix", np.float32, [None, None])
    words = stored.strings("words", len(matrix))
    counted = "counts" in stored.arrays
    return Contents(
        Strings(words.data, words.offsets[: len(matrix[:limit]) + 1]).decode("surrogateescape"),
        matrix[:limit],
        stored.array("counts", np.int64, [len(matrix)])[:limit] if counted else None,
        stored.field("rule", dict) if "rule" in stored.metadata else None,
        stored.field("info", dict),
    )


def write(table: Table, location: Location) -> None:
    words = Strings.from_bytes(encoded_words(table.words))
    arrays = {"matrix": table.matrix, **storage.string_arrays("words", words)}
    metadata = {"info": table.info}
    if table.counts is not None:
        arrays["counts"] = table.counts
    if table.rule is not None:
        metadata["rule"] = table.rule.describe()
    storage.save(location, KIND, VERSION, arrays, metadata)
