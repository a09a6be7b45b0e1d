"""What every method that learns word vectors from a corpus has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

from firth.analysis.encoded import EncodedCorpus, encode_corpus
from firth.core.estimator import Estimator
from firth.core.executor import check_cluster, connect
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.phrases import MAX_PASSES, Phrases
from firth.errors import InputError, check_integer
from firth.models.settings.vectors import VectorSettings
from firth.rules import analyzer_for
from firth.vectors import Vectors

MAX_TRAINED_DIM = 10_000
MAX_WINDOW = 500
CLUSTER_METHODS = ("skipgram", "cbow", "fasttext", "vlbl", "glove", "svd")
NO_CONTEXTS = (
    "no document has two words of the vocabulary, so no word has a context: "
    "if the text has one word a line, set document to paragraph or file"
)


@dataclass(eq=False, repr=False, kw_only=True)
class VectorModel(VectorSettings, Estimator, ABC):
    """A method that learns `vectors_` from a corpus. A subclass supplies `_learn`."""

    method: ClassVar[str]

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        """Learn `vectors_`."""
        self.check_settings()
        with connect(self.cluster, self.threads) as executor:
            return self.fit_encoded(self.encode(corpus, executor=executor))

    def fit_encoded(self, corpus: EncodedCorpus) -> Self:
        """As `fit`, from a corpus that is already read, so that several models can share it."""
        self.check_settings()
        if self.cluster is not None and corpus.ids.executor.in_process:
            raise InputError("a cluster reads the corpus itself: call fit, or leave cluster unset")
        self.vectors_ = self._learn(corpus)
        return self

    def encode(self, corpus: CorpusLike, **options: Any) -> EncodedCorpus:
        """Read a corpus. `options` override what the settings pass to `encode_corpus`."""
        limits = {"min_count": self.min_count, "max_words": self.max_words, **options}
        threads, executor = thread_count(self.threads), limits.pop("executor", None)
        text = as_corpus(corpus)
        encoded = encode_corpus(
            text,
            replace(analyzer_for(text), marks_breaks=self.phrases > 0),
            threads=threads,
            executor=executor,
            progress=self.progress,
            **({} if self.phrases else limits),
        )
        if not encoded.vocabulary and (not encoded.tokens or self.phrases):
            raise InputError("the corpus is empty: it has no words")
        if self.phrases:
            encoded = (
                Phrases(passes=self.phrases, threads=threads).fit_join(encoded).restricted(**limits)
            )
        if not encoded.vocabulary:
            raise InputError(
                f"none of the corpus's {encoded.tokens:,} words occurs often enough: "
                "lower min_count, or give more text"
            )
        return encoded

    def check_settings(self) -> None:
        check_integer("dim", self.dim, 1, MAX_TRAINED_DIM)
        check_integer("min_count", self.min_count, 0)
        check_integer("phrases", self.phrases, 0, MAX_PASSES)
        check_integer("seed", self.seed, 0)
        if self.max_words is not None:
            check_integer("max_words", self.max_words, 1)
        thread_count(self.threads)
        if self.cluster is not None:
            self._check_cluster()

    def _check_cluster(self) -> None:
        if self.method not in CLUSTER_METHODS:
            raise InputError(
                f"{self.method} does not run on a cluster; {', '.join(CLUSTER_METHODS)} do"
            )
        if self.phrases:
            raise InputError(
                "phrases are not found on a cluster: fit Phrases to a sample, and give the corpus "
                "words=phrases.rule_"
            )
        check_cluster(self.cluster)

    def stored_settings(self) -> dict[str, Any]:
        stored = (setting.name for setting in fields(self) if setting.metadata.get("stored", True))
        return {name: getattr(self, name) for name in stored}

    @abstractmethod
    def _learn(self, corpus: EncodedCorpus) -> Vectors: ...

    def described(self, corpus: EncodedCorpus, **details: Any) -> dict[str, Any]:
        """The `info` of this model's vectors."""
        return {
            "method": self.method,
            "settings": self.stored_settings(),
            "corpus": {"documents": len(corpus.ids), "tokens": corpus.tokens},
            **details,
        }

    def _labelled(self, corpus: EncodedCorpus, matrix: Any, **details: Any) -> Vectors:
        """A row for each word of the corpus, with all that describes how they were made."""
        words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
        info = self.described(corpus, **details)
        return Vectors(words, matrix, counts=counts, rule=corpus.rule, info=info)
