"""The normalizers of tokenizer.json, as steps."""

import base64
from collections.abc import Callable
from functools import cache, lru_cache

import regex

from firth.core.unicode import compile_pattern
from firth.subword import charsmap, forms
from firth.subword.alphabet import ALPHABET
from firth.subword.description import Part
from firth.subword.patterns import from_oniguruma
from firth.subword.pipeline.block import Step
from firth.subword.pipeline.rewrite import Affix, Replace
from firth.subword.pipeline.split import Split
from firth.subword.pipeline.translate import REPLACED, Translate
from firth.subword.repertoire import listed_points, lowercase, points


def normalizer_steps(description: Part) -> list[Step]:
    parts = description.components("normalizer", "normalizers")
    return [step for part in parts for step in part.build(_NORMALIZERS)]


def pattern_of(part: Part) -> str:
    """The `pattern` field, in the syntax of the regex library."""
    pattern = part.part("pattern")
    if "String" in pattern.fields:
        return regex.escape(pattern.get("String", str), literal_spaces=True)
    translated = from_oniguruma(pattern.get("Regex", str))
    try:
        compile_pattern(translated)
    except (regex.error, RecursionError, OverflowError) as error:
        raise pattern.error("Regex", f"is invalid: {getattr(error, 'msg', error)}") from None
    return translated


@lru_cache(maxsize=8)
def substitution(old: str, new: str) -> Translate:
    return Translate.build({ord(old): new})


@cache
def visible_bytes() -> Translate:
    return Translate.build(dict(enumerate(ALPHABET)), bytewise=True)


@cache
def _lowercase() -> Translate:
    return Translate.build(lowercase())


@cache
def _strip_accents() -> Translate:
    return Translate.build({}, [(points("mark"), REPLACED)])


@cache
def _nmt() -> Translate:
    dropped = listed_points("1-8 b-b e-1f 7f-7f 8f-8f 9f-9f")
    spaces = listed_points("9-a c-d 1680-1680 200b-200f 2028-2029 2581-2581 feff-feff fffd-fffd")
    return Translate.build(
        dict.fromkeys(dropped.tolist(), "") | dict.fromkeys(spaces.tolist(), " ")
    )


def _bert(part: Part) -> list[Step]:
    lower = part.get("lowercase", bool, True)
    clean, han = part.get("clean_text", bool, True), part.get("handle_chinese_chars", bool, True)
    return [forms.bert(clean, han, part.get("strip_accents", bool, lower), lower)]


def _strip(part: Part) -> list[Step]:
    sides = {"strip_left": r"\A\s+", "strip_right": r"\s+\Z"}
    patterns = [pattern for name, pattern in sides.items() if part.get(name, bool)]
    return [Replace(Split("|".join(patterns)), "")] if patterns else []


def _replace(part: Part) -> list[Step]:
    old, new = part.part("pattern").get("String", str, ""), part.get("content", str)
    if len(old) == 1 and len(new.encode()) <= 8:
        return [substitution(old, new)]
    return [
        Replace(Split(pattern_of(part), keep_empty=True), new, part.get("from_first", bool, False))
    ]


def _precompiled(part: Part) -> list[Step]:
    encoded = part.get("precompiled_charsmap", str, "")
    protected = part.get("protected", list, [])
    if not all(isinstance(symbol, str) and symbol for symbol in protected):
        raise part.error("protected", "must hold only strings")
    try:
        blob = base64.b64decode(encoded, validate=True)
        if part.get("longest_match", bool, False):
            return [charsmap.by_longest_match(blob, tuple(protected))]
        return [charsmap.by_grapheme(blob)]
    except ValueError:
        raise part.error("precompiled_charsmap", "is cut off or damaged") from None


_NORMALIZERS: dict[str, Callable[[Part], list[Step]]] = {
    "BertNormalizer": _bert,
    "ByteLevel": lambda _: [visible_bytes()],
    "Lowercase": lambda _: [_lowercase()],
    "NFC": lambda _: [forms.normal_form("NFC")],
    "NFD": lambda _: [forms.normal_form("NFD")],
    "NFKC": lambda _: [forms.normal_form("NFKC")],
    "NFKD": lambda _: [forms.normal_form("NFKD")],
    "Nmt": lambda _: [_nmt()],
    "Precompiled": _precompiled,
    "Prepend": lambda part: [Affix(part.get("prepend", str))],
    "Replace": _replace,
    "Strip": _strip,
    "StripAccents": lambda _: [_strip_accents()],
    # firth's own, for SentencePiece models that put the space mark last.
    "Append": lambda part: [Affix(part.get("append", str), at_end=True)],
}
