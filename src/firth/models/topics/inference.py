"""The mix of topics in a document, once the topics are known."""

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, aligned_zeros
from firth.counts.csr import Csr
from firth.models.sgd.rows import clear_row, copy_row, stride_for
from firth.native.jit import kernel
from firth.native.simd import LANES, absolute, load, splat, store, total

_MOST_PASSES = 50
_TOLERANCE = 1e-3


class CollapsedInference:
    """CVB0 (Asuncion et al. 2009): what a Gibbs sampler gives on average, with no random draws.

    `probabilities` has a row for each word, and a column for each topic.
    """

    def __init__(self, probabilities: Array, alpha: Array) -> None:
        terms, self._topics = probabilities.shape
        rows = aligned_zeros((terms + 1, stride_for(self._topics)), np.float32)
        rows[:-1, : self._topics] = probabilities / probabilities.sum(1, keepdims=True)
        rows[-1, : self._topics] = alpha
        self._words, self._alpha = rows[:-1].ravel(), rows[-1]

    def __call__(self, counts: Csr) -> Floats:
        stride, lengths = len(self._alpha), counts.lengths
        mixes = np.zeros((counts.height, stride), np.float32)
        shares = np.empty((lengths.max(initial=0) + 1) * stride, np.float32)
        _infer(self._words, self._alpha, counts, shares, mixes)
        mixes = mixes[:, : self._topics].clip(0) + self._alpha[: self._topics]
        mixes[lengths == 0] = 1
        return np.asarray(mixes / mixes.sum(1, keepdims=True))


class VariationalInference:
    """The step that goes with topics from variational Bayes, as version 2 of the file has them."""

    def __init__(self, weights: Array, alpha: float) -> None:
        self._weights, self._alpha = weights, alpha

    def __call__(self, counts: Csr) -> Floats:
        from scipy.special import digamma
        from sklearn.decomposition import LatentDirichletAllocation

        weights, model = self._weights, LatentDirichletAllocation(len(self._weights))
        if not counts.height:
            return np.zeros((0, len(weights)), np.float32)
        model.components_, model.doc_topic_prior_ = weights, self._alpha
        expected_logs = digamma(weights) - digamma(weights.sum(1, keepdims=True))
        model.exp_dirichlet_component_ = np.exp(expected_logs)
        return np.asarray(model.transform(counts.to_scipy().astype(np.float64)), np.float32)


@kernel
def _infer(words: Floats, alpha: Floats, counts: Csr, shares: Floats, mixes: Floats) -> None:
    """Each document's expected tokens in each topic.

    `shares` has a row for the mix before a pass, and then each word's probabilities of the topics.
    """
    stride = len(alpha)
    for row in range(len(mixes)):
        mix, first, end = mixes[row], counts.offsets[row], counts.offsets[row + 1]
        clear_row(shares, 0, (end - first + 1) * stride)
        for _ in range(_MOST_PASSES):
            copy_row(shares, 0, mix, 0, stride)
            length = float32(0)
            for at in range(first, end):
                word, count = counts.columns[uint64(at)] * stride, counts.values[uint64(at)]
                own, weights = (at - first + 1) * stride, splat(0)
                for d in range(0, stride, LANES):
                    others = absolute(load(mix, d) - load(shares, own + d))
                    weights += (others + load(alpha, d)) * load(words, word + d)
                scale = float32(1) / total(weights)
                for d in range(0, stride, LANES):
                    old = load(shares, own + d)
                    others = absolute(load(mix, d) - old)
                    new = (others + load(alpha, d)) * load(words, word + d) * scale
                    store(shares, own + d, new)
                    store(mix, d, load(mix, d) + (new - old) * count)
                length += count
            change = splat(0)
            for d in range(0, stride, LANES):
                change += absolute(load(mix, d) - load(shares, d))
            if total(change) <= _TOLERANCE * length:
                break
