"""Users' words in a figure: never read as mathematics, and in fonts that have their letters."""

import warnings
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager, rcParams

from firth.core.escapes import printable
from firth.errors import FirthWarning

_LONGEST = 40


def shown(word: str) -> str:
    text = printable(word)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Properties for the `Text` objects that show these."""
    return {"parse_math": False, "usetex": False, "fontfamily": _families("".join(texts))}


def _families(text: str) -> list[str]:
    """The usual font, and then installed ones for the characters that it lacks."""
    families = list(rcParams["font.family"])
    missing = set(map(ord, text))
    for family in families:
        missing -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda f: "Sans" not in f.name):
        if not missing:
            break
        is_plain = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        if is_plain and (found := missing & _characters(font.fname)):
            families.append(font.name)
            missing -= found
    if missing:
        sample = "".join(map(chr, sorted(missing)[:5]))
        message = f"no font that matplotlib knows has {sample!r}: install one, such as Noto Sans"
        warnings.warn(message, FirthWarning, stacklevel=4)
    return families


def _characters(path: str) -> set[int]:
    try:
        return set(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # matplotlib's list of fonts outlives their files.
        return set()
