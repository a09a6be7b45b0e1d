"""Choosing documents: by their fields, once each, and at random."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from firth.arrays import Array, Offsets
from firth.core.splitmix import GOLDEN, scramble
from firth.core.workers import map_upstream
from firth.corpus.batches import Batch, concatenate, pieces, whole
from firth.corpus.fields import MISSING, FieldValues, as_text, listing
from firth.corpus.records import Records
from firth.errors import InputError, check_integer
from firth.io.numerals import count

_EXACT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_CODE = re.compile(r"0\d|\+")


class AbsentFieldError(InputError):
    """No document has a field."""


@dataclass(frozen=True)
class Selection:
    """The steps apply in this order, so a sample is drawn from what the others leave."""

    where: Mapping[str, Any] = field(default_factory=dict)
    unique: bool = False
    sample: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.where, Mapping) or not all(isinstance(k, str) for k in self.where):
            raise InputError("where must map names of fields to values, as in {'lang': 'en'}")
        check_integer("seed", self.seed, 0, 2**64 - 1)
        if isinstance(self.sample, Integral):
            check_integer("sample", self.sample, 1)
        elif self.sample is not None and not (
            isinstance(self.sample, Real) and 0 < self.sample <= 1
        ):
            raise InputError(
                "sample must be a share above 0 and up to 1.0, or a whole number of documents, "
                f"not {self.sample!r}"
            )

    def apply(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for name, wanted in self.where.items():
            batches = matching(batches, name, wanted)
        if self.unique:
            batches = _first_copies(batches)
        if isinstance(self.sample, Integral):
            return _some(batches, int(self.sample), self.seed)
        if (share := self.sample) is not None:
            return _keeping(batches, lambda batch: _draws(batch.positions, self.seed) < share)
        return batches


def field_values(batches: Iterable[Batch], name: str) -> Iterator[tuple[Batch, FieldValues]]:
    """Yield each batch with a field's values, or None. It is an error if no document has it."""

    def of_batch(batch: Batch) -> tuple[Batch, FieldValues]:
        column = batch.column(name)
        if name == "file":
            column = FieldValues.concatenate(list(map(_file_names, batch.records)))
        return batch, column

    found, known = False, None
    for batch, column in map_upstream(of_batch, batches):
        found = found or not column.is_absent
        if not found and not known:
            known = batch.records[0].names()
        yield batch, column.map(lambda value: None if value is MISSING else value)
    if known is not None and not found:
        raise AbsentFieldError(
            f"no document has a field {name!r}; their fields are {listing(known)}"
        )


def _file_names(records: Records) -> FieldValues:
    name = records.file or MISSING
    return records.column("file").map(lambda own: name if own is MISSING else own)


def group_keys(batches: Iterable[Batch], name: str) -> list[tuple[str, Any]]:
    """A field's distinct values in order, each as text and as it is. An empty one is None."""
    keys: dict[str, Any] = {}
    for _, column in field_values(batches, name):
        for value in column.values:
            if isinstance(value, list | dict):
                raise InputError(f"cannot group by {name!r}: it holds a {type(value).__name__}")
            text = _composed(value)
            keys.setdefault(text, value if text else None)
    return sorted(keys.items(), key=lambda item: _group_order(*item))


def _group_order(text: str, key: object) -> tuple[int, float, str]:
    """Numbers in order of size, then other values, then None."""
    if isinstance(key, Real) or text.removeprefix("-").isdecimal():
        return 0, float(key if isinstance(key, Real) else text), text
    return 1 if text else 2, 0, text


def value_test(wanted: Any) -> Callable[[Any], bool]:
    """Whether a field is the wanted value, is among the wanted values or passes the test."""
    several = isinstance(wanted, Collection) and not isinstance(wanted, str)
    values = list(wanted) if several else [wanted]
    texts = set(map(_composed, values))
    numbers = {float(as_text(value)) for value in values if _is_number(value)}

    def is_wanted(value: Any) -> bool:
        text = _composed(value)
        return text in texts or (bool(numbers) and _spells(text, numbers))

    def accepts(value: Any) -> bool:
        if callable(wanted):
            return value is not None and bool(wanted(value))
        return (isinstance(value, list) and any(map(is_wanted, value))) or is_wanted(value)

    return accepts


