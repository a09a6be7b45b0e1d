"""An index's fields as filters: which to offer, and what a user's choice means."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from firth.corpus.fields import as_text
from firth.errors import InputError
from firth.io.numerals import number

MOST_LISTED = 200
_RANGE = ".."

Conditions = dict[str, list[str]]
"""The values that each field may have: an index's `where`."""


def shown(value: object) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def value_counts(values: Iterable[Any]) -> Counter[str]:
    """As `where` spells values. Each item of a list counts."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return Counter(as_text(item) for item in items if item not in (None, ""))


def summary(name: str, counts: Counter[str]) -> dict[str, Any]:
    common = sorted(counts.most_common(MOST_LISTED), key=lambda pair: _sort_key(pair[0]))
    return {
        "name": name,
        "distinct": len(counts),
        "values": [{"value": value, "count": count} for value, count in common],
    }


def conditions(texts: Iterable[str], counts: Callable[[str], Counter[str]]) -> Conditions:
    """From `field=value` and `field=low..high`, where an end may be open."""
    where: Conditions = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"a filter is written field=value, not {text!r}")
        known, wanted = counts(name), [value]
        if _RANGE in value and value not in known:
            low, _, high = map(str.strip, value.partition(_RANGE))
            wanted = [each for each in known if _is_between(each, low, high)]
        where.setdefault(name, []).extend(wanted)
    return where


def _is_between(value: str, low: str, high: str) -> bool:
    """Numbers by size. Other text by its start, so that `..2020-03` has all of that month."""

    def compared(end: str) -> float:
        ours, theirs = number(value), number(end)
        if ours is not None and theirs is not None:
            return ours - theirs
        return (value[: len(end)] > end) - (value[: len(end)] < end)

    return (not low or compared(low) >= 0) and (not high or compared(high) <= 0)


def _sort_key(value: str) -> tuple[bool, float, str]:
    size = number(value)
    return size is None, size or 0, value.casefold()
