"""A corpus's documents as an encoder takes them: a batch of them, or a sample to fit it to."""

from typing import Any

from firth.core.blocks import TOKEN_END
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus

_FITTED_DOCUMENTS = 200_000


def documents_of(batch: Batch, tokenized: bool) -> list[Any]:
    """A batch's texts or token lists."""
    if not tokenized:
        return batch.texts.decode()
    return [[*map(bytes.decode, text.split(TOKEN_END)[:-1])] for text in batch.texts.to_bytes()]


def spread_sample(corpus: Corpus) -> list[Any]:
    """All the documents, or evenly spread ones if they are many."""
    sample: list[Any] = []
    seen, step = 0, 1
    for batch in corpus.repeatable().batches():
        sample += documents_of(batch, corpus.tokenized)[-seen % step :: step]
        seen += len(batch)
        while len(sample) > _FITTED_DOCUMENTS:
            sample, step = sample[::2], 2 * step
    return sample
