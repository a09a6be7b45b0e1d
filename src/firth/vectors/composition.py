"""The kernel steps that compose a text's vector from those of its words."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numba import float32, uint64

from firth.analysis.analyzer import SIMPLE_WORDS, Analyzer
from firth.analysis.encoder import CorpusRunner
from firth.analysis.steps import UNKNOWN, Terms, bind_ids, bind_terms
from firth.arrays import Array, Floats, Ids, Offsets
from firth.core.embedding_bag import as_table, sum_rows, weighted_sums
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.text_runner import TEXT_COST
from firth.corpus.corpus import CorpusLike
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, untouched
from firth.native.texts import TextBuffer
from firth.vectors.vectors import Vectors

Result = TypeVar("Result")
LookUp = Callable[[Ragged], tuple[Floats, Ragged]]

_NO_TABLE = as_table(np.empty(0))


class _BagScratch(NamedTuple):
    ids: Ids
    weights: Floats
    offsets: Offsets


class _Block(NamedTuple):
    terms: Terms
    sums: Floats
    deferred: _BagScratch
    """Words that have no row in the table: their ids, or the complements of unseen types."""


class Composer:
    """Weighted means of the words of texts. Any thread may use it.

    A word is looked up as it is written, and then under the model's rule or in lower case.
    `weights` has one for each word and a last for unseen words, or is None for all ones. A sum is
    divided by that of its weights, or with `by_count` by the number of its words.
    Without `sums_rows` the words are only found, for `bags`.
    """

    def __init__(
        self, vectors: Vectors, weights: Array | None, by_count: bool, sums_rows: bool = True
    ) -> None:
        self.vectors, self.weights = vectors, weights
        # Narrower numbers, like the vectors of unseen words, are worked out as they are needed.
        is_direct = sums_rows and vectors.precision == "float32"
        table = as_table(vectors.matrix).reshape(-1) if is_direct else _NO_TABLE
        each = np.empty(0, np.float32) if weights is None else weights.astype(np.float32)
        bind = partial(_bind, vectors, table, each, by_count)
        self._runner = CorpusRunner(
            vectors.rule or SIMPLE_WORDS, bind, max(TEXT_COST, vectors.dim // 8)
        )
        self._means = partial(_means, vectors)

    def means(self, texts: CorpusLike, threads: int | None) -> Floats:
        self.vectors.check_file()
        blocks = self._runner.map(texts, self._means, threads)
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def bags(
        self, texts: CorpusLike, use: Callable[[Ragged, LookUp], Result], threads: int | None
    ) -> list[Result]:
        """`use(ids, look_up)` for each block. Ids below 0 are of unseen words.

        `look_up` turns the ids into a table of vectors, and the same bags as rows of it.
        """

        def read(block: _Block, count: int) -> Result:
            ids = _deferred(block, count)
            return use(ids, partial(_looked_up, self.vectors, block.terms))

        self.vectors.check_file()
        return self._runner.map(texts, read, threads)


def _bind(
    vectors: Vectors,
    table: Floats,
    weights: Floats,
    by_count: bool,
    analyzer: Analyzer,
    scratch: Scratch,
    texts: TextBuffer,
) -> _Block:
    terms = bind_terms(analyzer, scratch, texts)
    ids = bind_ids(scratch, terms, vectors.vocabulary, as_written=True)
    direct, deferred = (
        _BagScratch(
            untouched(len(ids), np.int32), untouched(len(ids), np.float32), scratch.offsets()
        )
        for _ in range(2)
    )
    sums = scratch.per_text(np.float32, vectors.dim)
    settings = vectors.dim, vectors.ngrams is not None, by_count
    scratch.add(
        _compose,
        table,
        weights,
        settings,
        terms.tokens.ids,
        ids,
        terms.tokens.offsets,
        direct,
        deferred,
        sums,
    )
    return _Block(terms, sums[: scratch.max_texts * vectors.dim].reshape(-1, vectors.dim), deferred)


def _means(vectors: Vectors, block: _Block, count: int) -> Floats:
    means = block.sums[:count].copy()
    if size := block.deferred.offsets[count]:
        table, rows = _looked_up(vectors, block.terms, _deferred(block, count))
        means += weighted_sums(table, rows, block.deferred.weights[:size], np.ones(count), 1)
    return means


def _deferred(block: _Block, count: int) -> Ragged:
    ids, _, offsets = block.deferred
    return Ragged.trusted(ids[: offsets[count]], offsets[: count + 1])


def _looked_up(vectors: Vectors, terms: Terms, ids: Ragged) -> tuple[Floats, Ragged]:
    distinct, rows = np.unique(ids.values, return_inverse=True)
    unseen = distinct[: np.searchsorted(distinct, 0)]
    forms = Strings.gather(*terms.tokens.types.take(~unseen)[:3]).decode()
    known = distinct[len(unseen) :]
    table = vectors.lookup([*forms, *known.tolist()]) if forms else vectors.rows(known)
    return table, Ragged.trusted(rows, ids.offsets)


@kernel
def _compose(arguments: Pinned) -> int:
    """Sum the words that are in the table, and list the others with their shares of the mean."""
    table, weights, settings, types, ids, offsets, direct, deferred, sums = unpin(arguments)
    dim, has_ngrams, by_count = settings
    summed = listed = 0
    for text in range(len(offsets) - 1):
        total = 0.0
        for token in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            word = ids[token]
            if word == UNKNOWN and not has_ngrams:
                continue
            weight = weights[word] if len(weights) else float32(1)  # UNKNOWN is the last.
            total += 1 if by_count else weight
            if word != UNKNOWN and len(table):
                direct.ids[uint64(summed)], direct.weights[uint64(summed)] = word, weight
                summed += 1
            else:
                deferred.ids[listed] = word if word != UNKNOWN else ~types[token]
                deferred.weights[listed] = weight
                listed += 1
        scale = float32(1 / total if total else 1)
        for at in range(deferred.offsets[text], listed):
            deferred.weights[at] *= scale
        row = sums[text * dim : (text + 1) * dim]
        bag = direct.ids[:summed], direct.weights[:summed]
        sum_rows(table, dim, bag[0], bag[1], direct.offsets[text], summed, scale, row)
        direct.offsets[text + 1], deferred.offsets[text + 1] = summed, listed
    return 0
