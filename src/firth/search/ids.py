"""Documents' ids, held so that a few can be looked up without reading them all.

Ids are compared as text, since 7 is a number in JSON and a string in CSV.
"""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Offsets
from firth.core.hashing import same_bytes
from firth.core.ngram_hash import word_hash
from firth.core.strings import Strings
from firth.corpus.fields import as_text
from firth.errors import InputError
from firth.io.storage import Part, Stored
from firth.native.jit import kernel
from firth.search.columns import as_stored, stored_strings, string_columns

Id = str | int

_MAX_DIGITS = 18
_LOW_HALF = np.uint64(0xFFFFFFFF)


class IdList:
    """Ids as a user gave them, in the forms that are needed to store them or to look them up."""

    def __init__(self, given: Iterable[Any]) -> None:
        self.ids: list[Any] = given if type(given) is list else list(given)
        if not (kinds := set(map(type, self.ids))) <= {str, int}:
            self.ids = list(map(_plain, self.ids))
            kinds = set(map(type, self.ids))
        self._are_integers = kinds <= {int}

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def numbers(self) -> Offsets:
        """The whole number that each id spells, or a negative one."""
        if self._are_integers:
            numbers = np.array(self.ids)
            if numbers.dtype == np.int64 and numbers.max() < 10**_MAX_DIGITS:
                return numbers
        return np.fromiter(map(_number, map(str, self.ids)), np.int64, len(self))

    @cached_property
    def strings(self) -> Strings:
        return Strings.encode(list(map(str, self.ids)), "surrogatepass")

    @cached_property
    def keys(self) -> Array:
        """For each id, its hash above its index."""
        keys = np.empty(len(self), np.uint64)
        _hash(self.strings.data, self.strings.offsets, keys)
        return keys

    def stored(self) -> Part:
        """The ids of a segment, which must be distinct."""
        if self._are_integers and (np.diff(numbers := self.numbers, prepend=-1) > 0).all():
            starts = np.flatnonzero(np.diff(numbers, prepend=-2) > 1)
            return Part({"run starts": starts, "run ids": numbers[starts]}, {})
        is_number = np.fromiter((type(each) is int for each in self.ids), bool, len(self))
        arrays = {"keys": np.sort(self.keys), "is number": np.packbits(is_number)}
        part = Part(arrays | string_columns("names", self.strings), {})
        repeats = NamedIds(as_stored(part), len(self)).find(self) != np.arange(len(self))
        if repeats.any():
            raise repeated_id(self.ids[repeats.argmax()])
        return part


class NumberedIds:
    """Rising whole numbers, as runs of consecutive ones. The default ids are one run."""

    def __init__(self, stored: Stored, documents: int) -> None:
        self._starts = stored.array("run starts", np.int64, [None])
        self._firsts = stored.indices("run ids", np.int64, [len(self._starts)], 10**_MAX_DIGITS)
        self._sizes = np.diff(self._starts, append=documents)
        if self._sizes.sum() != documents or (self._sizes < 1).any():
            raise stored.damaged("its ids are invalid")
        self._runs: Any = self._starts.data.cast("B").cast("q") if documents else ()

    def __getitem__(self, document: int) -> Id:
        run = bisect_right(self._runs, document) - 1
        found: int = self._firsts.item(run) + document - self._runs[run]
        return found

    def tolist(self) -> list[Id]:
        shifts = np.repeat(self._firsts - self._starts, self._sizes)
        listed: list[Id] = (shifts + np.arange(len(shifts))).tolist()
        return listed

    def find(self, wanted: IdList) -> Offsets:
        """The document with each id, or -1."""
        runs = self._firsts.searchsorted(wanted.numbers, "right") - 1
        steps = wanted.numbers - self._firsts[runs]
        return np.where((runs >= 0) & (steps < self._sizes[runs]), self._starts[runs] + steps, -1)


class NamedIds:
    """Any ids, as text, with their hashes in order."""

    def __init__(self, stored: Stored, documents: int) -> None:
        self._stored, self._names = stored, stored_strings(stored, "names", documents)
        self._keys = stored.array("keys", np.uint64, [documents])
        self._is_number = stored.array("is number", np.uint8, [-(-documents // 8)])

    def __getitem__(self, document: int) -> Id:
        start, end = self._names.offsets[document : document + 2].tolist()
        is_number = self._is_number.item(document >> 3) & 0x80 >> (document & 7)
        return self._parsed(self._names.data[start:end].tobytes(), is_number)

    def tolist(self) -> list[Id]:
        are_numbers = np.unpackbits(self._is_number).tolist()
        return list(map(self._parsed, self._names.to_bytes(), are_numbers))

    def find(self, wanted: IdList) -> Offsets:
        """The first document with each id, or -1."""
        order = np.sort(wanted.keys)  # Many look-ups are far quicker in order.
        starts, found = self._keys.searchsorted(order & ~_LOW_HALF), np.full(len(wanted), -1)
        names, strings = self._names, wanted.strings
        _match(
            self._keys,
            names.data,
            names.offsets,
            order,
            starts,
            strings.data,
            strings.offsets,
            found,
        )
        return found

    def _parsed(self, name: bytes, is_number: int) -> Id:
        try:
            return int(name) if is_number else name.decode(errors="surrogatepass")
        except ValueError:
            raise self._stored.damaged("its ids are invalid") from None


def stored_ids(stored: Stored, documents: int) -> NumberedIds | NamedIds:
    return (NamedIds if "keys" in stored.arrays else NumberedIds)(stored, documents)


def repeated_id(identifier: Id) -> InputError:
    return InputError(f"the id {identifier!r} is given to more than one document")


def _plain(identifier: object) -> Id:
    if isinstance(identifier, Integral) and not isinstance(identifier, bool):
        return int(identifier)
    if identifier is None or isinstance(identifier, list | dict):
        raise InputError(f"an id must be a string or a whole number, not {identifier!r}")
    return str(identifier) if isinstance(identifier, str) else as_text(identifier)


def _number(text: str) -> int:
    is_number = text.isdecimal() and len(text) <= _MAX_DIGITS and str(int(text)) == text
    return int(text) if is_number else -1


@kernel
def _hash(data: Bytes, offsets: Offsets, keys: Array) -> None:
    for at in range(len(keys)):
        keys[at] = uint64(word_hash(data, offsets[at], offsets[at + 1])) << uint64(32) | uint64(at)


@kernel
def _match(
    keys: Array,
    names: Bytes,
    name_offsets: Offsets,
    wanted: Array,
    starts: Offsets,
    data: Bytes,
    offsets: Offsets,
    found: Offsets,
) -> None:
    for at in range(len(wanted)):
        index, entry = int64(wanted[at] & _LOW_HALF), starts[at]
        size = offsets[index + 1] - offsets[index]
        while entry < len(keys) and keys[entry] ^ wanted[at] <= _LOW_HALF:
            document = min(int64(keys[entry] & _LOW_HALF), len(keys) - 1)
            start, end = name_offsets[document], name_offsets[document + 1]
            if end - start == size and same_bytes(names, start, data, offsets[index], size):
                found[index] = document
                break
            entry += 1
