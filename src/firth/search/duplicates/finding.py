"""`near_duplicates`: threads or workers sketch the documents, and this process groups them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from firth.analysis.encoder import reading
from firth.arrays import Array, Offsets
from firth.core.executor import ClusterLike, check_cluster
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.workers import map_shards, thread_count
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.mapping import map_blocks
from firth.errors import InputError, check_integer, check_number
from firth.io.spool import Spool
from firth.rules import analyzer_for
from firth.search.duplicates import minhash
from firth.search.duplicates.cosine import group_vectors, is_near
from firth.search.duplicates.shingles import Shingler
from firth.search.settings import COSINE_THRESHOLD, JACCARD_THRESHOLD, SHINGLE_WORDS

if TYPE_CHECKING:
    from firth.vectors.encoders import EncoderLike, TextEncoder

OVERLAPS = -1
MAX_DOCUMENTS = 2**31 - 1
_MAX_SHINGLE_WORDS = 100

Test = Callable[..., Array]


class Sketches(NamedTuple):
    """A row for each document of a batch, and which of them overlap the test set."""

    rows: Array
    overlaps: Array
    text_bytes: int


def near_duplicates(
    corpus: CorpusLike,
    threshold: float | None = None,
    *,
    ngrams: int = SHINGLE_WORDS,
    encoder: "EncoderLike | None" = None,
    against: CorpusLike | None = None,
    threads: int | None = None,
    cluster: ClusterLike = None,
    progress: bool = False,
) -> Offsets:
    """For each document, the position of the first of its group, or -1 if it overlaps `against`.

    >>> near_duplicates(["A red fox.", "An owl", "a red fox"]).tolist()
    [0, 1, 0]

    Every document of a group is like its first, so small changes never add up to a false copy.

    Parameters
    ----------
    threshold
        The least Jaccard similarity of two documents' n-grams, by default 0.8. With an `encoder`,
        the least cosine, by default 0.9.
    ngrams
        The words in an n-gram.
    encoder
        As for `VectorSearch`, to find paraphrases.
    against
        A test set. A document overlaps it if `threshold` of the n-grams of one test document are
        in it, or of its own are in one test document. With an `encoder`, their cosine decides.
    """
    if threshold is None:
        threshold = JACCARD_THRESHOLD if encoder is None else COSINE_THRESHOLD
    check_number("threshold", threshold, minhash.LEAST_THRESHOLD, 1)
    check_integer("ngrams", ngrams, 1, _MAX_SHINGLE_WORDS)
    check_cluster(cluster)
    documents, workers = as_corpus(corpus), thread_count(threads)
    tests = None if against is None else as_corpus(against)
    read = partial(_read, documents, threads, cluster, progress)
    if encoder is None:
        sketch = _word_sketcher(documents, tests, int(ngrams), threshold, workers)
        rows, overlaps = read(sketch, np.uint8)
        firsts = minhash.group_signatures(rows, threshold, workers)
    else:
        rows, overlaps = read(_vector_sketcher(documents, tests, encoder, threshold), np.float32)
        with progress_bar("Comparing", len(rows), progress) as advance:
            firsts = group_vectors(rows, threshold, workers, advance)
    firsts[overlaps] = OVERLAPS
    return firsts


def _read(
    corpus: Corpus,
    threads: int | None,
    cluster: ClusterLike,
    progress: bool,
    sketch: Callable[[Batch], Sketches],
    dtype: DTypeLike,
) -> tuple[Array, Array]:
    """The row of a document that overlaps is made zeros, so that no other is grouped with it."""
    masks, count, total = [np.zeros(0, bool)], 0, corpus.size_hint if progress else None
    with Spool(dtype) as spool, progress_bar("Reading", total, progress) as advance:
        for rows, overlaps, size in map_blocks(sketch, Corpus.batches, corpus, threads, cluster):
            if (count := count + len(rows)) > MAX_DOCUMENTS:
                raise InputError(f"at most {MAX_DOCUMENTS:,} documents can be compared at once")
            spool.append((rows * ~overlaps[:, None] if overlaps.any() else rows).ravel())
            masks.append(overlaps)
            advance(size)
        return spool.map().reshape(count, len(spool) // max(count, 1)), np.concatenate(masks)


def _word_sketcher(
    corpus: Corpus, tests: Corpus | None, ngrams: int, threshold: float, threads: int
) -> Callable[[Batch], Sketches]:
    analyzer, test = analyzer_for(corpus), None
    if tests is not None:
        from firth.search.duplicates.overlap import OverlapTest

        of_tests = Shingler(reading(analyzer, tests), ngrams)
        batches = map_shards(lambda b: of_tests.map(b.texts, Ragged.copy), tests.batches(), threads)
        blocks = [block for batch in batches for block in batch]
        _check_tests(sum(len(block.values) for block in blocks))
        test = OverlapTest(Ragged.concatenate(blocks), threshold)
    return partial(_sketch_words, Shingler(reading(analyzer, corpus), ngrams), test)


def _sketch_words(shingler: Shingler, test: Test | None, batch: Batch) -> Sketches:
    def sketch(shingles: Ragged) -> tuple[Array, Array]:
        return minhash.signatures(shingles), _tested(test, shingles)

    rows, overlaps = map(np.concatenate, zip(*shingler.map(batch.texts, sketch), strict=True))
    return Sketches(rows, overlaps, batch.size)


def _vector_sketcher(
    corpus: Corpus, tests: Corpus | None, source: "EncoderLike", threshold: float
) -> Callable[[Batch], Sketches]:
    from firth.search.sampling import spread_sample
    from firth.vectors.encoders import as_encoder
    from firth.vectors.measures import unit

    encoder, test = as_encoder(source, partial(spread_sample, corpus)), None
    if tests is not None:
        rows = unit(encoder.transform(tests))
        _check_tests(len(rows))
        test = partial(is_near, rows, threshold)
    return partial(_sketch_vectors, encoder, corpus.tokenized, test)


def _sketch_vectors(
    encoder: "TextEncoder", tokenized: bool, test: Test | None, batch: Batch
) -> Sketches:
    from firth.search.sampling import documents_of
    from firth.vectors.measures import unit

    rows = unit(encoder.transform(documents_of(batch, tokenized)))
    return Sketches(rows, _tested(test, rows), batch.size)


def _tested(test: Test | None, documents: Ragged | Array) -> Array:
    return test(documents) if test else np.zeros(len(documents), bool)


def _check_tests(size: int) -> None:
    if not size:
        raise InputError("the test set is empty, so nothing could overlap it")
