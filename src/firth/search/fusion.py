"""Fusing the results of several searches: by their scores, or by their ranks."""

from collections.abc import Sequence

import numpy as np

from firth.arrays import Array, Floats
from firth.core.ragged import Ragged
from firth.core.topk import top_k
from firth.counts.csr import Csr
from firth.counts.nearest import top_entries
from firth.errors import InputError, check_number

JUDGED = 10
"""How many of BM25's best documents show how far the vectors can be trusted."""
_LEAST_TRUST = 0.01


def fuse_scores(
    words: Floats, cosines: Floats, has_vector: Array, mean: float, weight: float
) -> Floats:
    """Mix one query's BM25 scores with its cosines, whose mean over the index is `mean`.

    Both are scaled so that the best is 1, from 0 for no match and for the mean cosine. Vectors
    that see nothing in the documents that BM25 likes best are noise for this query, so their
    weight is multiplied by the mean scaled cosine of those documents.
    """
    best = float(cosines.max(initial=-1, where=has_vector))
    meaning = (1 + (cosines - best) / (abs(best - mean) + 1e-6)) * has_vector
    matches = np.flatnonzero(words > 0)
    judged = matches[top_k(words[matches], JUDGED)] if len(matches) else matches
    judged = judged[has_vector[judged]]
    trust = max(float(meaning[judged].mean()), _LEAST_TRUST) if len(judged) else 1.0
    scale = (1 - weight) / float(words.max()) if len(matches) else 0.0
    fused: Floats = scale * words + weight * trust * meaning
    return fused


def fuse(rankings: Sequence[Ragged], k: int = 10, constant: float = 60) -> tuple[Ragged, Ragged]:
    """Reciprocal rank fusion (Cormack et al. 2009) of the indices that several searches returned.

    A document scores the sum of 1 / (constant + its rank from 1) over the rankings that have it.
    """
    from scipy.sparse import csr_array

    check_number("constant", constant, 0, 1e9)
    if len({len(ranking) for ranking in rankings}) != 1:
        raise InputError("each ranking must have a row for each of the same queries")
    width = max(int(ranking.values.max(initial=0)) for ranking in rankings) + 1
    total = csr_array((len(rankings[0]), width))
    for ranking in rankings:
        ranks = np.arange(len(ranking.values)) - np.repeat(ranking.offsets[:-1], ranking.lengths)
        total += csr_array(
            (1 / (constant + 1 + ranks), ranking.values, ranking.offsets), total.shape
        )
    return top_entries(Csr.of(total), k)
