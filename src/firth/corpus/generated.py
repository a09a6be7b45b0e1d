"""A corpus that is made as ids and never was text: random walks, or resampled documents."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from firth.core.arrays import Array
from firth.core.ragged import Ragged
from firth.core.spool import Spool
from firth.corpus.encoded import EncodedCorpus, renumber
from firth.corpus.vocabulary import Vocabulary
from firth.text.rules import WordRule

BLOCK_TOKENS = 1 << 20


def encoded_from_ids(
    words: Sequence[str],
    blocks: Iterable[Ragged],
    rule: WordRule,
    min_count: int = 1,
    max_words: int | None = None,
) -> EncodedCorpus:
    """Count and rank the words, of which `blocks` hold documents as positions in `words`."""
    documents, counts = spooled(blocks), np.zeros(len(words), np.int64)
    for start in range(0, len(documents.values), BLOCK_TOKENS):
        np.add.at(counts, documents.values[start : start + BLOCK_TOKENS], 1)
    order = np.argsort(-counts, kind="stable")[: (counts >= max(min_count, 1)).sum()][:max_words]
    ranks = np.full(len(words), -1, np.int32)
    ranks[order] = np.arange(len(order))
    vocabulary = Vocabulary([words[i] for i in order.tolist()], counts[order])
    return EncodedCorpus(vocabulary, renumber(documents, ranks), len(documents.values), rule)


def spooled(blocks: Iterable[Ragged]) -> Ragged:
    """All the documents of the blocks, mapped from temporary files."""
    with Spool(np.int32) as ids, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for block in blocks:
            offsets.append(len(ids) + block.offsets[1:])
            ids.append(block.values)
        return Ragged(ids.map(), offsets.map())


def blocks_of(documents: Ragged, rows: Array | None = None) -> Iterator[Ragged]:
    """Copies of these documents, or of all, about BLOCK_TOKENS at a time."""
    rows = np.arange(len(documents)) if rows is None else rows
    blocks = np.cumsum(documents.lengths[rows]) // BLOCK_TOKENS
    return map(documents.take, np.split(rows, np.flatnonzero(np.diff(blocks)) + 1))
