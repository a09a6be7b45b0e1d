"""The default recipe: settings that follow the size of the corpus."""

from bisect import bisect
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from firth.core.errors import check_choice
from firth.core.estimator import Estimator
from firth.corpus.corpus import CorpusLike
from firth.models.word2vec import CBOW, SkipGram, Word2Vec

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


PRESETS = {
    "fast": _Preset((100, 100, 100, 100), 5, 5),
    "default": _Preset((100, 100, 200, 300), 10, 11),
    "best": _Preset((100, 200, 300, 300), 20, 11),
}


@dataclass(eq=False, repr=False)
class Recipe(Estimator):
    """Chooses a model of the word2vec family once it has read the corpus, and fits it.

    Any of the family's `settings` overrides the choice. After `fit`, `model_` is the chosen model.
    """

    preset: str = "default"
    settings: dict[str, Any] = field(default_factory=dict)

    def check_settings(self) -> None:
        check_choice("preset", self.preset, PRESETS)
        self.choose(_TUNED_TOKENS).check_settings()

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        self.check_settings()
        reader = self.choose(_TUNED_TOKENS)
        encoded = reader.encode(corpus, min_count=lambda tokens: self.choose(tokens).min_count)
        self.model_ = self.choose(encoded.tokens).fit_encoded(encoded)
        self.vectors_ = self.model_.vectors_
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
        return model
