"""The names of nodes and items, which a table may spell in several ways."""

import unicodedata
import warnings
from collections.abc import Iterable, Sequence

from firth.corpus.spellings import label_key
from firth.errors import FirthWarning, InputError
from firth.io.numerals import ERROR_CELL, count, is_missing, whole_number


def name_of(item: object) -> str:
    """An item's `str`. A column of whole numbers becomes floats when one of them is missing."""
    return str(int(item) if isinstance(item, float) and item.is_integer() else item)


def fraction_marks(names: Iterable[str]) -> set[str]:
    """The marks of names such as `1.1` or `5,5`, beside which `1.0` or `1,200` is no plain id."""
    fractions = [name for name in names if count(name) and not whole_number(name)]
    return {mark for mark in ".," if any(mark in name for name in fractions)}


def plain_id(name: str, marks: set[str]) -> str | None:
    """The digits of a whole number in any spelling that has none of the `fraction_marks`."""
    return whole_number(name) if marks.isdisjoint(name) else None


def node_names(spellings: Sequence[str]) -> list[str]:
    """The node that each spelling names: `1` for `1.0`, and one for both forms of an accent."""
    unusual = [name for name in spellings if not (name.isascii() and name.isdecimal())]
    _check_present(spellings, unusual)
    marks = fraction_marks(unusual)
    renamed = {name: whole for name in unusual if (whole := plain_id(name, marks))}
    if "." in marks:
        known = set(spellings)
        for name in unusual:
            whole, point, zeros = name.partition(".")
            if point and not zeros.strip("0") and whole.isdecimal() and whole in known:
                raise InputError(
                    f"the nodes {whole!r} and {name!r} may be one or two; "
                    "spell them alike, or rename one"
                )
    first: dict[str, str] = {}
    for name in unusual:
        if not name.isascii() and name not in renamed:
            renamed[name] = first.setdefault(unicodedata.normalize("NFC", name), name)
    return [renamed.get(name, name) for name in spellings]


def warn_if_alike(names: Iterable[str]) -> None:
    """`bob` and `BOB` may be one name typed twice, or two ids, which must not be merged."""
    first: dict[str, str] = {}
    for name in names:
        if not name.isdecimal() and (twin := first.setdefault(label_key(name), name)) != name:
            message = f"{twin!r} and {name!r} get a vector each; if they are one, spell them alike"
            warnings.warn(message, FirthWarning, stacklevel=4)
            return


def _check_present(spellings: Sequence[str], unusual: Sequence[str]) -> None:
    """`NA` may be Namibia, unless all the other nodes are numbers."""
    missing = list(filter(is_missing, unusual))
    if missing and (
        len(missing) == len(spellings)
        or any(count(n) is None and not is_missing(n) for n in unusual)
    ):
        missing = list(filter(ERROR_CELL.fullmatch, missing))
    if missing:
        raise InputError(f"an edge has {missing[0]!r} in place of a node; mend or delete it")
