"""A trained segmenter of any method: how it is made, run and stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.blocks import WordBlock
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded
from firth.core.trie import Trie, build_trie
from firth.errors import InputError
from firth.io.storage import Stored, string_arrays
from firth.native.steps import AT_ONCE, Steps
from firth.segment.language_model import LanguageModel, Scoring
from firth.segment.segmenter import TAGGERS
from firth.segment.tagger import Tagger
from firth.segment.tags import TAG_SETS
from firth.segment.units import Units, find_units, words_of
from firth.text.lists import word_lists
from firth.text.rules import as_strings
from firth.text.short import WordDesk

_NO_PAIRS = np.zeros((0, 3), np.int64)
# Text with longer "words" on average was not segmented.
_MAX_MEAN_UNITS = 12
# Up to this many, a call for each text is quicker than setting up a block.
_FEW_CHARACTERS = 10_000


@dataclass(frozen=True, eq=False)
class Model:
    settings: dict[str, Any]
    words: Strings
    counts: Array
    pairs: Array
    decoder: Tagger | LanguageModel

    @classmethod
    def trained(cls, settings: dict[str, Any], sentences: list[list[str]], progress: bool) -> Self:
        tokens = Strings.encode(as_strings(chain.from_iterable(sentences)))
        offsets = offsets_from(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        units = find_units(tokens, settings["whole_latin"])
        filled = sum(map(bool, sentences))
        _check_training_text(units, filled if settings["method"] in TAGGERS else 0)
        table = InternTable()
        ids = table.add_strings(tokens)
        words, counts, method = table.strings, np.bincount(ids).astype(float), settings["method"]
        if method not in TAGGERS:
            pairs = _count_pairs(ids, offsets, len(words)) if method == "bigram" else _NO_PAIRS
            return cls._with_language_model(settings, words, counts, pairs)
        tag_set = TAG_SETS[settings["tags"]]
        tags = tag_set.tags(np.diff(units.offsets))
        units = units._replace(offsets=units.offsets[offsets])
        if method == "hmm":
            tagger = Tagger.hmm(tag_set, units, tags)
        else:
            training = {name: settings[name] for name in ("epochs", "learning_rate", "seed")}
            tagger = Tagger.discriminative(
                tag_set, units, tags, chained=method == "crf", progress=progress, **training
            )
        return cls(settings, words, counts, _NO_PAIRS, tagger)

    @classmethod
    def counted(cls, settings: dict[str, Any], word_counts: Mapping[str, float]) -> Self:
        words = Strings.encode(as_strings(word_counts))
        counts = np.fromiter(word_counts.values(), float, len(words))
        if not len(words):
            raise InputError("the word list is empty")
        if not _are_counts(counts):
            raise InputError("every word's count must be a number above 0")
        return cls._with_language_model(settings, words, counts, _NO_PAIRS)

    @classmethod
    def restore(cls, settings: dict[str, Any], stored: Stored) -> Self:
        words = stored.strings("words")
        words = Strings(padded(words.data.data), words.offsets.copy())
        try:
            words.decode()
        except UnicodeDecodeError:
            raise stored.damaged("its words are not UTF-8") from None
        counts = stored.array("counts", np.float64, [len(words)])
        pairs = stored.array("pairs", np.int64, [None, 3])
        pairs_fit = (pairs >= [0, 0, 1]).all() and (pairs[:, :2] <= len(words)).all()
        if not (len(words) and _are_counts(counts) and pairs_fit):
            raise stored.damaged("its counts are out of range")
        if settings["method"] not in TAGGERS:
            return cls._with_language_model(settings, words, counts.copy(), pairs.copy())
        tagger = Tagger.restore(stored, TAG_SETS[settings["tags"]])
        return cls(settings, words, counts.copy(), _NO_PAIRS, tagger)

    @classmethod
    def _with_language_model(
        cls, settings: dict[str, Any], words: Strings, counts: Array, pairs: Array
    ) -> Self:
        scoring = Scoring(*(settings[name] for name in Scoring._fields))
        decoder = LanguageModel(find_units(words, settings["whole_latin"]), counts, pairs, scoring)
        return cls(settings, words, counts, pairs, decoder)

    def arrays(self) -> dict[str, Array]:
        arrays = {**string_arrays("words", self.words), "counts": self.counts, "pairs": self.pairs}
        return arrays | self.decoder.arrays() if isinstance(self.decoder, Tagger) else arrays

    def with_user_words(self, words: list[str]) -> Self:
        return replace(self, settings=self.settings | {"user_words": words})

    def split(self, texts: Strings) -> WordBlock:
        return self._split(texts, AT_ONCE)

    def segment_one(self, text: str, offsets: bool) -> list[Any]:
        desk = self._desk
        words = None if desk is None else desk.spans(text) if offsets else desk.words(text)
        return word_lists(self.split, [text], offsets)[0] if words is None else words

    def segment(self, texts: list[str], offsets: bool, threads: int | None) -> list[list[Any]]:
        if sum(map(len, texts)) > _FEW_CHARACTERS or not self._desk:
            return word_lists(self.split, texts, offsets, threads)
        return [self.segment_one(text, offsets) for text in texts]

    def alternatives(self, text: Strings, count: int) -> list[tuple[list[str], float]]:
        if not isinstance(self.decoder, LanguageModel):
            raise InputError("only the unigram and bigram methods rank alternatives")
        units = find_units(text, self.settings["whole_latin"], self._user_trie)
        begins, scores = self.decoder.ranked(units, count)
        # Paths that differ only where no word may begin give the same words.
        distinct: dict[tuple[str, ...], float] = {}
        for row, score in zip(begins, scores[0].tolist(), strict=True):
            if score > -np.inf:
                distinct.setdefault(tuple(words_of(text, units, row).decode()), score)
        return [(list(words), score) for words, score in distinct.items()]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _split(self) -> Callable[[Strings, Steps], WordBlock]:
        """It does not refer to the model, which a cycle through the desk would keep in memory."""
        decoder, whole_latin, trie = self.decoder, self.settings["whole_latin"], self._user_trie

        def split(texts: Strings, steps: Steps) -> WordBlock:
            units = find_units(texts, whole_latin, trie, steps)
            return words_of(texts, units, decoder.begins(units, steps), steps)

        return split

    @cached_property
    def _desk(self) -> WordDesk | None:
        is_stepwise = isinstance(self.decoder, Tagger) or self.decoder.is_plain
        return WordDesk(self._split) if is_stepwise else None

    @cached_property
    def _user_trie(self) -> Trie | None:
        words = self.settings["user_words"]
        return build_trie(Strings.encode(words)) if words else None


def _check_training_text(units: Units, too_few_words: int) -> None:
    words = len(units.offsets) - 1
    if not len(units.symbols):
        raise InputError("there are no words to learn from")
    if words <= too_few_words or len(units.symbols) > _MAX_MEAN_UNITS * words:
        raise InputError(
            "the training text is not split into words: give lists of words, or put spaces "
            "between them; raw text and word lists need other methods"
        )


def _are_counts(counts: Array) -> bool:
    return bool((counts > 0).all() and np.isfinite(counts.sum()))


def _count_pairs(ids: Ids, offsets: Offsets, edge: int) -> Array:
    sequence = np.insert(ids, np.unique(offsets), edge).astype(np.int64)
    keys, counts = np.unique(sequence[:-1] * (edge + 1) + sequence[1:], return_counts=True)
    return np.column_stack([*np.divmod(keys, edge + 1), counts])
