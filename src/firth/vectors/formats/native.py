"""firth's own format, which alone keeps counts, the word rule and the model's description."""

from io import BufferedReader

import numpy as np

from firth.core.strings import Strings
from firth.errors import InputError
from firth.io import storage
from firth.io.files import Location
from firth.rules import stored_rule
from firth.vectors.formats.contents import Contents, encoded_words
from firth.vectors.ngrams import NGrams
from firth.vectors.precision import matrix_arrays, selected, stored_matrix
from firth.vectors.table import VectorTable

KIND = "vectors"
VERSION = 2

_NGRAM_SETTINGS = ("min_n", "max_n", "buckets", "skip_missing")


def read(stream: BufferedReader, name: str, limit: int | None) -> Contents:
    return restore(storage.load_opened(stream, name, KIND, VERSION), limit)


def restore(stored: storage.Stored, limit: int | None = None) -> Contents:
    matrix = stored_matrix(stored, "matrix", None, None)
    words = stored.strings("words", len(matrix))
    kept = selected(matrix, slice(limit))
    counted = "counts" in stored.arrays
    return Contents(
        Strings(words.data, words.offsets[: len(kept) + 1]).decode("surrogateescape"),
        kept,
        stored.array("counts", np.int64, [len(matrix)])[:limit] if counted else None,
        stored_rule(stored) if "rule" in stored.metadata else None,
        stored.field("info", dict),
        _read_ngrams(stored, matrix.shape[1]) if "ngrams" in stored.metadata else None,
    )


def _read_ngrams(stored: storage.Stored, dim: int) -> NGrams:
    settings = stored.field("ngrams", dict)
    used = stored.array("ngrams.used", np.int32, [None])
    matrix = stored_matrix(stored, "ngrams.matrix", len(used), dim)
    try:
        return NGrams(**settings, used=used, matrix=matrix)
    except (InputError, TypeError) as error:
        raise stored.damaged(f"its n-grams are invalid: {error}") from None


def write(table: VectorTable, location: Location) -> None:
    storage.save(location, KIND, VERSION, *stored(table))


def stored(table: VectorTable) -> storage.Part:
    words = Strings.from_bytes(encoded_words(table.words))
    arrays = matrix_arrays("matrix", table.stored_matrix) | storage.string_arrays("words", words)
    metadata = {"info": table.info}
    if table.counts is not None:
        arrays["counts"] = table.counts
    if table.rule is not None:
        metadata["rule"] = table.rule.settings()
        arrays |= table.rule.arrays()
    if (ngrams := table.ngrams) is not None:
        arrays |= {"ngrams.used": ngrams.used, **matrix_arrays("ngrams.matrix", ngrams.matrix)}
        metadata["ngrams"] = {name: getattr(ngrams, name) for name in _NGRAM_SETTINGS}
    return storage.Part(arrays, metadata)
