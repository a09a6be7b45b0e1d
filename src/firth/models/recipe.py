"""The default recipe: several views of a corpus, with settings that follow its size, joined."""

import math
from bisect import bisect
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from firth.analysis.encoded import EncodedCorpus
from firth.core.estimator import Estimator
from firth.core.executor import connect
from firth.core.thread_limits import limited_threads
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike
from firth.errors import InputError, check_choice
from firth.io.files import Location
from firth.models.distillation.word_view import load_teacher, teacher_view
from firth.models.joining import View, joined
from firth.models.settings.vectors import DefaultDim
from firth.models.word2vec import CBOW, SkipGram, Word2Vec
from firth.models.word2vec.finishing import pool_forms, whiten
from firth.models.word2vec.lexicon import topical_svd
from firth.vectors import Vectors
from firth.vectors.ngram_fitting import fitted_ngrams
from firth.vectors.sentence_transformer import SentenceTransformer

_TUNED_TOKENS = 16_000_000
_SMALL_TOKENS = 1_000_000
_DIM_STEPS = [_SMALL_TOKENS, 5_000_000, 100_000_000]
_MIN_COUNT_STEPS = [10**4, 10**5, 10**6, 10**8, 10**9]
_MIN_COUNTS = [1, 2, 3, 5, 10, 20]
_ADJACENT_WEIGHTS = (1.05, 0.8, 0.62, 0.62)
_TOPICAL_WEIGHTS = (0.8, 0.7, 0.4, 0.4)
_TEACHER_WEIGHTS = (1.2, 1.1, 1.0, 1.0)
"""Beside all other views together."""
_WHITEN, _JOINED_WHITEN = 0.25, 0.4
_UNSEEN_NGRAMS = (3, 5)


class _Preset(NamedTuple):
    dims: tuple[int, int, int, int]
    """Of each view."""
    joined_dims: tuple[int, int, int, int]
    epochs: int
    """On a corpus of the size that the recipe was tuned on."""
    negatives: int
    narrow_models: bool = False
    """Whether skip-gram and CBOW are also trained with a window of 2."""
    adjacency: float = 1.0
    """Scales the narrow SVD's weight, so that it keeps its say among more views."""


PRESETS = {
    "fast": _Preset((100, 100, 100, 100), (100, 100, 100, 100), 5, 5),
    "default": _Preset((100, 100, 200, 300), (200, 200, 300, 300), 8, 11),
    "best": _Preset(
        (100, 100, 200, 300), (200, 200, 350, 600), 10, 11, narrow_models=True, adjacency=1.25
    ),
}


