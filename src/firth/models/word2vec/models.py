"""The word2vec family. Skip-gram and CBOW have gensim's defaults, and FastText has fastText's."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.morphemes import Morphology
from firth.arrays import Floats
from firth.core.workers import thread_count
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.models.base import MAX_WINDOW, NO_CONTEXTS
from firth.models.iterative import VectorTask
from firth.models.settings.vectors import DefaultDim, ResultTable, WordLoss
from firth.models.sgd.cbow import CbowWindow
from firth.models.sgd.positional import StructuredWindow, WeightedWindow
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.word2vec.definitions import read_definitions, related_words
from firth.models.word2vec.lexicon import AnnotatedCorpus, Morphemes, topical_svd
from firth.models.word2vec.rounds import ClusterTask
from firth.models.word2vec.task import SlidingModel, SlidingTask
from firth.rules import analyzer_for
from firth.vectors import Vectors
from firth.vectors.measures import unit
from firth.vectors.ngrams import NGrams

MAX_NEGATIVES = 500
MAX_CHARACTER_NGRAM = 32


@dataclass(eq=False, repr=False, kw_only=True)
class Word2Vec(SlidingModel):
    """The base of the word2vec family: checks the settings, and picks CPU, GPU or cluster."""

    def __post_init__(self) -> None:
        if isinstance(self.start, Vectors) and isinstance(self.dim, DefaultDim):
            self.dim = DefaultDim(self.start.dim)

    def set_params(self, **settings: Any) -> Self:
        super().set_params(**settings).__post_init__()
        return self

    @property
    def has_context_vectors(self) -> bool:
        """Whether the output table ends with one trained vector for each word of the result."""
        return self.loss != "hierarchical" and self.start is None

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("window", self.window, 1, MAX_WINDOW)
        check_number("subsample", self.subsample, 0, 1)
        check_choice("loss", self.loss, get_args(WordLoss))
        check_integer("negatives", self.negatives, 1, MAX_NEGATIVES)
        check_number("noise_power", self.noise_power, -2, 2)
        check_choice("result", self.result, get_args(ResultTable))
        if self.result != "word" and not self.has_context_vectors:
            raise InputError(
                "result must be word with hierarchical softmax, positional skip-gram or a start"
            )
        if self.whiten is not None:
            check_number("whiten", self.whiten, 0, 1)
        self._check_ngrams()
        self._check_lexicon()
        self._check_start()
        if self.device != "cpu":
            from firth.models.cuda.device import checked_gpu

            checked_gpu(self)

    def _check_cluster(self) -> None:
        super()._check_cluster()
        if self.reproducible:
            raise InputError("a cluster's result follows its workers, so leave reproducible off")
        if self.device != "cpu":
            raise InputError("a cluster trains on CPUs: set either cluster or device")

    def annotate(self, corpus: EncodedCorpus, topics: Floats | None = None) -> AnnotatedCorpus:
        """Add what the settings ask for and the corpus lacks. `topics` are by `topical_svd`."""
        if self.architecture and corpus.ids.longest < 2:
            raise InputError(NO_CONTEXTS)
        corpus, words = AnnotatedCorpus.of(corpus), corpus.vocabulary.words
        if self.dictionary is not None and corpus.related is None:
            entries = read_definitions(self.dictionary)
            related = related_words(entries, corpus, thread_count(self.threads))
            corpus = replace(corpus, related=related)
        if self.morphemes and corpus.morphemes is None:
            topics = topical_svd(self).view(corpus) if topics is None else topics
            corpus = replace(corpus, morphemes=Morphemes.of(words, Morphology(words, unit(topics))))
        return corpus

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        return super()._learn(self.annotate(corpus))

    def _run_settings(self, corpus: EncodedCorpus) -> dict[str, Any]:
        related = None if self.dictionary is None else AnnotatedCorpus.of(corpus).related
        checksum = None if related is None else zlib.crc32(related.values.tobytes())
        return super()._run_settings(corpus) | {"dictionary checksum": checksum}

    def _prepare(self, corpus: EncodedCorpus) -> tuple[VectorTask, int]:
        if not corpus.ids.executor.in_process:
            return ClusterTask(self, type(self)._task, corpus), 1
        if self.device == "cpu":
            return super()._prepare(corpus)
        from firth.models.cuda.task import GpuTask

        return GpuTask(self, corpus), 1

    def _check_ngrams(self) -> None:
        if self.word_share is not None:
            check_number("word_share", self.word_share, 0.01, 1)
        check_integer("buckets", self.buckets, 1, 10**8)
        check_integer("ngram_min_count", self.ngram_min_count, 1)
        if self.ngram_lengths is None:
            return
        if not isinstance(self.ngrams, Sequence) or len(self.ngrams) != 2:
            raise InputError(f"ngrams must be two lengths, such as (3, 6), not {self.ngrams!r}")
        check_integer("the least length of ngrams", self.ngrams[0], 1, MAX_CHARACTER_NGRAM)
        check_integer(
            "the greatest length of ngrams", self.ngrams[1], self.ngrams[0], MAX_CHARACTER_NGRAM
        )

    def _check_lexicon(self) -> None:
        if not isinstance(self.morphemes, bool):
            raise InputError(f"morphemes must be True or False, not {self.morphemes!r}")
        if self.morphemes and (self.ngram_lengths or self.start is not None):
            raise InputError("morphemes cannot be trained together with ngrams, or from a start")
        if self.dictionary is not None and (self.architecture is None or self.loss != "negative"):
            raise InputError("a dictionary needs skip-gram or CBOW, with the loss negative")

    def _check_start(self) -> None:
        if self.start is None:
            if self.frozen:
                raise InputError("frozen needs start: the vectors whose words are to be frozen")
        elif not isinstance(self.start, Vectors):
            raise InputError("start must be Vectors, such as Vectors.load gives")
        elif self.whiten is not None:
            raise InputError("whiten would move the vectors to start from; leave it out")
        elif self.start.dim != self.dim:
            raise InputError(
                f"dim is {self.dim}, but the vectors to start from have {self.start.dim}: "
                "leave dim out"
            )
        else:
            self._check_old_ngrams(self.start.ngrams)
            if isinstance(self.frozen, str) or not isinstance(self.frozen, bool | Collection):
                raise InputError(f"frozen must be True or a list of words, not {self.frozen!r:.40}")
            if not isinstance(self.frozen, bool):
                self.start.ids(self.frozen)

    def _check_old_ngrams(self, old: NGrams | None) -> None:
        if old is None or self.ngram_lengths is None:
            return
        if (*self.ngram_lengths, self.buckets) != (old.min_n, old.max_n, old.buckets):
            raise InputError(
                "the n-grams of the vectors to start from would be lost: "
                f"set ngrams to {old.min_n} and {old.max_n}, and buckets to {old.buckets}"
            )

    def encode(self, corpus: CorpusLike, **options: Any) -> EncodedCorpus:
        if self.start is None:
            return super().encode(corpus, **options)
        text, rule = as_corpus(corpus), self.start.rule
        if rule is not None:
            is_chosen = (
                isinstance(corpus, Corpus) and not text.tokenized and text.words != "default"
            )
            if is_chosen and rule != analyzer_for(text):
                raise InputError(
                    "the corpus has another word rule than the vectors to start from: "
                    "give it words=start.rule"
                )
            text = text.with_words(rule)
        return super().encode(text, keep=self.start.words, **options)


@dataclass(eq=False, repr=False, kw_only=True)
class SkipGram(Word2Vec):
    """Each word near a token predicts that token (Mikolov et al. 2013)."""

    method = "skipgram"
    architecture = "skipgram"

    @property
    def has_context_vectors(self) -> bool:
        return super().has_context_vectors and not self.positional

    def _task(self, corpus: EncodedCorpus, threads: int) -> SlidingTask:
        runs = self._runs(corpus)
        positions = 2 * runs.radius if self.positional else 1
        task = SlidingTask(self, corpus, runs, corpus.vocabulary.counts, threads, positions)
        task.limit_overlap()

        def window(thread: int) -> Any:
            plain = SkipGramWindow.allocate(runs.radius, task.stride)
            return StructuredWindow(plain) if self.positional else plain

        return task.with_windows(window)


@dataclass(eq=False, repr=False, kw_only=True)
class CBOW(Word2Vec):
    """The mean of the words near a token predicts that token (Mikolov et al. 2013)."""

    method = "cbow"
    architecture = "cbow"

    def _task(self, corpus: EncodedCorpus, threads: int) -> SlidingTask:
        runs = self._runs(corpus)
        task = SlidingTask(self, corpus, runs, corpus.vocabulary.counts, threads)
        if not self.positional:
            return task.with_windows(lambda _: CbowWindow.allocate(runs.radius, task.stride))
        weights = task.add_table("position weights", 2 * runs.radius, int(self.dim))
        weights.matrix[:] = 1
        return task.with_windows(
            lambda thread: WeightedWindow.allocate(runs.radius, weights.views[thread])
        )


@dataclass(eq=False, repr=False, kw_only=True)
class FastText(SkipGram):
    """Skip-gram with character n-grams, for unseen words too (Bojanowski et al. 2017)."""

    method = "fasttext"

    learning_rate: float = 0.05
    subsample: float = 1e-4
    noise_power: float = 0.5
    ngrams: tuple[int, int] | None = (3, 6)


@dataclass(eq=False, repr=False, kw_only=True)
class VLBL(CBOW):
    """CBOW with position weights and noise-contrastive estimation (Mnih and Kavukcuoglu 2013)."""

    method = "vlbl"

    loss: WordLoss = "nce"
    noise_power: float = 1.0
    positional: bool = True
