"""Improving vectors after training."""

from dataclasses import replace

import numpy as np

from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Ids, Offsets
from firth.models.word2vec.lexicon import Morphemes
from firth.vectors.measures import lengths, unit
from firth.vectors.ngrams import NGrams

CONTEXT_SCALE = 0.4
POOLED_SHARE = 0.3
_WEIGHT_POWER = 0.75
_BLOCK = 1 << 13


def blend(words: Floats, contexts: Floats) -> None:
    """Add context vectors, which tell what occurs together, to word vectors: what is alike."""
    if spread := _spread(contexts):
        words += contexts * (CONTEXT_SCALE * _spread(words) / spread)


def whiten(
    matrix: Floats, ngrams: NGrams | None, vocabulary: Vocabulary, power: float
) -> NGrams | None:
    """Centre `matrix` in place, and even out its variances: not at all at power 0, fully at 1.

    Frequent words count for more in both (Yokoi et al. 2024). Returns n-grams that fit the result.
    """
    weights = vocabulary.counts**_WEIGHT_POWER
    weights /= weights.sum()
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(matrix), _BLOCK)]
    matrix -= sum(weights[block] @ matrix[block] for block in blocks)
    covariance = sum((matrix[block].T * weights[block]) @ matrix[block] for block in blocks)
    variances, axes = np.linalg.eigh(covariance)
    # With fewer words than dimensions some axes hold only rounding, which must not be blown up.
    relative = (variances / (variances.mean() or 1)).clip(1e-4)
    transform: Array = ((axes * relative ** (-power / 2)) @ axes.T).astype(np.float32)
    for block in blocks:
        matrix[block] = matrix[block] @ transform
    if not ngrams:
        return ngrams
    centre = np.average(ngrams.vectors(vocabulary.words[:_BLOCK]), 0, weights[:_BLOCK])
    return replace(ngrams, matrix=(ngrams.matrix[:] - centre.astype(np.float32)) @ transform)


def pool_forms(matrix: Floats, morphemes: Morphemes, counts: Offsets) -> None:
    """Turn each row, in place, towards the sum of a vector for its stem and one for its ending.

    So each form of a word learns from the uses of all. The rows keep their lengths.
    """
    sizes, weights = lengths(matrix)[:, None], (counts**0.25).astype(np.float32)
    bare = unit(matrix)
    bare -= _means(bare, morphemes.endings, weights)[morphemes.endings]
    stems = _means(bare, morphemes.stems, weights)
    for start in range(0, len(matrix), _BLOCK):
        block = slice(start, start + _BLOCK)
        step = POOLED_SHARE * (stems[morphemes.stems[block]] - bare[block])
        matrix[block] = unit(unit(matrix[block]) + step) * sizes[block]


def _means(rows: Floats, groups: Ids, weights: Floats) -> Floats:
    from scipy.sparse import csr_array

    shares = weights / np.bincount(groups, weights).astype(np.float32)[groups]
    means: Floats = csr_array((shares, (groups, np.arange(len(groups))))) @ rows
    return means


def _spread(matrix: Floats) -> float:
    """The root of the mean squared distance of the rows from their mean."""
    squares = np.einsum("ij,ij->i", matrix, matrix).mean(dtype=np.float64)
    mean = matrix.mean(0, dtype=np.float64)
    return float(np.sqrt(max(0.0, squares - mean @ mean)))
