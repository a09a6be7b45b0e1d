"""The segmenter that users call. Its kernels load when it first splits a text."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from firth.core.arguments import as_strings
from firth.core.estimator import Estimator
from firth.core.pytorch import import_torch
from firth.core.strings import Strings
from firth.core.workers import thread_count
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.io.word_lists import read_word_counts
from firth.segment.files import read_segmented
from firth.segment.scores import SegmentationScores, score_segmentation
from firth.segment.settings import TAGGERS, SegmenterSettings
from firth.segment.tags import TAG_SETS
from firth.text.splitters import Span

if TYPE_CHECKING:
    from firth.segment.model import SegmenterModel

KIND = "segmenter"
VERSION = 1
METHODS = (*TAGGERS, "unigram", "bigram")
MAX_RANKS = 1000
MAX_DIM = 1024

Segmented = os.PathLike[str] | Iterable[str] | Iterable[Sequence[str]]

# These say how a segmenter is made or run, not what it is, so they are not stored with it.
_UNSTORED = {"vectors", "threads", "progress"}


@dataclass(eq=False, repr=False)
class Segmenter(SegmenterSettings, Estimator):
    """Splits Chinese, Japanese or any other text without spaces into words.

    >>> Segmenter("crf").fit([["机器翻译", "是", "梦想"]]).segment("机器翻译是梦想")
    ['机器翻译', '是', '梦想']
    """

    def fit(self, sentences: Segmented, y: None = None) -> Self:
        """Learn from lists of words, strings with spaces between words, or a file's `Path`."""
        from firth.segment.model import SegmenterModel
        from firth.segment.network_training import CharacterVectors

        if not isinstance(self.vectors, CharacterVectors | None):
            raise InputError(f"vectors must be Vectors, not {self.vectors!r:.40}")
        if self.method == "neural":
            import_torch()  # Before the work that needs none.
        elif self.vectors is not None:
            raise InputError("only the method neural starts from vectors")
        self.model_ = SegmenterModel.trained(
            self._settings(), _word_lists(sentences), self.vectors, self.threads, self.progress
        )
        return self

    @classmethod
    def from_words(
        cls,
        words: Location | Mapping[str, float] | Iterable[str],
        *,
        header: bool | None = None,
        **settings: Any,
    ) -> Self:
        """A unigram model from a word list, with or without counts, such as jieba's `dict.txt`.

        `header` says whether the first row names the columns, where the file does not show it.
        """
        from firth.segment.model import SegmenterModel

        if isinstance(words, str | os.PathLike):
            words = read_word_counts(words, header=header)
        counts = words if isinstance(words, Mapping) else dict.fromkeys(as_strings(words), 1.0)
        segmenter = cls("unigram", **settings)
        segmenter.model_ = SegmenterModel.counted(segmenter._settings(), counts)
        return segmenter

    @overload
    def segment(self, text: str, *, offsets: Literal[False] = ...) -> list[str]: ...
    @overload
    def segment(self, text: str, *, offsets: Literal[True]) -> list[Span]: ...
    @overload
    def segment(self, text: Iterable[str], *, offsets: bool = ...) -> list[Any]: ...
    def segment(self, text: str | Iterable[str], *, offsets: bool = False) -> list[Any]:
        """The words of a text, or a list of them for each of many texts."""
        return self.model_.lister.of(text, offsets, self.threads)

    def alternatives(self, text: str, n: int = 5) -> list[tuple[list[str], float]]:
        """A language model's `n` best splits of a text, each with its score."""
        check_integer("n", n, 1, MAX_RANKS)
        return self.model_.alternatives(Strings.encode([text]), n)

    def evaluate(self, sentences: Segmented) -> SegmentationScores:
        """Split the text of segmented sentences afresh, and compare."""
        reference = _word_lists(sentences)
        found = self.segment(["".join(words) for words in reference])
        return score_segmentation(found, reference, set(self.words_))

    def score(self, sentences: Segmented, y: None = None) -> float:
        """The F1 of `evaluate`."""
        return self.evaluate(sentences).f1

    @property
    def words_(self) -> list[str]:
        """The words of the training text or the word list, and the user's."""
        return [*self.model_.words.decode(), *self.model_.settings["user_words"]]

    def with_words(self, user_words: Iterable[str] | os.PathLike[str]) -> Self:
        """A copy that keeps these words whole too."""
        words = [*self.model_.settings["user_words"], *_user_words(user_words)]
        model = self.model_.with_user_words(list(dict.fromkeys(words)))
        return self._around(model, threads=self.threads)

    def save(self, location: Location) -> None:
        """Write one file, with the user's words. It also serves as a word rule."""
        storage.save(location, KIND, VERSION, self.model_.arrays(), self.model_.settings)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Read what `save` wrote."""
        return cls.restore(storage.load(location, KIND, VERSION).in_memory())

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        from firth.segment.model import SegmenterModel

        try:
            settings = cls(**stored.metadata)._settings()
        except (TypeError, InputError) as error:
            raise stored.damaged(f"its settings are invalid: {error}") from None
        return cls._around(SegmenterModel.restore(settings, stored))

    @classmethod
    def _around(cls, model: "SegmenterModel", **settings: Any) -> Self:
        segmenter = cls(**model.settings, **settings)
        segmenter.model_ = model
        return segmenter

    def _settings(self) -> dict[str, Any]:
        check_choice("method", self.method, METHODS)
        check_choice("tags", self.tags, TAG_SETS)
        check_integer("epochs", self.epochs, 1)
        check_integer("dim", self.dim, 1, MAX_DIM)
        check_integer("seed", self.seed, 0)
        check_number("learning_rate", self.learning_rate, 1e-6, 2)
        check_number("smoothing", self.smoothing, 0, 1e12)
        check_number("discount", self.discount, 1e-6, 1)
        check_number("word_reward", self.word_reward, -1000, 1000)
        check_number("length_power", self.length_power, 0, 10)
        thread_count(self.threads)
        settings = {k: v for k, v in self.get_params().items() if k not in _UNSTORED}
        return settings | {"user_words": _user_words(self.user_words)}


def _user_words(words: Iterable[str] | os.PathLike[str]) -> list[str]:
    if isinstance(words, str):
        raise TypeError("user_words must be a list of words or a Path, not one string")
    listed = read_word_counts(words) if isinstance(words, os.PathLike) else as_strings(words)
    return [word for word in dict.fromkeys(map(str.strip, listed)) if word]


def _word_lists(sentences: Segmented) -> list[list[str]]:
    if isinstance(sentences, os.PathLike):
        return read_segmented(sentences)
    if isinstance(sentences, str):
        raise TypeError("expected lists of words or a Path, not one string")
    return [words.split() if isinstance(words, str) else list(words) for words in sentences]
