"""The variants of TF-IDF."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from firth.arrays import Array, Offsets
from firth.core.workers import map_shards
from firth.counts.csr import Csr
from firth.errors import check_choice, check_number

TF = ("raw", "binary", "power", "share", "log", "sublinear", "augmented")
NORMS = ("l2", "l1", "none")

# Each takes the number of documents, those with each term, and the logarithm.
IDF: dict[str, Callable[[int, Array, Callable[[Array], Array]], Array]] = {
    "sklearn": lambda total, n, log: log((1 + total) / (1 + n)) + 1,
    "none": lambda total, n, log: np.ones(len(n)),
    "plain": lambda total, n, log: log(total / n),
    "plus-one": lambda total, n, log: log(total / n) + 1,
    "smooth": lambda total, n, log: log(total / (1 + n)) + 1,
    # Each document adds the logarithm of the greatest n among its terms.
    "max": lambda total, n, log: -log(1.0 + n),
    # A term in every document would get minus infinity, and is given 0.
    "probabilistic": lambda total, n, log: log(np.where(n < total, total - n, n) / n),
}


@dataclass(frozen=True)
class Weighting:
    """One variant of TF-IDF. `firth.Tfidf` describes the settings."""

    tf: str = "raw"
    idf: str = "sklearn"
    norm: str | None = "l2"
    tf_power: float = 0.5
    tf_floor: float = 0.5
    log_base: float = math.e

    def __post_init__(self) -> None:
        check_choice("tf", self.tf, TF)
        check_choice("idf", self.idf or "none", IDF)
        check_choice("norm", self.norm or "none", NORMS)
        check_number("tf_power", self.tf_power, 0, 2)
        check_number("tf_floor", self.tf_floor, 0, 1)
        check_number("log_base", self.log_base, 1.01, 1000)

    def inverse_frequencies(self, frequencies: Offsets, documents: int) -> Array:
        return IDF[self.idf or "none"](documents, frequencies, self._log)

    def apply(
        self, counts: Csr, lengths: Array, frequencies: Offsets, idf: Array, threads: int
    ) -> None:
        """Turn counts into weights, in place. `lengths` has the number of each document's terms."""

        def weigh(rows: slice) -> None:
            block = counts.rows(rows)
            columns = block.columns.astype(np.intp)
            weights = idf.take(columns)
            if self.idf == "max":
                greatest = block.by_row(np.maximum, frequencies.take(columns))
                weights += self._log(block.spread(greatest))
            weights *= self._term_frequencies(block, lengths[rows])
            if self.norm in ("l1", "l2"):
                is_l2 = self.norm == "l2"
                sums = block.by_row(np.add, np.square(weights) if is_l2 else np.abs(weights))
                sums[sums == 0] = 1
                weights *= block.spread(sums ** (-0.5 if is_l2 else -1))
            block.values[:] = weights

        blocks = counts.blocks()
        for _ in map_shards(weigh, blocks, max(1, min(threads, len(blocks)))):
            pass

    def _term_frequencies(self, block: Csr, lengths: Array) -> Array | float:
        if self.tf in ("raw", "binary"):
            return block.values if self.tf == "raw" else 1.0
        counts: Array = block.values.astype(np.float64)
        if self.tf == "power":
            return counts**self.tf_power
        if self.tf in ("log", "sublinear"):
            return self._log(1 + counts) if self.tf == "log" else 1 + self._log(counts)
        counts /= block.spread(lengths if self.tf == "share" else block.by_row(np.maximum, counts))
        return counts if self.tf == "share" else self.tf_floor + (1 - self.tf_floor) * counts

    def _log(self, values: Array) -> Array:
        logarithms: Array = np.log(values) / math.log(self.log_base)
        return logarithms
