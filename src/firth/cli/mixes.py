"""What `firth topics --mixes` writes."""

import json
from collections.abc import Iterator
from typing import Any

from firth.arrays import Array
from firth.corpus.batches import Batch, with_rows
from firth.corpus.corpus import Corpus
from firth.corpus.results import Results, ResultWriter, result_format
from firth.io.streams import open_output
from firth.models.topics import LDA, TopicClusters

_DIGITS = 4


def write_mixes(output: str, model: LDA | TopicClusters, documents: Corpus) -> None:
    """A table has whole records and a column for each topic; JSON has ids and lists."""
    topics = [label if label >= 0 else None for label in model.labels_.tolist()]
    mixes = model.documents_ if isinstance(model, LDA) else None

    def results() -> Iterator[tuple[Batch, Results]]:
        for batch, rows in with_rows(documents.batches(all_fields=True), len(topics)):
            shares = {} if mixes is None else dict(enumerate(_rounded(mixes[rows].T)))
            columns = {f"topic_{number}": column for number, column in shares.items()}
            yield batch, Results({"topic": topics[rows], **columns})

    if result_format(output) not in (None, "jsonl"):
        ResultWriter(output, documents).write(results(), model.threads)
        return
    names = (name for _, ids in documents.identified_batches(fields=()) for name in ids)
    with open_output(output) as file:
        for at, name in enumerate(names):
            record: dict[str, Any] = {"id": name, "topic": topics[at]}
            record |= {} if mixes is None else {"topics": _rounded(mixes[at]).tolist()}
            file.write(f"{json.dumps(record, default=str)}\n".encode())


def _rounded(shares: Array) -> Array:
    return shares.astype(float, order="C").round(_DIGITS)
