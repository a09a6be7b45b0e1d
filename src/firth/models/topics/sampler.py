"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004), with learned priors.

A sweep is cut into rounds, and a round into shards. The shards of a round run at once, and all see
the words' counts as they were at its start (Newman et al. 2009). Rounds, shards and their random
streams follow from the corpus, so any number of threads gives the same model.

The chain starts with spare topics, and drops the least coherent ones part of the way. Their tokens
spread thinly over the rest, which would otherwise each have been a blend of unrelated themes.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint64

from firth.arrays import Array, Floats, Ids, Offsets, aligned_zeros
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.sampling import random_bits, stream_seed
from firth.core.topk import top_k
from firth.io.spool import Spool
from firth.models.sgd.rows import prefetch_row, stride_for
from firth.models.topics.coherence import coherence
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, load, splat, store
from firth.native.simd_sampling import from_integers, weighted_lane

_SHARD_TOKENS = 1 << 14
_SHARDS_A_ROUND = 32
_AHEAD = 6
_FIRST_ALPHA, _FIRST_ETA = 0.1, 0.01
_LEAST_PRIOR, _MOST_PRIOR = 1e-4, 10.0
_SETTLING_SHARE = 0.1
"""The priors stay as they start for this share of the sweeps."""
_AVERAGED_SHARE = 0.15
"""The result is the mean over this share of the sweeps, at the end."""
_SWEEPS_AN_ETA = 10
_SPARE_SHARE = 0.5
_PRUNING_TIMES = (0.3, 0.38, 0.46, 0.54, 0.62)
"""As shares of the sweeps. Topics go a few at a time, so that the others can take over."""
_TOP_WORDS = 10
_JUDGED_TOKENS = 1 << 22


class _Chain(NamedTuple):
    """What all threads share. Arrays by topic are padded to whole cache lines."""

    words: Ids
    offsets: Offsets
    assigned: Array
    """The topic of each token."""
    counts: Ids
    """For each word, its tokens in each topic."""
    alpha: Floats
    eta: Floats
    inverse_sizes: Floats
    """For each topic, 1 over its tokens and priors. It is 0 where none is to be drawn."""
    spike: Floats
    """Zeros around a 1, from which a kernel loads any one-hot vector."""
    topics: int


class _Shard(NamedTuple):
    """Consecutive documents, and the scratch in which one thread samples them."""

    first: int
    last: int
    moves: Ids
    """For each token that changed its topic: its word, its old topic and its new one."""
    evidence: Array
    """For each topic, the documents' part in the numerator of alpha's update."""
    document: Floats
    running: Floats


