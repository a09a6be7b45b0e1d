"""A trained segmenter of any method: how it is made, run and stored."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.arguments import as_strings
from firth.core.blocks import WordBlock
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded
from firth.core.text_runner import word_buffer
from firth.core.trie import Trie, build_trie
from firth.errors import InputError
from firth.io.storage import Stored, string_arrays
from firth.native.pinning import call_pinned
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.segment.language_model import LanguageModel, Scoring
from firth.segment.network_training import CharacterVectors, train_network
from firth.segment.settings import TAGGERS
from firth.segment.tagger import Tagger
from firth.segment.tags import TAG_SETS
from firth.segment.units import Units, bind_units, find_units, join_units
from firth.text.lists import Lister, Split

_NO_PAIRS = np.zeros((0, 3), np.int64)
# Text with longer "words" on average was not segmented.
_MAX_MEAN_UNITS = 12


@dataclass(frozen=True, eq=False)
class SegmenterModel:
    settings: dict[str, Any]
    words: Strings
    counts: Array
    pairs: Array
    decoder: Tagger | LanguageModel

    @classmethod
    def trained(
        cls,
        settings: dict[str, Any],
        sentences: list[list[str]],
        vectors: CharacterVectors | None,
        threads: int | None,
        progress: bool,
    ) -> Self:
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
                tag_set, units, tags, chained=method != "local", progress=progress, **training
            )
        if method == "neural":
            training = {name: settings[name] for name in ("dim", "epochs", "seed")}
            learned = train_network(
                units,
                tags,
                len(tag_set.names),
                vectors,
                threads=threads,
                progress=progress,
                **training,
            )
            tagger = tagger.with_network(*learned)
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
        tagger = Tagger.restore(stored, TAG_SETS[settings["tags"]], settings["method"] == "neural")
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

    @cached_property
    def bind(self) -> Split:
        """The splitter's steps. They do not refer to the model, which its own cache would pin."""
        return partial(_bind, self.settings["whole_latin"], self._user_trie, self.decoder)

    @cached_property
    def lister(self) -> Lister:
        return Lister.of_words(self.bind)

    def alternatives(self, text: Strings, count: int) -> list[tuple[list[str], float]]:
        if not isinstance(self.decoder, LanguageModel):
            raise InputError("only the unigram and bigram methods rank alternatives")
        units = find_units(text, self.settings["whole_latin"], self._user_trie)
        begins, scores = self.decoder.ranked(units, count)
        # Paths that differ only where no word may begin give the same words.
        distinct: dict[tuple[str, ...], float] = {}
        for row, score in zip(begins, scores[0].tolist(), strict=True):
            if score > -np.inf:
                starts, ends = np.empty((2, len(row) + 1), np.int64)
                words = WordBlock(text.data, starts, ends, np.empty(2, np.int64))
                data, starts, ends, (_, size) = join_units(units, row, words, call_pinned)
                found = Strings.gather(data, starts[:size], ends[:size]).decode()
                distinct.setdefault(tuple(found), score)
        return [(list(words), score) for words, score in distinct.items()]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _user_trie(self) -> Trie | None:
        words = self.settings["user_words"]
        return build_trie(Strings.encode(words)) if words else None


def _bind(
    whole_latin: bool,
    user_words: Trie | None,
    decoder: Tagger | LanguageModel,
    scratch: Scratch,
    texts: TextBuffer,
) -> WordBlock:
    units = bind_units(whole_latin, user_words, scratch, texts)
    begins = decoder.bind(units, scratch)
    return join_units(units, begins, word_buffer(scratch, texts.data), scratch.add)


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
