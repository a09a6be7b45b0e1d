"""Numbers and counts as tables spell them."""

import re

_MISSING = re.compile(r"nan|n/?a|null|none|-?inf|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,'’ \xa0\u202f]\d{3})+(?:\.0+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,0+)?")


def number(field: str) -> float | None:
    """The field's finite value, with a decimal point or comma."""
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def is_missing(field: str) -> bool:
    """Whether this is what programs write in place of a number, such as `NaN` or `#DIV/0!`."""
    return bool(_MISSING.fullmatch(field))


def count(field: str, separator: str | None = None) -> float | None:
    """The field's value as a count, where `2,000` is two thousand.

    So is `2.000` in a table with semicolons, which comes from where the comma is the decimal mark.
    """
    if field.isdecimal() and len(field) <= 30:
        return float(field)
    if _THOUSANDS.fullmatch(field):
        return number(re.sub(r"\D", "", field.partition(".")[0]))
    if _DOTTED_THOUSANDS.fullmatch(field) and (separator == ";" or field.count(".") > 1):
        return number(field.replace(".", ""))
    return number(field)
