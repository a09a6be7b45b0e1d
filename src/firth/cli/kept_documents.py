"""What `firth text dedupe` writes, on further passes over the corpus."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from firth.arrays import Offsets
from firth.core.strings import Strings
from firth.corpus.batches import Batch, with_rows
from firth.corpus.corpus import Corpus
from firth.corpus.results import Results, ResultWriter, result_format
from firth.errors import InputError
from firth.io.streams import open_output
from firth.search.duplicates.finding import OVERLAPS

_ENDINGS = {"line": b"\n", "paragraph": b"\n\n"}


def write_kept(output: str, corpus: Corpus, firsts: Offsets, unit: str, threads: int | None) -> int:
    """Write the first document of each group, and return their number."""
    is_first = firsts == np.arange(len(firsts))
    batches = with_rows(corpus.batches(all_fields=True), len(firsts))
    head = list(islice(batches, 1))
    masked = ((batch, is_first[rows]) for batch, rows in chain(head, batches))
    has_records = any(not batch.records[0].is_plain for batch, _ in head)
    if result_format(output) or unit not in _ENDINGS or has_records:
        pairs = ((batch, Results({}, keep)) for batch, keep in masked)
        return _writer(output, corpus, ids=False).write(pairs, threads)
    with open_output(output) as stream:
        for batch, keep in masked:
            if not all(records.is_plain for records in batch.records):
                raise InputError(
                    "some files have records: name the output .jsonl to keep their fields"
                )
            stream.write(_ended(batch.texts.take(np.flatnonzero(keep)), _ENDINGS[unit]))
    return int(is_first.sum())


def write_groups(output: str, corpus: Corpus, firsts: Offsets, threads: int | None) -> None:
    """Write each document that is not alone, with its `status` and its first's id as `group`."""
    is_first = firsts == np.arange(len(firsts))
    has_copies = np.zeros(len(firsts), bool)
    has_copies[firsts[~is_first & (firsts != OVERLAPS)]] = True
    first_ids: dict[int, Any] = {}

    def listed() -> Iterator[tuple[Batch, Results]]:
        start = 0
        for batch, ids in corpus.identified_batches():
            rows = slice(start, start := start + len(batch))
            for at in np.flatnonzero(has_copies[rows]).tolist():
                first_ids[rows.start + at] = ids[at]
            if (keep := has_copies[rows] | ~is_first[rows]).any():
                own = firsts[rows][keep]
                dropped = np.where(own == OVERLAPS, "overlap", "duplicate")
                status = np.where(is_first[rows][keep], "kept", dropped)
                groups = list(map(first_ids.get, own.tolist()))
                yield batch.keep(keep), Results({"group": groups, "status": status})

    _writer(output, corpus, ids=True).write(listed(), threads)


def _writer(output: str, corpus: Corpus, ids: bool) -> ResultWriter:
    return ResultWriter(output, corpus, ids=ids, ascii=output == "-" and sys.stdout.isatty())


def _ended(texts: Strings, ending: bytes) -> bytes | memoryview:
    """Lines stay as they are, unless one lacks its end, as a file's last may."""
    data, offsets = texts.data, texts.offsets
    if ending == b"\n" and np.diff(offsets).all() and (data[offsets[1:] - 1] == ord("\n")).all():
        return data[offsets[0] : offsets[-1]].data
    return b"".join(text.rstrip(b"\r\n") + ending for text in texts.to_bytes())