class GibbsSampler:
    """A prior that is None is learned, by the fixed-point iteration of Minka (2000)."""

    def __init__(
        self,
        documents: Ragged,
        terms: int,
        topics: int,
        alpha: float | None,
        eta: float | None,
        seed: int,
    ) -> None:
        self._seed, self._learns_alpha, self._learns_eta = seed, alpha is None, eta is None
        self._documents, self._wanted = documents, topics
        topics += math.ceil(topics * _SPARE_SHARE)
        stride, generator = stride_for(topics), np.random.default_rng(seed)
        counts = aligned_zeros((terms, stride), np.int32)
        with Spool(np.uint16) as assigned:
            for block in documents.blocks(_SHARD_TOKENS * _SHARDS_A_ROUND):
                words = documents[block].values
                assigned.append(drawn := generator.integers(topics, size=len(words)))
                np.add.at(counts.ravel(), words * np.int64(stride) + drawn, np.int32(1))
            self._chain = _Chain(
                documents.values,
                documents.offsets,
                assigned.map(),
                counts.ravel(),
                aligned_zeros((stride,), np.float32),
                np.array([eta or _FIRST_ETA], np.float32),
                aligned_zeros((stride,), np.float32),
                (np.arange(2 * stride) == stride).astype(np.float32),
                topics,
            )
        self.counts, self.alpha = counts[:, :topics], self._chain.alpha[:topics]
        self.alpha[:] = alpha or _FIRST_ALPHA
        self._sizes = self.counts.sum(0, dtype=np.int64)
        self._is_live = np.ones(topics, bool)
        self._lengths = np.unique(documents.lengths, return_counts=True)
        # With many topics a token takes longer, and Ctrl-C must not wait for a whole round.
        self._blocks = documents.blocks(_SHARD_TOKENS // -(-stride // 1024))

    @property
    def eta(self) -> float:
        return float(self._chain.eta[0])

    def run(self, sweeps: int, threads: int, advance: Advance) -> tuple[Array, Floats]:
        """Each word's weight in each topic, which is its mean count plus eta, and alpha."""
        averaged, mean = max(1, int(sweeps * _AVERAGED_SHARE)), np.zeros(self.counts.shape)
        sizes = np.linspace(len(self.alpha), self._wanted, len(_PRUNING_TIMES) + 1)[1:]
        pruning = {
            int(time * sweeps): round(size)
            for time, size in zip(_PRUNING_TIMES, sizes.tolist(), strict=True)
        }
        # A round takes a few milliseconds, so its threads must outlast it.
        with ThreadPoolExecutor(threads, "firth") as pool:
            for sweep in range(sweeps):
                if sweep in pruning:
                    self._prune(pruning[sweep])
                evidence = self._sweep(sweep, pool, threads)
                if sweep >= sweeps * _SETTLING_SHARE:
                    if self._learns_alpha:
                        self._update_alpha(evidence)
                    if self._learns_eta and sweep % _SWEEPS_AN_ETA == 0:
                        self._update_eta()
                if sweep >= sweeps - averaged:
                    mean += self.counts
                advance(1)
        return mean[:, self._is_live] / averaged + self.eta, self.alpha[self._is_live]

    def _prune(self, size: int) -> None:
        """Drop topics that are empty, that repeat a larger one, or whose words seldom meet."""
        live = np.flatnonzero(self._is_live)
        live = live[np.argsort(-self._sizes[live], kind="stable")]
        tops = np.array([top_k(self.counts[:, topic], _TOP_WORDS) for topic in live])
        step = len(self._documents.values) // _JUDGED_TOKENS + 1
        sample = self._documents.take(np.arange(0, len(self._documents), step))
        worth = coherence(sample, tops, "npmi") - _overlap(tops) ** 2
        worth -= 2 * (self._sizes[live] < 0.1 * self._sizes[live].mean())
        self._is_live[live[np.argsort(-worth, kind="stable")[size:]]] = False

    def _sweep(self, sweep: int, pool: ThreadPoolExecutor, threads: int) -> Array:
        chain, evidence = self._chain, np.zeros(len(self.alpha))
        sample = partial(self._sample, stream_seed(self._seed, sweep))
        for start in range(0, len(self._blocks), _SHARDS_A_ROUND):
            sizes = self._sizes + self.eta * len(self.counts)
            chain.inverse_sizes[: chain.topics] = self._is_live / sizes
            blocks = self._blocks[start : start + _SHARDS_A_ROUND]
            run = pool.map if min(threads, len(blocks)) > 1 else map
            for moves, part in list(run(sample, blocks)):
                _apply(chain.counts, len(chain.alpha), self._sizes, moves)
                evidence += part
        return evidence

    def _sample(self, seed: int, block: slice) -> tuple[Ids, Array]:
        chain = self._chain
        tokens = chain.offsets.item(block.stop) - chain.offsets.item(block.start)
        moves, evidence = np.empty((tokens, 3), np.int32), np.zeros(chain.topics)
        rows = aligned_zeros((2, len(chain.alpha)), np.float32)
        shard = _Shard(block.start, block.stop, moves, evidence, *rows)
        return moves[: _resample(chain, shard, seed)], evidence

    def _update_alpha(self, evidence: Array) -> None:
        from scipy.special import digamma

        (lengths, documents), total = self._lengths, self.alpha.sum(dtype=np.float64)
        scale = documents @ (digamma(lengths + total) - digamma(total))
        self.alpha[:] = np.clip(self.alpha * evidence / scale, _LEAST_PRIOR, _MOST_PRIOR)

    def _update_eta(self) -> None:
        from scipy.special import digamma

        sizes, entries = np.unique(self.counts[self.counts > 0], return_counts=True)
        eta, terms = self.eta, len(self.counts)
        evidence = entries @ (digamma(sizes + eta) - digamma(eta))
        scale = terms * (digamma(self._sizes + terms * eta) - digamma(terms * eta)).sum()
        self._chain.eta[0] = np.clip(eta * evidence / scale, _LEAST_PRIOR, _MOST_PRIOR)


def _overlap(tops: Array) -> Array:
    """For each row of words, the greatest share of them that is in one earlier row."""
    from scipy.sparse import csr_matrix, tril

    rows = csr_matrix((np.ones(tops.size), tops.ravel(), np.arange(len(tops) + 1) * tops.shape[1]))
    return np.asarray(tril(rows @ rows.T, -1).max(1).toarray().ravel() / tops.shape[1])


@kernel
def _resample(chain: _Chain, shard: _Shard, seed: int) -> int:
    """Draw a new topic for each token of the shard, and return how many changed."""
    words, assigned, spike, document = chain.words, chain.assigned, chain.spike, shard.document
    stride, eta, moved = len(document), chain.eta[0], 0
    for row in range(shard.first, shard.last):
        start, end = chain.offsets[row], chain.offsets[row + 1]
        _count_topics(chain, shard, start, end)
        # The document sees a move three tokens late, so that no draw waits for the one before.
        first = second = third = (stride, stride)
        for token in range(start, end):
            word, old = int64(words[uint64(token)]), int64(assigned[uint64(token)])
            soon = words[uint64(min(token + _AHEAD, len(words) - 1))]
            prefetch_row(chain.counts, soon * stride, stride)
            # Counts change by whole vectors: a load would have to wait for a narrower store.
            running = splat(0)
            for d in range(0, stride, LANES):
                change = load(spike, stride - first[1] + d) - load(spike, stride - first[0] + d)
                in_document = load(document, d) + change
                store(document, d, in_document)
                own = load(spike, stride - old + d)
                of_word = from_integers(load(chain.counts, word * stride + d)) - own + eta
                running += (in_document - own + load(chain.alpha, d)) * (
                    of_word * load(chain.inverse_sizes, d)
                )
                store(shard.running, d, running)
            share = float32((random_bits(seed, token) >> uint64(40)) + uint64(1)) * float32(2**-24)
            lane, rest = weighted_lane(running, share)
            new = lane
            for d in range(0, stride - LANES, LANES):
                new += LANES * (shard.running[uint64(d + lane)] < rest)
            new = min(new, chain.topics - 1)  # Rounding may reach the padding.
            assigned[uint64(token)] = new
            move = shard.moves[uint64(moved)]
            move[0], move[1], move[2] = word, old, new
            moved += new != old
            first, second, third = second, third, (old, new)
    return moved


@inline
def _count_topics(chain: _Chain, shard: _Shard, start: int, end: int) -> None:
    """The terms that go to `evidence` add up to digamma(count + alpha) - digamma(alpha)."""
    document = shard.document
    for d in range(0, len(document), LANES):
        store(document, d, splat(0))
    for token in range(start, end):
        topic = uint64(chain.assigned[uint64(token)])
        shard.evidence[topic] += float32(1) / (document[topic] + chain.alpha[topic])
        document[topic] += float32(1)


@kernel
def _apply(counts: Ids, stride: int, sizes: Offsets, moves: Ids) -> None:
    for at in range(len(moves)):
        row, old, new = moves[at, 0] * stride, moves[at, 1], moves[at, 2]
        counts[uint64(row + old)] -= 1
        counts[uint64(row + new)] += 1
        sizes[uint64(old)] -= 1
        sizes[uint64(new)] += 1
