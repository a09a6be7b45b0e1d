"""Bilingual dictionaries."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from firth.errors import InputError
from firth.io.dialects import column_name
from firth.io.files import Location
from firth.io.numerals import number
from firth.io.tables import TableFile, TableRow, read_table
from firth.text.languages import NAMES, is_language

Pair = tuple[str, str]
DictionaryLike = Location | Mapping[str, str] | Iterable[Sequence[str]]

_COLUMNS = {"source", "src", "sourceword", "word"}, {"target", "tgt", "targetword", "translation"}
_LANGUAGES = {name.lower() for name in NAMES.values()}
_NOTES = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]|/[^/]*/")


def as_pairs(dictionary: DictionaryLike, header: bool | None = None) -> list[Pair]:
    if isinstance(dictionary, str | os.PathLike):
        return read_dictionary(dictionary, header)
    pairs: list[Pair] = []
    for pair in dictionary.items() if isinstance(dictionary, Mapping) else dictionary:
        if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(w, str) for w in pair):
            raise InputError(f"a dictionary has pairs of words, not {pair!r}")
        pairs.append((pair[0], pair[1]))
    return pairs


def read_dictionary(location: Location, header: bool | None = None) -> list[Pair]:
    """Lines of `source target`, hunalign's `target @ source` or Ding's `source :: targets`."""
    table = read_table(location, _COLUMNS, header=header)
    if header is not False:
        table = table.with_stated_header() if header else _with_header(table)
    parse = partial(_pairs, named=table.columns(*_COLUMNS))
    if not any(map(parse, table.rows)):
        raise InputError(
            f"{table.name} is not a dictionary, whose lines are a word and its translation"
        )
    return [pair for pairs in table.items(parse, "a word and its translation") for pair in pairs]


def _with_header(table: TableFile) -> TableFile:
    """The table under the names of two languages. Other names may be a pair."""
    index = next((i for i, row in enumerate(table.rows) if _pairs(row, None)), len(table.rows))
    if table.header or not table.rows[index + 1 :]:
        return table
    top, *body = table.rows[index:]
    if _pairs(top, None) != [tuple(top.fields[:2])]:  # hunalign and Ding have no header.
        return table
    names = [column_name(field).removesuffix("word") or "word" for field in top.fields[:2]]
    if len(_LANGUAGES.intersection(names)) == 2:
        return table.below(index)
    is_named = all(map(is_language, names)) or not set.union(*_COLUMNS).isdisjoint(names)
    has_only_capitals = all(
        field.istitle() and field.isalpha() for field in top.fields[:2]
    ) and not any(row.text[0].isupper() for row in body)
    if len(set(names)) == 2 and (is_named or has_only_capitals):
        raise table.doubt(top, "a word and its translation")
    return table


def _pairs(row: TableRow, named: list[int] | None) -> list[Pair] | None:
    if named:
        source, target = map(row.field, named)
        return [(source, target)] if source and target else None
    if " ::" in row.text:
        source, _, targets = row.text.partition(" ::")
        words = map(str.strip, re.split("[,;]", _NOTES.sub("", targets)))
        return [(source.partition("{")[0].strip(), word) for word in words if word]
    target, at, source = row.text.partition(" @ ")
    if at:
        return [(source.strip(), target.strip())]
    source, target, *rest = *row.fields, ""
    # Further columns are notes, but with only spaces between them they may be a phrase.
    is_pair = not rest[1:] or number(rest[0]) is not None or re.search("[\t;,|]", row.text)
    return [(source, target)] if is_pair and source and target else None
