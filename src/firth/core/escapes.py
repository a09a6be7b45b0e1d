"""Users' text, made safe to show."""

import re

_FORMULA = re.compile(r'[\s"]*[-=+@－＝＋＠]')
_NUMBER = re.compile(r"[-+][0-9]+(?:[.,][0-9]+)*")
_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling of Persian and Indic words.


def printable(text: str) -> str:
    """The text on one visible line: controls, stray bytes and outer spaces become escapes."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)
    if text.startswith(" "):
        text = "\\x20" + text[1:]
    if text.endswith(" "):
        text = text[:-1] + "\\x20"
    return text or '""'


def spreadsheet_cell(text: str) -> str:
    """The text as a cell of CSV or TSV that no spreadsheet runs as a formula.

    The apostrophe that this may add changes the word, so it is not for files that programs read.
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
