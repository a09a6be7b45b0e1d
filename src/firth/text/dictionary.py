"""Words in scripts without spaces, by a dictionary that is made from the corpus.

ICU splits a sample, and its words and their counts become a unigram model. The model is stored, so
a text is split alike under any version of ICU, and several times as fast.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from firth.arrays import Array
from firth.core.blocks import WordBlock
from firth.core.strings import Strings, padded
from firth.core.unicode import compile_pattern
from firth.io.storage import Stored, string_arrays
from firth.text.splitters import PatternSplitter, Splitter

if TYPE_CHECKING:
    from firth.core.lattice import PieceLexicon
    from firth.native.runner import Scratch
    from firth.native.texts import TextBuffer

DICTIONARY_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
_LETTER = "[[\\p{L}\\p{M}\\p{Nl}]&&[ーｰﾞﾟ" + "".join(rf"\p{{{s}}}" for s in DICTIONARY_SCRIPTS) + "]]"
_UNKNOWN_COUNT = 0.5


class DictionarySplitter(Splitter):
    """The matches of a pattern, with the characters of scripts without spaces joined into words."""

    def __init__(
        self, pattern: str, cuts: Mapping[str, int] = {}, arrays: Mapping[str, Array] = {}
    ) -> None:
        self._characters = PatternSplitter(pattern, cuts)
        self._stored = Stored("the model's dictionary", 1, {}, dict(arrays))

    @classmethod
    def learned(cls, characters: PatternSplitter, texts: Iterable[str]) -> Self:
        counts = icu_words(texts)
        arrays = string_arrays("words", Strings.encode(list(counts)))
        arrays["counts"] = np.array(list(counts.values()), np.int64)
        return cls(characters.pattern, characters.cuts, arrays)

    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        from firth.text.word_steps import bind_dictionary_words

        return bind_dictionary_words(scratch, self._characters.bind(scratch, texts), self._lexicon)

    def settings(self) -> dict[str, Any]:
        return self._characters.settings() | {"kind": "dictionary"}

    def arrays(self) -> dict[str, Array]:
        return self._stored.arrays

    def __reduce__(self) -> tuple[Any, ...]:
        return DictionarySplitter, (self._characters.pattern, self._characters.cuts, self.arrays())

    @cached_property
    def _lexicon(self) -> "PieceLexicon":
        from firth.core.lattice import make_lexicon
        from firth.core.trie import build_trie

        words = self._stored.strings("words")
        counts = self._stored.array("counts", np.int64, [len(words)])
        if (counts < 1).any():
            raise self._stored.damaged("its counts are out of range")
        trie = build_trie(Strings(padded(words.data.data), words.offsets.copy()))
        total = max(counts.sum(dtype=float), 1)
        return make_lexicon(trie, np.log(counts / total), np.log(_UNKNOWN_COUNT / total))


def unspaced(words: Iterable[str]) -> list[bool]:
    """Which words are wholly in scripts without spaces."""
    return list(map(bool, map(compile_pattern(f"{_LETTER}+").fullmatch, words)))


def icu_words(texts: Iterable[str]) -> dict[str, int]:
    """The words in scripts without spaces, with their counts."""
    from icu4py.breakers import WordBreaker

    counts = Counter[str]()
    for text in texts:
        counts.update(WordBreaker(text, "und"))
    return dict(compress(counts.items(), unspaced(counts)))
