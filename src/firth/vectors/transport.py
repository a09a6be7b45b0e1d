"""Word mover's distance (Kusner et al. 2015)."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from firth.analysis.analyzer import DEFAULT_WORDS
from firth.arrays import Array
from firth.errors import InputError, import_extra
from firth.vectors.measures import unit
from firth.vectors.table import VectorTable

MAX_DISTINCT_WORDS = 5000
_MAX_STEPS = 10**9


def word_movers_distance(
    table: VectorTable, first: str | Iterable[str], second: str | Iterable[str]
) -> float:
    from scipy.spatial.distance import cdist

    transport = import_extra("ot", "wmd")
    table.check_finite()
    (sources, supply), (targets, demand) = _histogram(table, first), _histogram(table, second)
    if not len(supply) or not len(demand):
        return math.inf
    return float(transport.emd2(supply, demand, cdist(sources, targets), numItermax=_MAX_STEPS))


def _histogram(table: VectorTable, text: str | Iterable[str]) -> tuple[Array, Array]:
    """The unit vector of each distinct word that has one, and its share of those words' uses."""
    if isinstance(text, str):
        from firth.analysis.encoder import term_lister

        text = term_lister(table.rule or DEFAULT_WORDS).of([text])[0]
    uses = Counter(text)
    for word in uses:
        if not isinstance(word, str):
            raise InputError(f"a text must be a string or a list of words, and {word!r} is no word")
    words = [word for word in uses if table.ngrams is not None or word in table]
    if len(words) > MAX_DISTINCT_WORDS:
        raise InputError(
            f"a text has {len(words):,} distinct words, and word mover's distance allows "
            f"{MAX_DISTINCT_WORDS:,}: compare sentence vectors instead"
        )
    rows = table.lookup(words).astype(np.float64)
    has_vector = rows.any(axis=1)
    counts = np.array([uses[word] for word in words], np.float64)[has_vector]
    return unit(rows[has_vector]), counts / (counts.sum() or 1)
