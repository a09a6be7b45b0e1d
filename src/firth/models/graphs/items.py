"""item2vec (Barkan and Koenigstein 2016): skip-gram on sequences or sets of anything."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.generated import blocks_of
from firth.analysis.partitioned_ids import PartitionedIds
from firth.core.ragged import Ragged
from firth.corpus.corpus import Corpus
from firth.corpus.objects import is_missing
from firth.errors import check_integer
from firth.io.files import Location
from firth.io.numerals import ERROR_CELL
from firth.io.spool import spooled
from firth.io.tables import read_table
from firth.models.graphs.names import fraction_marks, name_of, plain_id, warn_if_alike
from firth.models.settings.graphs import Item2VecSettings
from firth.models.word2vec import SkipGram


@dataclass(eq=False, repr=False, kw_only=True)
class Item2Vec(Item2VecSettings, SkipGram):
    """Vectors for anything that comes in sets or sequences.

    `fit` takes lists or sets of items, such as baskets of products. An item's name is its `str`,
    but 1.0 is 1, and a missing value is no item.
    """

    method = "item2vec"

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("shuffles", self.shuffles, 1, 1000)

    def encode(self, corpus: Any, **options: Any) -> EncodedCorpus:
        encoded = super().encode(Corpus.from_texts(map(self._names, corpus)), **options)
        warn_if_alike(encoded.vocabulary.words)
        if self.ordered:
            return encoded
        shuffled = spooled(self._shuffled(encoded.documents))
        return replace(encoded, ids=PartitionedIds.of(shuffled))

    def _names(self, items: Iterable[object]) -> list[str]:
        if isinstance(items, str) or (self.ordered and isinstance(items, set | frozenset)):
            raise TypeError(f"expected a list of items, not a {type(items).__name__}")
        names = [name_of(item) for item in items if not is_missing(item)]
        return names if self.ordered else sorted(set(names))

    def _shuffled(self, sets: Ragged) -> Iterator[Ragged]:
        random = np.random.default_rng(self.seed)
        for block in blocks_of(sets):
            owners = np.repeat(np.arange(len(block)) << 32, block.lengths)
            for _ in range(self.shuffles):
                order = np.argsort(owners + random.integers(1 << 32, size=len(owners)))
                yield Ragged(block.values[order], block.offsets)


def read_items(location: Location, header: bool | None) -> Iterator[list[str]]:
    """Yield the items of each row. `header` is found out if it is None."""
    table = read_table(location, comments=("# ",), ragged=True, header=header)
    table = table.with_stated_header() if header else table
    marks = fraction_marks(field for row in table.rows for field in row.fields)
    # A title or a header looks like a row whose items are in no other.
    top = table.rows[0] if header is None and not table.header and table.rows[1:] else None
    unseen = set(top.fields) - {""} if top and not top.has_number() else None
    for row in table:
        if unseen and row is not top and not unseen.isdisjoint(row.fields):
            unseen = None
        items = [field for field in row.fields if field and not ERROR_CELL.fullmatch(field)]
        yield [plain_id(item, marks) or item for item in items]
    if top and unseen:
        raise table.doubt(top, "a row of items, as they are in no other")
