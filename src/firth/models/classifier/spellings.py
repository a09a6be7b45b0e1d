"""Labels that a file spells in several ways: `1` and `1.0`, `a` and `a,`, `Refund` and `refund`."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from firth.corpus.fields import as_text, listing
from firth.corpus.spellings import label_key, trimmed
from firth.errors import InputError
from firth.models.classifier.labels import Labels

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)", re.ASCII)
_ADVICE = "spell them alike if they are one label, and further apart if they are two"


def merged(labels: Labels) -> Labels:
    """With each label under its most frequent spelling, unless one text has two of them."""
    names, keys = labels.names, list(map(label_key, labels.names))
    counts = np.bincount(labels.sets.values, minlength=len(names))
    usual: dict[str, Any] = {}
    for at in np.argsort(-counts, kind="stable").tolist():
        usual.setdefault(keys[at], trimmed(names[at]) if isinstance(names[at], str) else names[at])
    result = labels.renamed([usual[key] for key in keys])
    for text in np.flatnonzero(result.sets.lengths < labels.sets.lengths).tolist():
        own = [names[at] for at in labels.sets[text]]
        if len({trimmed(as_text(name)) for name in own}) > len(result.sets[text]):
            raise InputError(f"text {text + 1:,} has the labels {listing(own)}; {_ADVICE}")
    return result


def check_numbers(names: Sequence[Any]) -> None:
    """As codes, 1.1 and 1.10 or 07 and 7 are two. A spreadsheet makes one of the other."""
    numbers: dict[Decimal, Any] = {}
    for name in names:
        key = label_key(name)
        if _NUMBER.fullmatch(key) and (twin := numbers.setdefault(Decimal(key), name)) is not name:
            raise InputError(f"the labels {listing([twin, name])} are the same number; {_ADVICE}")


def respelled(names: Sequence[Any], known: Sequence[Any]) -> list[Any]:
    """Each name as the known label that it is a spelling of. The others stay as they are."""
    exact = {as_text(label): label for label in known} | {label: label for label in known}
    alike: dict[str, list[Any]] = {}
    for label in known:
        alike.setdefault(label_key(label), []).append(label)

    def spelling(name: Any) -> Any:
        if name in exact or as_text(name) in exact:
            return exact[name if name in exact else as_text(name)]
        found = alike.setdefault(label_key(name), [name])
        if len(found) > 1:
            raise InputError(f"the label {name!r} could be any of {listing(found)}")
        return found[0]

    return list(map(spelling, names))
