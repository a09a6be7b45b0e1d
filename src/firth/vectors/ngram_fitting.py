"""Character n-grams for vectors that were learned without them, so that unseen words get some."""

import numpy as np

from firth.arrays import Floats
from firth.core.embedding_bag import weighted_sums
from firth.core.ragged import Ragged
from firth.vectors.ngrams import NGrams, common_buckets

_RIDGE = 0.005
_STEPS = 6


def fitted_ngrams(
    words: list[str], matrix: Floats, shape: tuple[int, int, int], min_count: int, threads: int
) -> NGrams:
    """The n-grams whose mean comes closest to each word's vector, by ridge regression.

    `shape` has their least and greatest length and the number of buckets. Conjugate gradients
    solve for all columns together.
    """
    from scipy.sparse import csr_array

    used, by_word, totals = common_buckets(words, *shape, min_count)
    shares = np.repeat(1 / np.maximum(totals, 1), by_word.lengths).astype(np.float32)
    columns = csr_array((shares, by_word.values, by_word.offsets), (len(words), len(used))).tocsc()
    by_ngram = Ragged(columns.indices, columns.indptr)
    # Jacobi's preconditioner: an n-gram of many words takes shorter steps.
    scales = (1 / (np.bincount(by_word.values, shares**2, len(used)) + _RIDGE)).astype(np.float32)

    def to_words(rows: Floats) -> Floats:
        return weighted_sums(rows, by_word, shares, np.ones(len(words)), threads)

    def to_ngrams(rows: Floats) -> Floats:
        return weighted_sums(rows, by_ngram, columns.data, np.ones(len(used)), threads)

    def squares(rows: Floats, weights: Floats | None = None) -> float:
        sums = np.einsum("ij,ij->i", rows, rows)
        return float((sums if weights is None else sums * weights).sum(dtype=np.float64))

    residual = to_ngrams(matrix)
    rows, direction = np.zeros_like(residual), residual * scales[:, None]
    size = squares(residual, scales)
    for _ in range(_STEPS):
        if not size:
            break
        means = to_words(direction)
        step = size / (squares(means) + _RIDGE * squares(direction))
        rows += step * direction
        residual -= step * (to_ngrams(means) + _RIDGE * direction)
        size, before = squares(residual, scales), size
        direction *= size / before
        direction += residual * scales[:, None]
    return NGrams(*shape, used, rows)
