"""The default recipe: settings that follow the size of the corpus."""

from bisect import bisect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from firth.analysis.encoded import EncodedCorpus
from firth.core.estimator import Estimator
from firth.core.executor import connect
from firth.corpus.corpus import CorpusLike
from firth.errors import check_choice
from firth.models.word2vec import CBOW, SkipGram, Word2Vec
from firth.models.word2vec.finishing import side_by_side
from firth.vectors import Vectors

_TUNED_TOKENS = 16_000_000
_SMALL_TOKENS = 1_000_000
_DIM_STEPS = [_SMALL_TOKENS, 5_000_000, 100_000_000]
_MIN_COUNT_STEPS = [10**4, 10**5, 10**6, 10**8, 10**9]
_MIN_COUNTS = [1, 2, 3, 5, 10, 20]


class _Preset(NamedTuple):
    dims: tuple[int, int, int, int]
    epochs: int
    """On a corpus of the size that the recipe was tuned on."""
    negatives: int
    whiten: float
    two_windows: bool = False


PRESETS = {
    "fast": _Preset((100, 100, 100, 100), 5, 5, 0.15),
    "default": _Preset((100, 100, 200, 300), 10, 11, 0.15),
    "best": _Preset((100, 100, 200, 300), 11, 11, 0.3, two_windows=True),
}


@dataclass(eq=False, repr=False)
class Recipe(Estimator):
    """Chooses models of the word2vec family once it has read the corpus, and fits `vectors_`.

    Any of the family's `settings` overrides the choice.
    """

    preset: str = "default"
    settings: dict[str, Any] = field(default_factory=dict)

    def check_settings(self) -> None:
        check_choice("preset", self.preset, PRESETS)
        self.choose(_TUNED_TOKENS).check_settings()

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        self.check_settings()
        reader = self.choose(_TUNED_TOKENS)
        with connect(reader.cluster, reader.threads) as executor:
            encoded = reader.encode(
                corpus, min_count=lambda tokens: self.choose(tokens).min_count, executor=executor
            )
            model = self.choose(encoded.tokens)
            if PRESETS[self.preset].two_windows and model.start is None and model.dim > 1:
                self.vectors_ = self._fit_two_windows(model, encoded)
            else:
                self.vectors_ = model.fit_encoded(encoded).vectors_
        self.vectors_.info["preset"] = self.preset
        return self

    def choose(self, tokens: int) -> Word2Vec:
        """The unfitted model for a corpus of this many tokens."""
        preset, tokens = PRESETS[self.preset], max(tokens, 1)
        scarcity = min(2, (_TUNED_TOKENS / tokens) ** (1 / 3))
        model: Word2Vec
        if tokens < _SMALL_TOKENS:
            # Skip-gram gets more out of each token, and a small corpus leans more on spelling.
            model = SkipGram(learning_rate=0.025, negatives=5, word_share=0.25)
        else:
            model = CBOW(learning_rate=0.06, negatives=preset.negatives, word_share=0.5)
        model.set_params(
            dim=preset.dims[bisect(_DIM_STEPS, tokens)],
            epochs=max(1, round(preset.epochs * scarcity)),
            min_count=_MIN_COUNTS[bisect(_MIN_COUNT_STEPS, tokens)],
            subsample=min(1, max(1e-4, 25 / tokens)),
            window=10,
            ngrams=(3, 5),
            ngram_min_count=4,
        )
        model.set_params(**self.settings)
        if "result" not in self.settings and model.has_context_vectors:
            model.result = "blend"
        if "whiten" not in self.settings and model.start is None:
            model.whiten = preset.whiten
        return model

    def _fit_two_windows(self, wide: Word2Vec, corpus: EncodedCorpus) -> Vectors:
        """A wide window finds words on one topic, and a narrow one words that can be swapped."""
        narrow = SkipGram(**wide.get_params())
        narrow.set_params(window=2, result="word", learning_rate=wide.learning_rate * 5 / 6)
        if "dim" in self.settings:
            narrow.dim = wide.dim // 2
            wide.dim -= narrow.dim
        if wide.checkpoint:
            narrow.checkpoint = Path(f"{wide.checkpoint}.narrow").expanduser()
        joined = side_by_side(*(model.fit_encoded(corpus).vectors_ for model in (wide, narrow)))
        if narrow.checkpoint:
            Path(narrow.checkpoint).unlink()
        return joined
