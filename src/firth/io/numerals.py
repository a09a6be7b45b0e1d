"""Numbers and counts as tables spell them."""

import re
from decimal import Decimal

ERROR_CELL = re.compile(
    r"#(?:N/[ABD]|NV|Н/Д|[¡¿]?(?:DIV/0|NULL|NUM|REF|SPILL|CALC|NAME|VALUE|WERT|BEZUG|ZAHL|VALEUR"
    r"|NOM|NOMBRE|VALORE?|NOME|WAARDE|NAAM|ДЕЛ/0|ЗНАЧ|ССЫЛКА|ИМЯ)[!?])(?![^\s,;|])"
)
"""What Excel shows, in several languages, for a formula that failed."""
_MISSING = re.compile(r"nan|n/?a|null|none|-?inf", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,'’ \xa0\u202f]\d{3})+(?:\.0+)?")
DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,0+)?")
# Not 007, which is a code, nor 1e5, which may be hexadecimal, nor 1.000, which may be a thousand.
_RESPELLED = re.compile(r"(?![1-9]\d{0,2}\.000$)-?(?:0|[1-9]\d{0,15})(?:\.\d+)?(?:[eE]\+\d\d?)?")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")


def number(field: str) -> float | None:
    """The field's finite value, with a decimal point or comma."""
    if not field.isascii():
        field = field.translate(_FULL_WIDTH)
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def is_missing(field: str) -> bool:
    """Whether this is what programs write in place of a number, such as `NaN` or `#DIV/0!`."""
    return bool(_MISSING.fullmatch(field) or ERROR_CELL.fullmatch(field))


def count(field: str, separator: str | None = None) -> float | None:
    """The field's value as a count, where `2,000` is two thousand.

    So is `2.000` in a table with semicolons, which comes from where the comma is the decimal mark.
    """
    if field.isdecimal() and len(field) <= 30:
        return float(field)
    if _THOUSANDS.fullmatch(field):
        return number(re.sub(r"\D", "", field.partition(".")[0]))
    if DOTTED_THOUSANDS.fullmatch(field) and (separator == ";" or field.count(".") > 1):
        return number(field.replace(".", ""))
    return number(field)


def whole_number(name: str) -> str | None:
    """The plain digits of an id that a column of numbers made into `12.0`, `1.2E+03` or `1,200`."""
    name = name.translate(_FULL_WIDTH)
    if _THOUSANDS.fullmatch(name):
        return re.sub(r"\D", "", name.partition(".")[0])
    if _RESPELLED.fullmatch(name) and (value := Decimal(name)) == int(value):
        return str(int(value))
    return None
