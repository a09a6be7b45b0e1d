"""A vector for each document: PV-DBOW (Le and Mikolov 2014)."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.encoder import Encoder
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Offsets
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError
from firth.io import storage
from firth.io.files import Location
from firth.models.sgd.interfaces import enter, learn, leave, predict
from firth.models.sgd.rows import stride_for
from firth.models.sgd.sequences import TokenBatch, TokenRuns
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.word2vec.inference import FrozenOutputs, infer
from firth.models.word2vec.models import Word2Vec
from firth.models.word2vec.task import SlidingTask
from firth.native.jit import implements
from firth.native.simd import Vector
from firth.vectors import Vectors
from firth.vectors.formats import native

KIND = "doc2vec"
VERSION = 1


@dataclass(eq=False, repr=False, kw_only=True)
class Doc2Vec(Word2Vec):
    """A document's vector predicts its words, while skip-gram trains the words' vectors beside it.

    After `fit`, `vectors_` has the documents under their ids, and `word_vectors_` the words, in the
    same space. `transform` gives vectors to new texts. A document with no word of the vocabulary
    has a vector of zeros.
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

    def transform(self, documents: CorpusLike) -> Floats:
        """A vector for each new text, as gensim's `infer_vector`. A text always gets the same."""
        learn = partial(infer, self.outputs_, self)
        return np.concatenate(self._encoder.map(documents, learn, self.threads))

    def save(self, location: Location) -> None:
        """Store all that `transform` needs, which `vectors_.save` does not."""
        documents, words = native.stored(self.vectors_), native.stored(self.word_vectors_)
        vocabulary, outputs = self._encoder.vocabulary, self.outputs_
        arrays: dict[str, Array] = {
            **vocabulary.arrays("targets"),
            "counts": vocabulary.counts,
            "outputs": outputs.rows,
            "biases": outputs.biases,
        }
        own = storage.Part(arrays, {"settings": self.stored_settings()})
        whole = own.holding("documents", documents).holding("words", words)
        storage.save(location, KIND, VERSION, *whole)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open what `save` wrote."""
        stored = storage.load(location, KIND, VERSION)
        model = cls().set_params(**stored.field("settings", dict))
        model.check_settings()
        model.vectors_, model.word_vectors_ = (
            Vectors(**native.restore(stored.part(name))._asdict())
            for name in ("documents", "words")
        )
        targets = Vocabulary.restore(stored, "targets")
        size, stride = len(targets), stride_for(int(model.dim))
        counts = stored.indices("counts", np.int64, [size], 2**48)
        if not size or counts.min() < 1 or (np.diff(counts) > 0).any():
            raise stored.damaged("its counts are not positive and in falling order")
        if model.word_vectors_.rule is None:
            raise stored.damaged("it has no word rule")
        model._encoder = Encoder(model.word_vectors_.rule, Vocabulary(targets.strings, counts))
        rows = stored.array("outputs", np.float32, [size, stride])
        biases = stored.array("biases", np.float32, [size])
        model.outputs_ = FrozenOutputs.of(model, counts, rows.copy(), biases.copy())
        return model

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        self.word_vectors_ = super()._learn(corpus)
        tables, counts = vars(self).pop("_tables"), corpus.vocabulary.counts
        biases = tables.get("biases", np.zeros(len(counts), np.float32))
        self.outputs_ = FrozenOutputs.of(self, counts, tables["outputs"].copy(), biases.copy())
        self._encoder = Encoder(corpus.rule, corpus.vocabulary)
        matrix = tables["documents"].copy()
        return Vectors(map(str, range(len(matrix))), matrix, info=self.word_vectors_.info)

    def _task(self, corpus: EncodedCorpus, threads: int) -> SlidingTask:
        counts, offsets = corpus.vocabulary.counts, corpus.documents.offsets
        runs = TokenRuns.of(corpus.documents, counts, self.subsample, int(self.window))._replace(
            fewest=1
        )
        task = SlidingTask(self, corpus, runs, counts, threads)
        task.limit_overlap()
        table = task.add_table("documents", len(corpus.documents), int(self.dim))
        self._tables = task.tables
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
