"""Skip-gram on given (word, context) pairs, such as dependencies (Levy and Goldberg 2014)."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.generated import ranked_ids
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Offsets
from firth.core.ragged import Ragged
from firth.corpus.corpus import CorpusLike
from firth.errors import InputError
from firth.io.spool import spooled
from firth.models.sgd.interfaces import enter, learn, leave
from firth.models.sgd.sequences import TokenBatch, TokenRuns
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.word2vec.models import Word2Vec
from firth.models.word2vec.task import SlidingTask
from firth.native.jit import implements
from firth.native.simd import Vector, splat

_CHUNK = 1 << 22
_FIXED = "window subsample positional ngrams morphemes result start phrases"


@dataclass(eq=False, repr=False, kw_only=True)
class Pairs(Word2Vec):
    """Each document is a word and then one context of it. Only the words get vectors.

    `min_count` applies to words and to contexts apart. There is no window, and no subsampling.
    """

    method = "pairs"

    window: int = 1
    subsample: float = 0

    def check_settings(self) -> None:
        super().check_settings()
        fixed = Pairs()
        given = self.get_params() | {"ngrams": self.ngram_lengths}
        for name in _FIXED.split():
            if given[name] != getattr(fixed, name):
                raise InputError(f"{name} does not apply to training on pairs")

    def encode(self, corpus: CorpusLike, **options: Any) -> EncodedCorpus:
        return super().encode(corpus, min_count=1, max_words=None)

    def _task(self, corpus: EncodedCorpus, threads: int) -> SlidingTask:
        _check_pairs(corpus.documents.offsets)
        pairs = corpus.documents.values.reshape(-1, 2)
        limits = len(corpus.vocabulary), self.min_count
        words, word_counts, word_ids = ranked_ids(pairs[:, 0], *limits, self.max_words)
        contexts, context_counts, context_ids = ranked_ids(pairs[:, 1], *limits, None)

        def frequent_pairs(start: int) -> Ragged:
            word, context = pairs[start : start + _CHUNK].T
            new = np.stack([word_ids[word], context_ids[context]], axis=1)
            kept = new[(new >= 0).all(axis=1)]
            return Ragged(kept.ravel(), 2 * np.arange(len(kept) + 1))

        documents = spooled(map(frequent_pairs, range(0, len(pairs), _CHUNK)))
        if not len(documents):
            raise InputError(f"no pair has a word and a context that occur {self.min_count} times")
        vocabulary = Vocabulary([corpus.vocabulary.words[word] for word in words], word_counts)
        runs = TokenRuns.of(documents, np.ones(max(len(words), len(contexts)), np.int64), 0, 1)
        task = SlidingTask(
            self, replace(corpus, vocabulary=vocabulary), runs, context_counts, threads
        )
        return task.with_windows(lambda _: _PairWindow(SkipGramWindow.allocate(1, task.stride)))


def _check_pairs(offsets: Offsets) -> None:
    for start in range(0, len(offsets), _CHUNK):
        lengths = np.diff(offsets[start : start + _CHUNK + 1])
        for wrong in np.flatnonzero((lengths != 2) & (lengths != 0)):
            raise InputError(
                f"document {start + wrong + 1} has {lengths[wrong]} words, not a word and a "
                "context; set words to whitespace if contexts hold punctuation"
            )


class _PairWindow(NamedTuple):
    """Even tokens are words, and odd tokens their contexts."""

    tokens: SkipGramWindow


@implements(enter, _PairWindow)
def _enter(window: _PairWindow, inputs: Any, token: int, word: int) -> None:
    if token % 2 == 0:
        enter(window.tokens, inputs, token, word)


@implements(learn, _PairWindow)
def _learn(
    window: _PairWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    if centre % 2 == 0:
        return splat(0), 0
    losses, count = learn(window.tokens, loss, batch, centre, rate)
    return losses, count


@implements(leave, _PairWindow)
def _leave(window: _PairWindow, inputs: Any, token: int, word: int) -> None:
    if token % 2 == 0:
        leave(window.tokens, inputs, token, word)
