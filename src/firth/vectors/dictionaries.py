"""Bilingual dictionaries."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

from firth.errors import FirthWarning, InputError
from firth.io.files import Location
from firth.io.rows import Line, number, read_rows
from firth.io.streams import display_name

Pair = tuple[str, str]
DictionaryLike = Location | Mapping[str, str] | Iterable[Sequence[str]]

_NOTES = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]|/[^/]*/")


def as_pairs(dictionary: DictionaryLike) -> list[Pair]:
    if isinstance(dictionary, str | os.PathLike):
        return read_dictionary(dictionary)
    pairs: list[Pair] = []
    for pair in dictionary.items() if isinstance(dictionary, Mapping) else dictionary:
        if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(w, str) for w in pair):
            raise InputError(f"a dictionary has pairs of words, not {pair!r}")
        pairs.append((pair[0], pair[1]))
    return pairs


def read_dictionary(location: Location) -> list[Pair]:
    """Lines of `source target`, hunalign's `target @ source` or Ding's `source :: targets`."""
    pairs: list[Pair] = []
    bad = []
    for line in read_rows(location):
        if (found := _pairs(line)) is None:
            bad.append(line.number)
        pairs += found or ()
    name = display_name(location)
    if not pairs:
        raise InputError(f"{name} is not a dictionary, whose lines are a word and its translation")
    if bad:
        more = f", like {len(bad) - 1:,} more" if len(bad) > 1 else ""
        message = f"{name}, line {bad[0]}: skipped{more}, as it is not a word and its translation"
        warnings.warn(message, FirthWarning, stacklevel=2)
    return pairs


def _pairs(line: Line) -> list[Pair] | None:
    if " ::" in line.text:
        source, _, targets = line.text.partition(" ::")
        words = map(str.strip, re.split("[,;]", _NOTES.sub("", targets)))
        return [(source.partition("{")[0].strip(), word) for word in words if word]
    target, at, source = line.text.partition(" @ ")
    if at:
        return [(source.strip(), target.strip())]
    source, target, *rest = *line.fields, ""
    # Further columns are notes, but with only spaces between them they may be a phrase.
    is_pair = not rest[1:] or number(rest[0]) is not None or re.search("[\t;,|]", line.text)
    return [(source, target)] if is_pair and source and target else None
