"""Finding merges for the formats that list only tokens."""

import numpy as np

from firth.arrays import Ids, offsets_from
from firth.core.intern import InternTable
from firth.core.strings import Strings


def all_splits(tokens: Strings) -> tuple[Ids, Ids, Ids]:
    """Each way to cut one of these distinct tokens into two others: whole, left and right."""
    table = InternTable(len(tokens))
    table.add_strings(tokens)
    counts = np.maximum(np.diff(tokens.offsets) - 1, 0)
    wholes = np.repeat(np.arange(len(tokens), dtype=np.int32), counts)
    starts = np.repeat(tokens.offsets[:-1], counts)
    cuts = starts + np.arange(1, len(wholes) + 1) - np.repeat(offsets_from(counts)[:-1], counts)
    lefts = table.find(tokens.data, starts, cuts)
    kept = np.flatnonzero(lefts >= 0)
    wholes, lefts = wholes[kept], lefts[kept]
    rights = table.find(tokens.data, cuts[kept], tokens.offsets[wholes + 1])
    return wholes[rights >= 0], lefts[rights >= 0], rights[rights >= 0]
