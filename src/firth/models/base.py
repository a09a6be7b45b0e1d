"""What every method that learns word vectors from a corpus has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from firth.core.errors import InputError, check_integer
from firth.core.estimator import Estimator
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.encoded import EncodedCorpus, encode_corpus
from firth.vectors import Vectors

MAX_DIM = 10_000
MAX_WINDOW = 500

# These say how a model is run, not what it is, so they are not stored with it.
_UNSTORED = {"threads", "progress"}


@dataclass(eq=False, repr=False, kw_only=True)
class VectorModel(Estimator, ABC):
    """
    Parameters
    ----------
    dim
        The length of a vector.
    min_count
        Words with fewer uses are left out.
    max_words
        Keep at most this many of the most frequent words.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    method: ClassVar[str]

    dim: int = 100
    min_count: int = 5
    max_words: int | None = None
    seed: int = 0
    threads: int | None = None
    progress: bool = False

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        """Learn `vectors_`."""
        self.check_settings()
        return self.fit_encoded(self.encode(corpus))

    def fit_encoded(self, corpus: EncodedCorpus) -> Self:
        """As `fit`, from a corpus that is already read, so that several models can share it."""
        self.check_settings()
        self.vectors_ = self._learn(corpus)
        return self

    def encode(self, corpus: CorpusLike) -> EncodedCorpus:
        encoded = encode_corpus(
            as_corpus(corpus),
            min_count=self.min_count,
            max_words=self.max_words,
            threads=thread_count(self.threads),
            progress=self.progress,
        )
        if not encoded.tokens:
            raise InputError("the corpus is empty: it has no words")
        if not encoded.vocabulary:
            raise InputError(
                f"none of the corpus's {encoded.tokens:,} words occurs {self.min_count} times: "
                "lower min_count, or give more text"
            )
        return encoded

    def check_settings(self) -> None:
        check_integer("dim", self.dim, 1, MAX_DIM)
        check_integer("min_count", self.min_count, 0)
        check_integer("seed", self.seed, 0)
        if self.max_words is not None:
            check_integer("max_words", self.max_words, 1)
        thread_count(self.threads)

    @abstractmethod
    def _learn(self, corpus: EncodedCorpus) -> Vectors: ...

    def _labelled(self, corpus: EncodedCorpus, matrix: Any, **details: Any) -> Vectors:
        """A row for each word of the corpus, with all that describes how they were made."""
        info = {
            "method": self.method,
            "settings": {k: v for k, v in self.get_params().items() if k not in _UNSTORED},
            "corpus": {"documents": len(corpus.documents), "tokens": corpus.tokens},
            **details,
        }
        vocabulary = corpus.vocabulary
        return Vectors(
            vocabulary.words, matrix, counts=vocabulary.counts, rule=corpus.rule, info=info
        )
