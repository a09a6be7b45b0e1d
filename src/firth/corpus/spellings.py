"""The spellings that people and spreadsheets give one label: `Refund`, `refund.` and `REFUND,`."""

import re
import unicodedata
from collections.abc import Iterable

from firth.corpus.fields import as_text

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)[.,](?!000$)0+")  # 1,000 may be a thousand.


def label_key(label: object) -> str:
    """What all spellings of a label share."""
    key = trimmed(unicodedata.normalize("NFKC", as_text(label))).casefold()
    key = key.removesuffix(".") if key[-2:-1].isalpha() else key
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(key)) else key


def trimmed(label: str) -> str:
    """A label that is all punctuation stays."""
    return label.strip().strip(",;").strip() or label


def in_first_spelling(labels: Iterable[str]) -> list[str]:
    """Each label as it was first spelled."""
    labels, first = list(labels), dict[str, str]()
    spellings = {name: first.setdefault(label_key(name), name) for name in dict.fromkeys(labels)}
    return [spellings[name] for name in labels]
