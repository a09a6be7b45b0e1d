"""The labels of many texts: from Python's values, from a field, or from `__label__` words."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Bytes, offsets_from
from firth.core.blocks import WordBlock
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.text_runner import word_buffer
from firth.corpus.fields import MISSING, FieldValues
from firth.errors import InputError
from firth.io.numerals import ERROR_CELL
from firth.native.intrinsics import load_u64
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, call_pinned, unpin
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer

Label = str | int | float

PREFIX = "__label__"

_PREFIX_BYTES = len(PREFIX)
_FIRST_EIGHT, _LAST_EIGHT = np.frombuffer((PREFIX[:8] + PREFIX[1:]).encode(), "<u8")
_SEPARATES = np.isin(np.arange(256), list(b" \t\n\r\v\f\0"))
_LABEL_WORD = re.compile(rf"(?<![^\s\0]){PREFIX}[^\s\0\xa0\u3000]*", re.ASCII)
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_LISTERS = "tolist", "to_list", "to_pylist"


class Labels(NamedTuple):
    names: list[Any]
    sets: Ragged
    """Each text's distinct labels, as places in `names`."""
    known: Array
    """Whether each text is labelled. One with an empty list is; one with nothing at all is not."""
    listed: bool
    """Whether a text may have several."""

    @classmethod
    def concatenate(cls, parts: Sequence["Labels"]) -> "Labels":
        places: dict[Hashable, int] = {}
        sets = []
        for part in parts:
            moved = np.array(
                [places.setdefault(name, len(places)) for name in part.names], np.int32
            )
            sets.append(Ragged(moved[part.sets.values], part.sets.offsets))
        known = np.concatenate([part.known for part in parts])
        return cls(list(places), Ragged.concatenate(sets), known, any(p.listed for p in parts))

    def take(self, texts: Array) -> "Labels":
        """The labels of these texts, without the names that only others have."""
        sets = self.sets.take(texts)
        used, ids = np.unique(sets.values, return_inverse=True)
        sets = Ragged(ids.astype(np.int32), sets.offsets)
        return Labels([self.names[at] for at in used], sets, self.known[texts], self.listed)

    def ordered(self, order: Sequence[int] | Array) -> "Labels":
        """With the names in this order, and so too the labels of each text."""
        sets = Ragged(np.argsort(order).astype(np.int32)[self.sets.values], self.sets.offsets)
        names = [self.names[at] for at in order]
        return self._replace(names=names, sets=_distinct(sets, len(names)))

    def renamed(self, names: Sequence[Any]) -> "Labels":
        """With a new name for each of `names`. Labels that get the same one become one."""
        places: dict[Hashable, int] = {}
        moved = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
        sets = _distinct(Ragged(moved[self.sets.values], self.sets.offsets), len(places))
        return self._replace(names=list(places), sets=sets)


def is_column(labels: object) -> bool:
    """Whether labels are a column of pandas, Polars or Arrow, and so were read, not written."""
    return hasattr(labels, "to_numpy")


def given_labels(labels: Iterable[Any], separator: str | None) -> Labels:
    """From a label, or a list of labels, for each text."""
    if isinstance(labels, Mapping) or hasattr(labels, "columns") or hasattr(labels, "toarray"):
        raise TypeError(f"expected a label for each text, not a {type(labels).__name__}")
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    listers = (getattr(labels, name) for name in _LISTERS if hasattr(labels, name))
    values = next(listers, lambda: list(labels))()
    if is_column(labels) or separator:
        return field_labels(FieldValues(values, np.arange(len(values))), separator)
    return _of_values(values)


