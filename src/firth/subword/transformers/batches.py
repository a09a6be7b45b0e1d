"""From the texts of a call to a transformers tokenizer to the columns of its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from firth.arrays import Array, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.errors import InputError
from firth.subword.alignment import align
from firth.subword.compiled import CompiledTokenizer
from firth.subword.inputs import InputRows, Padding, Truncation, lay_out_rows
from firth.subword.pipeline.trace import TracedTokens


def as_sides(text: Any, pair: Any, has_words: bool) -> tuple[list[list[Any]], bool]:
    """The first texts and any second ones, and whether they are a batch.

    With `has_words`, a text is a list of words. A batch may also list pairs.
    """
    if not _is_deeper(text, has_words):
        return [[text], [pair]] if pair else [[text]], False
    if pair is not None:
        if isinstance(pair, str) or len(pair) != len(text):
            raise InputError(f"text_pair must have a text for each of the {len(text):,} in text")
        return [list(text), list(pair)], True
    if text and _is_deeper(text[0], has_words):
        if any(isinstance(item, str) or len(item) != 2 for item in text):
            raise InputError("a batch holds texts or pairs; for words, set is_split_into_words")
        return list(map(list, zip(*text, strict=True))), True
    return [list(text)], True


def _is_deeper(item: Any, has_words: bool) -> bool:
    """Whether something is a list of texts, and not a text."""
    if not isinstance(item, str | list | tuple):
        raise InputError(f"expected a str or a list of them, not {type(item).__name__}")
    if isinstance(item, str):
        return False
    return bool(item and isinstance(item[0], list | tuple)) if has_words else True


@dataclass(frozen=True)
class BatchRequest:
    """All that decides the rows of a call, so that they can be made again with their offsets."""

    compiled: CompiledTokenizer
    sides: Sequence[Sequence[Any]]
    has_words: bool
    template: bool
    allow_special: bool
    truncation: Truncation
    padding: Padding | None

    def rows(self, offsets: bool = True) -> InputRows:
        forms = self.compiled.template if self.template else self.compiled.template.bare()
        encode = self._encode_words if self.has_words else self._encode
        sides = [encode(side, offsets) for side in self.sides]
        return lay_out_rows(forms[len(sides) - 1], sides, self.truncation, self.padding)

    def _encode(self, texts: Sequence[str], offsets: bool) -> TracedTokens | Ragged:
        if offsets:
            return align(self.compiled, texts, self.allow_special)
        return self.compiled.encode(texts, allow_special=self.allow_special)

    def _encode_words(self, texts: Sequence[Sequence[str]], offsets: bool) -> TracedTokens | Ragged:
        if any(isinstance(words, str) for words in texts):
            raise InputError("with is_split_into_words, a text is a list of words")
        counts = np.fromiter(map(len, texts), np.int64, len(texts))
        tokens, firsts = self._encode(list(chain(*texts)), offsets), offsets_from(counts)
        if isinstance(tokens, Ragged):
            return Ragged.trusted(tokens.values, tokens.offsets[firsts])
        numbers = np.arange(firsts[-1]) - np.repeat(firsts[:-1], counts)
        words = np.repeat(numbers, np.diff(tokens.offsets))
        return tokens._replace(words=words, offsets=tokens.offsets[firsts], word_counts=counts)


def as_lists(column: Array, bounds: Offsets) -> list[list[Any]]:
    """A list for each row. Spans become tuples."""
    rows = pairwise(bounds.tolist())
    if column.ndim == 2:
        spans = _as_tuples(column)
        return [spans[start:end].tolist() for start, end in rows]
    if (column == column[:1]).all():  # Most masks and type ids.
        value = column[:1].tolist()
        return [value * (end - start) for start, end in rows]
    view = column.data
    return [view[start:end].tolist() for start, end in rows]


def _as_tuples(spans: Array) -> Array:
    """Equal spans share a tuple. Most recur in a batch, and new ones wake the garbage collector."""
    keys, places = np.unique(spans[:, 0] << 32 | spans[:, 1], return_inverse=True)
    starts, ends = np.divmod(keys, 1 << 32)
    return np.fromiter(zip(starts.tolist(), ends.tolist(), strict=True), object, len(keys))[places]
