"""A corpus that is made as ids and never was text: random walks, or resampled documents."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoded import EncodedCorpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged, row_blocks
from firth.core.renumber import renumber
from firth.io.spool import spooled

BLOCK_TOKENS = 1 << 20


def encoded_from_ids(
    words: Sequence[str],
    blocks: Iterable[Ragged],
    rule: Analyzer,
    min_count: int = 1,
    max_words: int | None = None,
) -> EncodedCorpus:
    """Count and rank the words, of which `blocks` hold documents as positions in `words`."""
    documents = spooled(blocks)
    order, counts, ranks = ranked_ids(documents.values, len(words), min_count, max_words)
    vocabulary = Vocabulary([words[i] for i in order.tolist()], counts)
    ids = PartitionedIds.of(renumber(documents, ranks))
    return EncodedCorpus(vocabulary, ids, len(documents.values), rule)


def ranked_ids(ids: Ids, size: int, min_count: int, most: int | None) -> tuple[Array, Offsets, Ids]:
    """The frequent ids by falling count, their counts, and each id's rank or -1."""
    counts = np.zeros(size, np.int64)
    for start in range(0, len(ids), BLOCK_TOKENS):
        np.add.at(counts, ids[start : start + BLOCK_TOKENS], 1)
    order = np.argsort(-counts, kind="stable")[: (counts >= max(min_count, 1)).sum()][:most]
    ranks = np.full(size, -1, np.int32)
    ranks[order] = np.arange(len(order))
    return order, counts[order], ranks


def blocks_of(documents: Ragged, rows: Array | None = None) -> Iterator[Ragged]:
    """Copies of these documents, or of all, about BLOCK_TOKENS at a time."""
    rows = np.arange(len(documents)) if rows is None else rows
    blocks = row_blocks(offsets_from(documents.lengths[rows]), BLOCK_TOKENS)
    return (documents.take(rows[block]) for block in blocks)