def field_labels(column: FieldValues, separator: str | None) -> Labels:
    """From the field with the labels."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            value = value.strip()
            if not value or ERROR_CELL.fullmatch(value):
                return None
            return cleaned(value.split(separator)) if separator and separator in value else value
        return list(map(cleaned, value)) if isinstance(value, _COLLECTIONS) else value

    found = _of_values(list(map(cleaned, column.values))).take(column.codes)
    return found._replace(listed=found.listed or bool(separator))


def _of_values(values: list[Any]) -> Labels:
    listed = any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, values)))
    try:
        if not listed:
            flat, lengths = values, np.ones(len(values), np.int64)
        else:
            rows = [value if isinstance(value, _COLLECTIONS) else [value] for value in values]
            flat = list(chain.from_iterable(rows))
            lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        distinct = dict.fromkeys(flat)
    except TypeError as error:
        raise InputError(f"a label must be a string or a number ({error})") from None
    names = [name for name in distinct if not _is_missing(name)]
    if listed and set(names) <= {0, 1} and lengths.min() == lengths.max() > 1:
        raise InputError("the labels are a matrix of 0 and 1; give a list of labels for each text")
    places = dict.fromkeys(distinct, -1) | {name: place for place, name in enumerate(names)}
    ids = np.fromiter(map(places.__getitem__, flat), np.int32, len(flat))
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    sets = _distinct(Ragged(ids, offsets_from(lengths)), len(names))
    return Labels(names, sets, (sets.lengths > 0) | (lengths == 0), listed)


def _is_missing(value: object) -> bool:
    # NaN differs from itself, and pandas's NA does not even know.
    return value is None or value is MISSING or str(value == value) != "True"


def _distinct(sets: Ragged, names: int) -> Ragged:
    """Without repeats within a row, and without -1."""
    if sets.lengths.max(initial=0) <= 1 and sets.values.min(initial=0) >= 0:
        return sets
    cells = np.repeat(np.arange(len(sets)), sets.lengths) * names + sets.values
    rows, values = np.divmod(np.unique(cells[sets.values >= 0]), max(names, 1))
    return Ragged(values.astype(np.int32), offsets_from(np.bincount(rows, minlength=len(sets))))


def cut_labels(texts: Strings) -> tuple[Strings, WordBlock]:
    """The texts with spaces in place of their `__label__` words, and those labels."""
    starts, ends = np.empty((2, texts.offsets[-1] // _PREFIX_BYTES + 1), np.int64)
    labels = WordBlock(texts.data, starts, ends, np.empty(len(texts) + 1, np.int64))
    count = call_pinned(_cut, data := texts.data.copy(), texts.offsets, labels)
    return Strings(data, texts.offsets), labels._replace(starts=starts[:count], ends=ends[:count])


def with_prefix(texts: Strings, words: Sequence[str]) -> Strings:
    """The texts with `__label__` before each of these words."""
    if not words:
        return texts
    pattern = re.compile(rf"(?<![^\s\0])(?=(?:{'|'.join(map(re.escape, words))})(?![^\s\0]))", re.A)
    return Strings.encode([pattern.sub(PREFIX, text) for text in texts.decode()])


def without_labels(text: str) -> str:
    """As `cut_labels`, but with every character in its place."""
    return _LABEL_WORD.sub(lambda word: " " * len(word[0]), text)


def marked_labels(spans: WordBlock) -> Labels:
    """What `cut_labels` found."""
    names = Vocabulary()
    sets = _distinct(Ragged(names.add(*spans[:3]), spans.offsets), len(names))
    return Labels(names.words, sets, sets.lengths > 0, bool((sets.lengths > 1).any()))


def bind_label_cutting(scratch: Scratch, texts: TextBuffer) -> None:
    """Add the step that puts spaces in place of `__label__` words."""
    scratch.add(_cut, *texts, word_buffer(scratch, texts.data))


@kernel
def _cut(arguments: Pinned) -> int:
    data, texts, (_, starts, ends, offsets) = unpin(arguments)
    count = offsets[0] = 0
    for text in range(len(texts) - 1):
        first, end = texts[text], texts[text + 1]
        for start in range(first, end - _PREFIX_BYTES + 1):
            if load_u64(data, start) != _FIRST_EIGHT or load_u64(data, start + 1) != _LAST_EIGHT:
                continue
            if start > first and not _SEPARATES[data[start - 1]]:
                continue
            at = start
            while at < end and not _ends_label(data, at, end):
                data[uint64(at)] = ord(" ")
                at += 1
            starts[count], ends[count] = start + _PREFIX_BYTES, at
            count += at > start + _PREFIX_BYTES
        offsets[text + 1] = count
    return count


@inline
def _ends_label(data: Bytes, at: int, end: int) -> bool:
    """Word processors type a no-break space, and Chinese and Japanese keyboards a wide one."""
    if data[at] == 0xC2 and at + 1 < end:
        return bool(data[at + 1] == 0xA0)
    if data[at] == 0xE3 and at + 2 < end:
        return bool(data[at + 1] == 0x80 and data[at + 2] == 0x80)
    return bool(_SEPARATES[data[at]])
