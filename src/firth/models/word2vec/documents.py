"""A vector for each document: PV-DBOW (Le and Mikolov 2014)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Floats, Offsets
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError
from firth.models.sgd.interfaces import enter, learn, leave, predict
from firth.models.sgd.sequences import TokenBatch, TokenRuns
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.word2vec.models import Word2Vec
from firth.models.word2vec.task import SlidingTask
from firth.native.jit import implements
from firth.native.simd import Vector
from firth.vectors import Vectors


@dataclass(eq=False, repr=False, kw_only=True)
class Doc2Vec(Word2Vec):
    """A document's vector predicts its words, while skip-gram trains the words' vectors beside it.

    After `fit`, `vectors_` has the documents under their ids, and `word_vectors_` the words, in the
    same space. A document with no word of the vocabulary has a vector of zeros.
    """

    method = "doc2vec"
    learns_only_words = False

    epochs: int = 20

    def check_settings(self) -> None:
        super().check_settings()
        if self.positional or self.whiten is not None:
            raise InputError("positional and whiten do not apply to document vectors")

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        self.check_settings()
        text = as_corpus(corpus).repeatable()
        ids: dict[str, None] = {}
        for document in text.documents():
            if (name := str(document.id)) in ids:
                raise InputError(f"two documents have the id {name!r}; name a unique id_field")
            ids[name] = None
        super().fit(text)
        self.vectors_ = Vectors(ids, self.vectors_.matrix, info=self.vectors_.info)
        return self

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        self.word_vectors_ = super()._learn(corpus)
        matrix = vars(self).pop("_documents").copy()
        return Vectors(map(str, range(len(matrix))), matrix, info=self.word_vectors_.info)

    def _task(self, corpus: EncodedCorpus, threads: int) -> SlidingTask:
        counts, offsets = corpus.vocabulary.counts, corpus.documents.offsets
        runs = TokenRuns.of(corpus.documents, counts, self.subsample, int(self.window))._replace(
            fewest=1
        )
        task = SlidingTask(self, corpus, runs, counts, threads)
        task.limit_overlap()
        table = task.add_table("documents", len(corpus.documents), int(self.dim))
        self._documents = table.matrix
        rows = (np.searchsorted(offsets, runs.bounds[:-1], "right") - 1) * task.stride

        def window(thread: int) -> _DocumentWindow:
            tokens = SkipGramWindow.allocate(runs.radius, task.stride)
            return _DocumentWindow(tokens, table.values, rows)

        return task.with_windows(window)


class _DocumentWindow(NamedTuple):
    tokens: SkipGramWindow
    documents: Floats
    """Shared by all threads, as two are seldom in the same document."""
    rows: Offsets
    """The document of each run."""


@implements(enter, _DocumentWindow)
def _enter(window: _DocumentWindow, inputs: Any, token: int, word: int) -> None:
    enter(window.tokens, inputs, token, word)


@implements(learn, _DocumentWindow)
def _learn(
    window: _DocumentWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    losses, count = learn(window.tokens, loss, batch, centre, rate)
    row = window.rows[batch.runs[centre] :]
    return losses + predict(
        loss, centre, batch.words[centre], window.documents, row, 1, rate
    ), count + 1


@implements(leave, _DocumentWindow)
def _leave(window: _DocumentWindow, inputs: Any, token: int, word: int) -> None:
    leave(window.tokens, inputs, token, word)
