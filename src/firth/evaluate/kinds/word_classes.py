"""A benchmark that needs no file, in any language: closed classes of words, as ICU spells them."""

import re
from collections.abc import Iterable
from datetime import date

from firth.evaluate.kinds.outliers import OutlierGroup, Outliers
from firth.text.languages import MIXED, UNDETERMINED, detect_language
from firth.vectors import Vectors

_NUMBERS = [*range(2, 13), *range(20, 100, 10)]
_UNITS = {
    "time": "minute hour day week month year decade century",
    "measure": "millimeter centimeter meter kilometer hectare gram kilogram liter",
}
# Where ICU lacks a language's words, it silently gives those of the machine's own language.
_WITHOUT_WORDS = (MIXED, UNDETERMINED, "la")
_WITHOUT_NUMBERS = "bn bo br eu gl ha kn ku ml mn mr or pa si so st te tl ur uz yi yo zu"
_WORD = re.compile(r"[^\d\s]+")
_BREAKS = re.compile("[\xad\u200b]")  # ICU marks where a long number may be hyphenated.
_FUNCTION_WORDS = 200


def language_of(vectors: Vectors) -> str:
    """The language that a model was trained on, or that its first words show, or else English."""
    trained = vectors.rule.language if vectors.rule else None
    language = trained or detect_language(" ".join(vectors.words[:_FUNCTION_WORDS]))
    return "en" if language in _WITHOUT_WORDS else language


def word_classes(language: str) -> Outliers:
    """Each month, weekday, number, ordinal and unit, as an outlier among each other class."""
    from icu4py.messageformat import MessageFormat

    def spelled(style: str, values: Iterable[int | date]) -> list[str]:
        message = MessageFormat(f"{{value,{style}}}", language)
        return [_BREAKS.sub("", message.format({"value": value})) for value in values]

    classes = {
        "month": spelled("date,LLLL", (date(2001, month, 15) for month in range(1, 13))),
        "weekday": spelled("date,cccc", (date(2001, 1, day) for day in range(1, 8))),
    }
    if language not in _WITHOUT_NUMBERS.split():
        classes["number"] = spelled("spellout", _NUMBERS)
        classes["ordinal"] = spelled("spellout,%spellout-ordinal", range(1, 11))
    for name, units in _UNITS.items():
        styles = (f"number,::unit/{unit} unit-width-full-name latin" for unit in units.split())
        classes[name] = [spelled(style, [1])[0].replace("1", "").strip() for style in styles]
    # A language with no rule for ordinals gives its numbers again, which keep their first class.
    members: dict[str, str] = {}
    for name, words in classes.items():
        for word in filter(_WORD.fullmatch, words):
            members.setdefault(word, name)
    groups = [
        OutlierGroup(
            [word for word, own in members.items() if own == name],
            [word for word, own in members.items() if own != name],
        )
        for name in classes
    ]
    return Outliers([group for group in groups if len(group.words) > 1])
