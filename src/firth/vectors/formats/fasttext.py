"""Word vectors from and to fastText's models."""

from dataclasses import replace
from io import BufferedReader
from typing import Any

import numpy as np

from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import open_output
from firth.vectors.formats import fasttext_file as layout
from firth.vectors.formats.contents import BLOCK_BYTES, Contents, from_keys, unspaced_words
from firth.vectors.ngrams import NGrams
from firth.vectors.precision import matrix_blocks
from firth.vectors.table import VectorTable

_METHODS = {layout.CBOW: "cbow", layout.SKIPGRAM: "skipgram", layout.SUPERVISED: "classifier"}
_LOSSES = dict(zip(layout.LOSSES, ["hs", "ns", "softmax", "ova"], strict=True))
_OUTPUTS_CHECKED = 100


def read(stream: BufferedReader, name: str, limit: int | None) -> Contents:
    file = layout.read_file(stream, name)
    settings, keys = file.settings, file.words[:limit]
    words, own, counts, *_ = from_keys(name, keys, file.word_rows[:limit], file.counts[: len(keys)])
    ngrams = None
    if settings.has_ngrams:
        sizes = max(settings.min_n, 1), settings.max_n, settings.buckets
        is_pruned = len(file.used) < settings.buckets
        ngrams = NGrams(*sizes, file.used, file.bucket_rows, skip_missing=is_pruned)
    # A copy either way, since a matrix in the file starts at any byte, which slows searches.
    matrix = np.array(own) if ngrams is None else ngrams.composed(words, own)
    info: dict[str, Any] = {"source": "fastText", "method": _METHODS[settings.model]}
    # A converted model has no output rows, and its header and perhaps its counts are fillers.
    if file.outputs[:_OUTPUTS_CHECKED].any():
        info["settings"] = settings._asdict() | {"loss": _LOSSES[settings.loss]}
        del info["settings"]["model"]
    else:
        info["converted"] = True
        counts = None if (file.counts == 1).all() else counts
    return Contents(words, matrix, counts, layout.FASTTEXT_WORDS, info, ngrams)


def write(table: VectorTable, location: Location) -> None:
    """Write a `.bin` file. Its output matrix, and each bucket that is not stored, is zeros."""
    keys, ngrams, dim = unspaced_words(table.words), table.ngrams, table.dim
    if b"\0" in b"".join(keys):
        word = next(word for word in table.words if "\0" in word)
        raise InputError(f"cannot save the word {word!r} for fastText, where NUL ends a word")
    counts = np.ones(len(table), int) if table.counts is None else np.maximum(table.counts, 1)
    settings = layout.FastTextArgs(dim)
    if ngrams is not None:
        ngrams = replace(ngrams, skip_missing=False)  # In this file the zeros count in a mean.
        settings = settings._replace(buckets=ngrams.buckets, min_n=ngrams.min_n, max_n=ngrams.max_n)

    with open_output(location) as output:

        def start_matrix(rows: int) -> None:
            output.write(b"\0" + layout.SHAPE.pack(rows, dim))

        output.write(layout.MAGIC + layout.VERSION.to_bytes(4, "little"))
        output.write(layout.SETTINGS.pack(*settings))
        output.write(layout.SIZES.pack(len(table), len(table), 0, counts.sum(), -1))
        for key, count in zip(keys, counts.tolist(), strict=True):
            output.write(key + b"\0" + layout.ENTRY.pack(count, 0))

        start_matrix(len(table) + settings.buckets)
        for block in matrix_blocks(table.stored_matrix):
            rows = table.rows(block)
            output.write(
                rows.data if ngrams is None else ngrams.own_rows(table.words[block], rows).data
            )
        step = max(1, BLOCK_BYTES // (4 * dim))
        if ngrams is not None:
            for start in range(0, ngrams.buckets, step):
                rows = np.zeros((min(step, ngrams.buckets - start), dim), np.float32)
                bounds = np.array([start, start + len(rows)], np.int32)
                stored = slice(*np.searchsorted(ngrams.used, bounds))
                rows[ngrams.used[stored] - start] = ngrams.matrix[stored]
                output.write(rows.data)

        start_matrix(len(table))
        for start in range(0, len(table), step):
            output.write(bytes(4 * dim * min(step, len(table) - start)))
