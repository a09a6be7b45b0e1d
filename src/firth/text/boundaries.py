"""Unicode's word boundaries (UAX #29), as a pattern whose matches lie between them."""


def _kind(*values: str) -> str:
    return "[" + "".join(rf"\p{{Word_Break={value}}}" for value in values) + "]"


_LETTERS = ("ALetter", "Hebrew_Letter")
_LETTER, _HEBREW, _NUMBER = _kind(*_LETTERS), _kind("Hebrew_Letter"), _kind("Numeric")
_KATAKANA, _CONNECTOR = _kind("Katakana"), _kind("ExtendNumLet")
_AFTER_ALPHANUMERIC = _kind(*_LETTERS, "Numeric", "ExtendNumLet")
_BETWEEN_LETTERS = _kind("MidLetter", "MidNumLet", "Single_Quote")
_BETWEEN_NUMBERS = _kind("MidNum", "MidNumLet", "Single_Quote")
_NEWLINE = _kind("CR", "LF", "Newline")
_FLAG = _kind("Regional_Indicator")
# Unicode 17 took these dingbats out of the class. Keeping them gives one result in every version.
_PICTOGRAPH = r"[\p{Extended_Pictographic}\u2700-\u2704]"

_IGNORABLE = _kind("Extend", "Format", "ZWJ")
_IGNORED = f"{_IGNORABLE}*+"  # Rule WB4.

# A link is a character that the next one must join. The last part of a segment is a unit.
_LINKS = [
    rf"{_LETTER}{_IGNORED}(?:(?={_AFTER_ALPHANUMERIC})|{_BETWEEN_LETTERS}{_IGNORED}(?={_LETTER}))",
    rf"{_NUMBER}{_IGNORED}(?:(?={_AFTER_ALPHANUMERIC})|{_BETWEEN_NUMBERS}{_IGNORED}(?={_NUMBER}))",
    rf'{_HEBREW}{_IGNORED}"{_IGNORED}(?={_HEBREW})',
    rf"{_KATAKANA}{_IGNORED}(?={_kind('Katakana', 'ExtendNumLet')})",
    rf"{_CONNECTOR}{_IGNORED}(?={_kind(*_LETTERS, 'Numeric', 'Katakana', 'ExtendNumLet')})",
]
_UNIT = rf"(?:{_HEBREW}{_IGNORED}'|{_FLAG}{_IGNORED}{_FLAG}|{_kind('WSegSpace')}++|[^{_NEWLINE}])"
_BEFORE_PICTOGRAPH = rf"(?:{_UNIT}{_IGNORABLE}*)?\u200d(?={_PICTOGRAPH})"  # Rule WB3c.

SEGMENT = rf"\r\n|{_NEWLINE}|(?:{'|'.join(_LINKS)}|{_BEFORE_PICTOGRAPH})*{_UNIT}{_IGNORED}"
"""Matches every segment, those of spaces included."""
