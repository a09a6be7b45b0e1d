"""What readers return, and how words become bytes and back."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array, Floats
from firth.errors import FirthWarning, InputError
from firth.vectors.ngrams import NGrams
from firth.vectors.precision import Matrix

BLOCK_BYTES = 1 << 21

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_WHITESPACE = re.compile(r"\s", re.ASCII)


class Contents(NamedTuple):
    """The arguments of `Vectors`."""

    words: list[str]
    matrix: Matrix
    counts: Array | None = None
    rule: Analyzer | None = None
    info: dict[str, Any] | None = None
    ngrams: NGrams | None = None


class Header(NamedTuple):
    """The first line of a word2vec file."""

    rows: int
    dim: int

    def cut_off(self, name: str, found: str) -> InputError:
        return InputError(
            f"{name} is cut off, or its first line is wrong: it promises {self.rows:,} words of "
            f"dim {self.dim:,}, but has {found}"
        )


def from_rows(name: str, keys: list[bytes], numbers: bytearray, dim: int) -> Contents:
    return from_keys(name, keys, np.frombuffer(numbers, "<f4").reshape(len(keys), dim))


def from_keys(
    name: str, keys: list[bytes], matrix: Floats, counts: Array | None = None
) -> Contents:
    """A foreign file's rows. Bytes that are not UTF-8 stay in their word, as lone surrogates."""
    words = [key.decode("utf-8", "surrogateescape") for key in keys]
    if len(set(words)) < len(words):
        firsts: dict[str, int] = {}
        kept = [firsts.setdefault(word, row) == row for row, word in enumerate(words)]
        repeats = [word for word, first in zip(words, kept, strict=True) if not first]
        warn_of(name, "repeated words keep their first vector", repeats)
        words, matrix = list(firsts), matrix[np.array(kept)]
        counts = None if counts is None else counts[np.array(kept)]
    if broken := _matching(_SURROGATE, words):
        warn_of(name, "words that are not valid UTF-8 keep their bytes", broken)
    return Contents(words, matrix, counts)


def warn_of(name: str, what: str, words: Sequence[object]) -> None:
    more = f" and {len(words) - 1:,} more" if len(words) > 1 else ""
    warnings.warn(f"{name}: {what}: {words[0]!r}{more}", FirthWarning, stacklevel=2)


def encoded_words(words: list[str]) -> list[bytes]:
    """The bytes from which these words would be read again."""
    for word in _matching(_SURROGATE, words):
        try:
            again = word.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            again = None
        if again != word:
            raise InputError(f"cannot save the word {word!r}: it has a lone surrogate")
    return [word.encode("utf-8", "surrogateescape") for word in words]


def unspaced_words(words: list[str]) -> list[bytes]:
    """As `encoded_words`, for formats in which other programs end a word at whitespace."""
    if spaced := _matching(_WHITESPACE, words):
        raise InputError(
            f"cannot save the word {spaced[0]!r} in this format, where whitespace ends a word; "
            "use firth's own format, or replace the whitespace"
        )
    return encoded_words(words)


def _matching(character: re.Pattern[str], words: list[str]) -> list[str]:
    return list(filter(character.search, words)) if character.search("".join(words)) else []
