"""Groups of documents under one vocabulary, and fair resamples of them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus, encode_corpus
from firth.analysis.generated import blocks_of, encoded_from_ids
from firth.arrays import Array
from firth.core.filtering import kept
from firth.core.renumber import renumber
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError
from firth.rules import analyzer_for

MAX_GROUPS = 200
MIN_DOCUMENTS = 20


class Periods:
    """`counts[group, word]` has the uses of each word, and `tested` the words frequent in all."""

    def __init__(
        self, groups: Mapping[Any, CorpusLike], min_count: int, min_uses: int, threads: int
    ) -> None:
        if not 2 <= len(groups) <= MAX_GROUPS:
            raise InputError(f"a shift needs from 2 to {MAX_GROUPS} groups, not {len(groups):,}")
        texts = [as_corpus(group).repeatable() for group in groups.values()]
        rule = analyzer_for(as_corpus(texts))
        parts = [encode_corpus(text, rule, threads=threads) for text in texts]
        sizes = [int(np.count_nonzero(part.documents.lengths)) for part in parts]
        if min(sizes) < MIN_DOCUMENTS:
            raise InputError(
                f"the group {list(groups)[np.argmin(sizes)]!r} has {min(sizes)} documents, but "
                f"resampling needs {MIN_DOCUMENTS}: leave it out, or use smaller documents"
            )
        if any(part.rule != parts[0].rule for part in parts):
            raise InputError("the groups must all have the same word rule")
        self.names = list(groups)
        pool = _pooled(parts, min_count)
        self.documents, self.words, self.rule = pool.documents, pool.vocabulary.words, pool.rule
        self.ids = dict(zip(self.words, range(len(self.words)), strict=True))
        self.members = np.repeat(np.arange(len(parts)), sizes)
        """The group of each document."""
        self.counts = self._counts(self.members)
        self.tested = np.flatnonzero((self.counts >= min_uses).all(0))
        self._rates = (self.counts / np.maximum(self.counts.sum(1, keepdims=True), 1)).min(0)

    def resamples(self, members: Array, random: np.random.Generator) -> Iterator[EncodedCorpus]:
        """For each group, as many of its documents drawn with replacement.

        Rare words have noisy vectors, so a word that only became rarer would seem to have moved.
        Each tested word is therefore thinned to its lowest rate in any of the true groups.
        """
        for group, counts in enumerate(self._counts(members)):
            keep = np.ones(len(counts))
            keep[self.tested] = (self._rates * counts.sum() / np.maximum(counts, 1))[self.tested]
            own = np.flatnonzero(members == group)
            blocks = blocks_of(self.documents, random.choice(own, len(own)))
            thinned = (kept(b, random.random(len(b.values)) < keep[b.values]) for b in blocks)
            yield encoded_from_ids(self.words, thinned, self.rule)

    def _counts(self, members: Array) -> Array:
        counts = np.zeros((members.max() + 1, len(self.words)), np.int64)
        for group, row in enumerate(counts):
            for block in blocks_of(self.documents, np.flatnonzero(members == group)):
                np.add.at(row, block.values, 1)
        return counts


def _pooled(parts: list[EncodedCorpus], min_count: int) -> EncodedCorpus:
    """The documents that have words, one group after another."""
    ids: dict[str, int] = {}
    documents = []
    for part in parts:
        new_ids = [ids.setdefault(word, len(ids)) for word in part.vocabulary.words]
        documents.append(renumber(part.documents, np.array(new_ids, np.int32)))
    blocks = (block for d in documents for block in blocks_of(d, np.flatnonzero(d.lengths)))
    return encoded_from_ids(list(ids), blocks, parts[0].rule, min_count)
