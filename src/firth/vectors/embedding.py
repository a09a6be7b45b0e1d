"""Streaming a corpus through an encoder into a file."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from firth.arrays import Floats
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.results import Results, ResultWriter, result_format
from firth.io.files import Location
from firth.io.spool import Spool
from firth.io.streams import open_output
from firth.vectors.encoders import TextEncoder


def write_embeddings(
    encoder: TextEncoder, corpus: Corpus, output: Location, threads: int | None, progress: bool
) -> int:
    """Write a row for each document, as NumPy's array or as records. Return their number."""
    if hasattr(encoder := copy(encoder), "threads"):
        encoder.threads = threads
    is_array = result_format(output) is None

    def encoded() -> Iterator[tuple[Batch, Floats]]:
        with progress_bar("Encoding", corpus.size_hint, progress) as advance:
            for batch in corpus.batches(all_fields=not is_array):
                yield batch, encoder.transform(corpus.texts_of(batch).decode())
                advance(batch.size)

    if not is_array:
        results = ((batch, Results({"vector": _ragged(rows)})) for batch, rows in encoded())
        return ResultWriter(output, corpus).write(results, threads)
    dim = encoder.transform([]).shape[1]
    with Spool(np.float32) as spool:  # The header needs the number of rows.
        for _, rows in encoded():
            spool.append(rows.ravel())
        matrix = spool.map().reshape(-1, dim)
    with open_output(output) as stream:
        np.lib.format.write_array(stream, matrix)
    return len(matrix)


def _ragged(rows: Floats) -> Ragged:
    return Ragged.trusted(rows.ravel(), rows.shape[1] * np.arange(len(rows) + 1))