def _composed(value: object) -> str:
    """macOS stores an accent as a character of its own, also in the names of files."""
    return unicodedata.normalize("NFC", as_text(value))


def _is_number(value: object) -> bool:
    """Whether a wanted value has other spellings. The text `3.1` has none: it may be a version."""
    text = as_text(value)
    is_fraction = isinstance(value, float) and not value.is_integer()
    return is_fraction or bool(_EXACT_INTEGER.fullmatch(text))


def _spells(text: str, numbers: Collection[float]) -> bool:
    """Whether a cell such as `5.0` or `1,200` is one of the numbers. `007` is a code."""
    readings = {count(text), count(text, ";")}
    if _CODE.match(text) or readings.isdisjoint(numbers):
        return False
    if len(readings) > 1:
        raise InputError(f"is {text} thousands, or a decimal? Give where the text {text!r} itself")
    return True


def matching(batches: Iterable[Batch], name: str, wanted: Any) -> Iterator[Batch]:
    accepts = value_test(wanted)
    return _kept((batch, column.mask(accepts)) for batch, column in field_values(batches, name))


def _keeping(batches: Iterable[Batch], choose: Callable[[Batch], Array]) -> Iterator[Batch]:
    return _kept((batch, choose(batch)) for batch in batches)


def _kept(masked: Iterable[tuple[Batch, Array]]) -> Iterator[Batch]:
    """Masks are made in order, since they may call a user's test. Any thread copies the texts."""
    return map_upstream(lambda pair: pair[0].keep(pair[1]), (p for p in masked if p[1].any()))


def _first_copies(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The first copy of each text, whatever its line end. Blank documents, as layout, all stay."""
    from firth.core.digests import line_digests
    from firth.core.intern import InternTable

    seen, key = InternTable(), np.random.SeedSequence().generate_state(2, np.uint64)
    digested = map_upstream(lambda batch: (batch, line_digests(batch.texts, key)), whole(batches))
    for batch, (digests, is_blank) in digested:
        # Ids are given in order, so a new text has one above all before it.
        highest = np.maximum.accumulate(np.r_[len(seen) - 1, seen.add_strings(digests)])
        if (mask := is_blank | (np.diff(highest) > 0)).any():
            yield batch.keep(mask)


def _some(batches: Iterable[Batch], size: int, seed: int) -> Iterator[Batch]:
    """The `size` documents with the lowest draws, in one pass that holds twice as many."""
    held: list[Batch] = []
    total, limit = 0, 1.0

    def lowest() -> tuple[Batch, float]:
        joined = concatenate(held)
        draws = _draws(joined.positions, seed)
        chosen = np.argsort(draws, kind="stable")[:size]
        mask = np.zeros(len(joined), bool)
        mask[chosen] = True
        return joined.keep(mask), draws[chosen[-1]]

    def may_stay(batch: Batch) -> Array:
        return _draws(batch.positions, seed) < limit

    for batch in _keeping(whole(batches), may_stay):
        held.append(batch)
        total += len(batch)
        if total >= 2 * size:
            batch, limit = lowest()
            held, total = [batch], size
    if held:
        yield from whole(pieces([lowest()[0]]))


def _draws(positions: Offsets, seed: int) -> Array:
    """A number in [0, 1) for each position, by SplitMix64, so that it depends on nothing else."""
    start = np.random.SeedSequence(int(seed)).generate_state(1, np.uint64)
    bits = scramble(positions.astype(np.uint64) * GOLDEN + start)
    draws: Array = (bits >> np.uint64(11)) / 2.0**53
    return draws