@dataclass(eq=False, repr=False)
class Recipe(Estimator):
    """Chooses models once it has read the corpus, and joins what they learn into `vectors_`.

    Any of the word2vec family's `settings` overrides the choice. A `teacher`, which names a
    sentence transformer, adds its view of each word.
    """

    preset: str = "default"
    settings: dict[str, Any] = field(default_factory=dict)
    teacher: Location | None = None

    def check_settings(self) -> None:
        check_choice("preset", self.preset, PRESETS)
        self.choose(_TUNED_TOKENS).check_settings()
        if self.teacher is not None and self.settings.get("start") is not None:
            raise InputError("a teacher needs a fresh model: leave out start, or the teacher")

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        self.check_settings()
        reader = self.choose(_TUNED_TOKENS)
        teacher = None if self.teacher is None else load_teacher(self.teacher, reader)
        with connect(reader.cluster, reader.threads) as executor:
            encoded = reader.encode(
                corpus, min_count=lambda tokens: self.choose(tokens).min_count, executor=executor
            )
            model = self.choose(encoded.tokens)
            if model.start is None:
                # BLAS rounds by its number of threads.
                with limited_threads(1 if model.reproducible else model.threads):
                    vectors = self._fit_views(replace(model), encoded, teacher)
                    self.vectors_ = self._with_ngrams(model, vectors)
            else:
                self.vectors_ = model.fit_encoded(encoded).vectors_
        self.vectors_.info["preset"] = self.preset
        return self

    def choose(self, tokens: int) -> Word2Vec:
        """The unfitted main model for a corpus of this many tokens."""
        preset, tokens = PRESETS[self.preset], max(tokens, 1)
        scarcity = min(2.5, (_TUNED_TOKENS / tokens) ** 0.4)
        model = CBOW(
            dim=DefaultDim(preset.dims[bisect(_DIM_STEPS, tokens)]),
            epochs=max(1, round(preset.epochs * scarcity)),
            min_count=_MIN_COUNTS[bisect(_MIN_COUNT_STEPS, tokens)],
            subsample=min(1, max(1e-4, 25 / tokens)),
            learning_rate=0.06,
            negatives=preset.negatives,
            window=10,
            ngram_min_count=4,
        ).set_params(**self.settings)
        is_fresh = model.start is None
        chosen = {
            "morphemes": is_fresh and model.device == "cpu" and not model.ngram_lengths,
            "word_share": 0.4 if tokens < _SMALL_TOKENS else 0.5,
            "result": "blend" if model.has_context_vectors else "word",
            "whiten": _WHITEN if is_fresh else None,
        }
        return model.set_params(**chosen | self.settings)

    def _fit_views(
        self, wide: Word2Vec, encoded: EncodedCorpus, teacher: SentenceTransformer | None
    ) -> Vectors:
        """A wide window finds words on one topic, and a narrow one words that can be swapped."""
        topical = topical_svd(wide)
        topics = topical.view(encoded)
        corpus = wide.annotate(encoded, topics)
        # Where words have many forms, grammar fills the main axes and all of a narrow window.
        inflection = 0.0 if corpus.morphemes is None else corpus.morphemes.inflection
        if "whiten" not in self.settings:
            wide.whiten = _WHITEN + (1 - _WHITEN) * inflection
        main = wide.fit_encoded(corpus).vectors_
        others = self._other_models(wide, corpus.tokens)
        adjacent = replace(topical, dim=wide.dim, window=1, smoothing=0.75, iterations=3)
        narrow = adjacent.sided_view(corpus)
        if inflection:
            whiten(narrow, None, corpus.vocabulary, inflection)
        preset, size = PRESETS[self.preset], bisect(_DIM_STEPS, corpus.tokens)
        narrowness = _ADJACENT_WEIGHTS[size] * preset.adjacency * (1 - inflection * 2 / 3)
        views = [
            View(main.matrix),
            *(View(model.fit_encoded(corpus).vectors_.matrix, weight) for model, weight in others),
            View(narrow, narrowness),
            View(topics, _TOPICAL_WEIGHTS[size]),
        ]
        if teacher is not None:
            weight = _TEACHER_WEIGHTS[size] * math.hypot(*(view.weight for view in views))
            views.append(teacher_view(teacher, main.words, weight, wide.progress))
            size = max(size, 2)  # The teacher fills more dimensions than a small corpus does.
        dim = int(self.settings.get("dim", preset.joined_dims[size]))
        matrix = joined(views, corpus.vocabulary.counts, dim)
        if inflection:
            whiten(matrix, None, corpus.vocabulary, _JOINED_WHITEN * inflection)
        if corpus.morphemes is not None:
            pool_forms(matrix, corpus.morphemes, corpus.vocabulary.counts)
        for model, _ in others:
            if model.checkpoint:
                Path(model.checkpoint).unlink()
        described = [model.vectors_.info for model, _ in others]
        described += [svd.described(corpus) for svd in (adjacent, topical)]
        return main.with_matrix(matrix, None, main.info | {"views": described})

    def _other_models(self, wide: Word2Vec, tokens: int) -> list[tuple[Word2Vec, float]]:
        """Further models to train, each with the weight of its view."""
        others: list[tuple[Word2Vec, float]] = []
        if tokens < _SMALL_TOKENS:  # Skip-gram gets more out of each token.
            skipgram = SkipGram(**wide.get_params())
            skipgram.set_params(learning_rate=wide.learning_rate * 5 / 12, negatives=5)
            if not skipgram.has_context_vectors:
                skipgram.result = "word"
            others.append((skipgram, 1.0))
        if PRESETS[self.preset].narrow_models:
            narrow = SkipGram(**wide.get_params())
            narrow.set_params(window=2, result="word", learning_rate=wide.learning_rate * 5 / 6)
            # Frequent words carry the grammar, so this one keeps more of them.
            grammar = replace(wide, window=2, result="word", epochs=-(-wide.epochs // 2))
            grammar.subsample = self.settings.get("subsample", max(wide.subsample, 1e-3))
            others += [(narrow, 0.85), (grammar, 0.6)]
        for number, (model, _) in enumerate(others, 2):
            model.callback = None
            if wide.checkpoint:
                model.checkpoint = Path(f"{wide.checkpoint}.{number}").expanduser()
        return others

    def _with_ngrams(self, model: Word2Vec, vectors: Vectors) -> Vectors:
        """Fitting them takes much memory, so it waits until the views are gone."""
        if "ngrams" in self.settings and model.ngram_lengths is None:
            return vectors
        least, most = model.ngram_lengths or _UNSEEN_NGRAMS
        shape, threads = (int(least), int(most), int(model.buckets)), thread_count(model.threads)
        ngrams = fitted_ngrams(vectors.words, vectors.matrix, shape, model.ngram_min_count, threads)
        return vectors.with_matrix(vectors.matrix, ngrams, vectors.info)
