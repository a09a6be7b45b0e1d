"""The normalizers of tokenizer.json, as steps."""

import base64
from collections.abc import Callable
from functools import cache, lru_cache

import regex

from firth.core.patterns import PatternError, checked_pattern
from firth.subword import charsmap, forms
from firth.subword.alphabet import ALPHABET
from firth.subword.description import JsonObject
from firth.subword.patterns import from_oniguruma
from firth.subword.pipeline.block import PipelineStep
from firth.subword.pipeline.rewrite import Affix, Replace
from firth.subword.pipeline.split import Split
from firth.subword.pipeline.translate import REPLACED, Translate
from firth.subword.repertoire import listed_points, lowercase, points


def normalizer_steps(description: JsonObject) -> list[PipelineStep]:
    parts = description.components("normalizer")
    return [step for node in parts for step in node.build(_NORMALIZERS)]


def pattern_of(node: JsonObject) -> str:
    """The `pattern` field, in the syntax of the regex library."""
    pattern = node.child("pattern")
    if "String" in pattern.fields:
        return regex.escape(pattern.get("String", str), literal_spaces=True)
    translated = from_oniguruma(pattern.get("Regex", str))
    try:
        checked_pattern(translated)
    except PatternError as error:
        raise pattern.error("Regex", error.problem) from None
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


def _bert(node: JsonObject) -> list[PipelineStep]:
    lower = node.get("lowercase", bool, True)
    clean, han = node.get("clean_text", bool, True), node.get("handle_chinese_chars", bool, True)
    return [forms.bert(clean, han, node.get("strip_accents", bool, lower), lower)]


def _strip(node: JsonObject) -> list[PipelineStep]:
    sides = {"strip_left": r"\A\s+", "strip_right": r"\s+\Z"}
    patterns = [pattern for name, pattern in sides.items() if node.get(name, bool)]
    return [Replace(Split("|".join(patterns)), "")] if patterns else []


def _replace(node: JsonObject) -> list[PipelineStep]:
    old, new = node.child("pattern").get("String", str, ""), node.get("content", str)
    if len(old) == 1 and len(new.encode()) <= 8:
        return [substitution(old, new)]
    return [
        Replace(Split(pattern_of(node), keep_empty=True), new, node.get("from_first", bool, False))
    ]


def _precompiled(node: JsonObject) -> list[PipelineStep]:
    encoded = node.get("precompiled_charsmap", str, "")
    protected = node.get("protected", list, [])
    if not all(isinstance(symbol, str) and symbol for symbol in protected):
        raise node.error("protected", "must hold only strings")
    try:
        blob = base64.b64decode(encoded, validate=True)
        if node.get("longest_match", bool, False):
            return [charsmap.by_longest_match(blob, tuple(protected))]
        return [charsmap.by_grapheme(blob)]
    except ValueError:
        raise node.error("precompiled_charsmap", "is cut off or damaged") from None


_NORMALIZERS: dict[str, Callable[[JsonObject], list[PipelineStep]]] = {
    "BertNormalizer": _bert,
    "ByteLevel": lambda _: [visible_bytes()],
    "Lowercase": lambda _: [_lowercase()],
    "NFC": lambda _: [forms.normal_form("NFC")],
    "NFD": lambda _: [forms.normal_form("NFD")],
    "NFKC": lambda _: [forms.normal_form("NFKC")],
    "NFKD": lambda _: [forms.normal_form("NFKD")],
    "Nmt": lambda _: [_nmt()],
    "Precompiled": _precompiled,
    "Prepend": lambda node: [Affix(node.get("prepend", str))],
    "Replace": _replace,
    "Strip": _strip,
    "StripAccents": lambda _: [_strip_accents()],
    # firth's own, for SentencePiece models that put the space mark last.
    "Append": lambda node: [Affix(node.get("append", str), at_end=True)],
}
