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
from firth.errors import check_integer
from firth.io.spool import spooled
from firth.models.settings.graphs import Item2VecSettings
from firth.models.word2vec import SkipGram


@dataclass(eq=False, repr=False, kw_only=True)
class Item2Vec(Item2VecSettings, SkipGram):
    """Vectors for anything that comes in sets or sequences.

    `fit` takes lists or sets of items, such as baskets of products. An item's name is its `str`.
    """

    method = "item2vec"

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("shuffles", self.shuffles, 1, 1000)

    def encode(self, corpus: Any, **options: Any) -> EncodedCorpus:
        encoded = super().encode(Corpus.from_texts(map(self._names, corpus)), **options)
        if self.ordered:
            return encoded
        shuffled = spooled(self._shuffled(encoded.documents))
        return replace(encoded, ids=PartitionedIds.of(shuffled))

    def _names(self, items: Iterable[object]) -> list[str]:
        if isinstance(items, str) or (self.ordered and isinstance(items, set | frozenset)):
            raise TypeError(f"expected a list of items, not a {type(items).__name__}")
        return list(map(str, items)) if self.ordered else sorted(set(map(str, items)))

    def _shuffled(self, sets: Ragged) -> Iterator[Ragged]:
        random = np.random.default_rng(self.seed)
        for block in blocks_of(sets):
            owners = np.repeat(np.arange(len(block)) << 32, block.lengths)
            for _ in range(self.shuffles):
                order = np.argsort(owners + random.integers(1 << 32, size=len(owners)))
                yield Ragged(block.values[order], block.offsets)
