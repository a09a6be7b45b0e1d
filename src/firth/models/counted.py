"""The counts from which GloVe and SVD start."""

from firth.analysis.encoded import EncodedCorpus
from firth.counts.cooccurrence import Context, count_contexts
from firth.counts.csr import Csr
from firth.errors import InputError
from firth.models.base import NO_CONTEXTS


def context_counts(
    corpus: EncodedCorpus, context: Context, budget: int, threads: int, progress: bool
) -> Csr:
    counts = count_contexts(corpus.ids, len(corpus.vocabulary), context, budget, threads, progress)
    if not len(counts.values):
        raise InputError(NO_CONTEXTS)
    return counts
