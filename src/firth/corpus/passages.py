"""Documents as running text, for tokenizers, whose pieces may span line ends."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from firth.core.blocks import BLOCK_BYTES
from firth.corpus.batches import Batch, pieces, whole


def passages(batches: Iterable[Batch], cut: bool) -> Iterator[Batch]:
    """Blocks in which a blank or indented line of a plain file stays with the line before it.

    With `cut`, a very long text is cut up, at points that do not depend on the other texts.
    """
    joined = (_with_indented_lines(replace(batch, continues=False)) for batch in batches)
    return whole(piece for batch in joined for piece in (_cut_up(batch) if cut else [batch]))


def _with_indented_lines(batch: Batch) -> Batch:
    if batch.records[0].file is None or not batch.records[0].is_plain:
        return batch
    goes_on = batch.texts.data[batch.texts.offsets[1:-1]] <= ord(" ")
    goes_on &= np.diff(batch.lines) == 1
    if len(batch.records) > 1:
        goes_on &= batch.files[1:] == batch.files[:-1]
    return batch.merge(np.r_[True, ~goes_on])


def _cut_up(batch: Batch) -> Iterator[Batch]:
    is_long = np.diff(batch.texts.offsets) > 2 * BLOCK_BYTES
    if not is_long.all():
        yield batch.keep(~is_long)
    for row in np.flatnonzero(is_long):
        for piece in pieces([batch.keep(np.arange(len(batch)) == row)]):
            yield replace(piece, continues=False)
