"""t-SNE by openTSNE, on exact cosine neighbours.

Run as a program, this reads rows from standard input and writes frames to standard output.
"""

import io
import os
import sys
from collections.abc import Callable

import numpy as np

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.workers import thread_count
from firth.errors import InputError, import_extra
from firth.explore.layout import pca
from firth.vectors import Vectors

MIN_WORDS = 10
_PERPLEXITY = 15
_EARLY_STEPS, _LATE_STEPS = 150, 350
_STEPS_A_FRAME = 10
_ROWS_A_BLOCK = 2048
_ROWS_A_THREAD = 10_000
_FFT_ROWS = 2500
_ROWS_AT_EQUAL_COST = 100_000
"""At about this size the search, which is quadratic, takes as long as the descent."""

Report = Callable[[float, Array], None]
"""Takes the share of the work that is done, and the points so far."""


def check_size(words: int) -> None:
    if words < MIN_WORDS:
        raise InputError(f"t-SNE needs at least {MIN_WORDS} words, not {words}: use PCA")


def tsne(rows: Array, threads: int, report: Report, seed: int = 0) -> Array:
    """Points in the plane for rows of length 1."""
    check_size(len(rows))
    library = import_extra("openTSNE", "tsne")
    start = pca(rows, 2).points.astype(np.float64)
    searching = len(rows) / (len(rows) + _ROWS_AT_EQUAL_COST)
    k = min(3 * _PERPLEXITY, len(rows) - 1)
    found = _neighbours(rows, k, lambda share: report(share * searching, start))
    affinities = library.affinity.PerplexityBasedNN(
        knn_index=library.nearest_neighbors.PrecomputedNeighbors(*found),
        perplexity=k / 3,
    )
    # The noise separates equal rows, which would otherwise never move apart.
    noise = np.random.default_rng(seed).normal(scale=1e-3, size=start.shape)
    embedding = library.TSNEEmbedding(
        library.initialization.rescale(start + noise),
        affinities,
        negative_gradient_method="fft" if len(rows) >= _FFT_ROWS else "bh",
        ints_in_interval=2,  # A grid half as fine keeps as many neighbours, in a third of the time.
        n_jobs=min(threads, -(-len(rows) // _ROWS_A_THREAD)),
        random_state=seed,
    )
    steps = _EARLY_STEPS + _LATE_STEPS
    for done in range(_STEPS_A_FRAME, steps + 1, _STEPS_A_FRAME):
        # Words form a continuum, which the usual exaggeration of 12 would crush into a dot.
        exaggeration = 4 if done <= _EARLY_STEPS else 1
        embedding.optimize(_STEPS_A_FRAME, exaggeration=exaggeration, inplace=True)
        report(searching + (1 - searching) * done / steps, np.asarray(embedding))
    return np.array(embedding, np.float32)


def tsne_here(rows: Array, progress: bool, seed: int = 0) -> Array:
    """In this process, on every core."""
    shares = [0.0]
    with progress_bar("t-SNE", 1, progress) as advance:

        def report(share: float, points: Array) -> None:
            advance(share - shares[-1])
            shares.append(share)

        return tsne(rows, thread_count(None), report, seed)


def _neighbours(rows: Array, k: int, report: Callable[[float], None]) -> tuple[Array, Array]:
    vectors = Vectors(map(str, range(len(rows))), rows)
    ids, cosines = [], []
    for start in range(0, len(rows), _ROWS_A_BLOCK):
        report(start / len(rows))
        near, scores = vectors.nearest(vectors.words[start : start + _ROWS_A_BLOCK], k)
        ids.append(near.values.reshape(-1, k))
        cosines.append(scores.values.reshape(-1, k))
    return np.vstack(ids), np.sqrt(np.maximum(2 - 2 * np.vstack(cosines, dtype=np.float64), 0))


def _main() -> None:
    from threadpoolctl import threadpool_limits

    def write_frame(share: float, points: Array) -> None:
        """If the server has gone, the broken pipe ends this process too."""
        sys.stdout.buffer.write(np.append(share, points).astype(np.float32).tobytes())
        sys.stdout.buffer.flush()

    if hasattr(os, "nice"):
        os.nice(5)
    threads = int(sys.argv[1])
    with threadpool_limits(threads):
        tsne(np.load(io.BytesIO(sys.stdin.buffer.read())), threads, write_frame)


if __name__ == "__main__":
    _main()
