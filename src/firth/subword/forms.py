"""Unicode's normal forms, and BERT's normalizer, as tables of characters."""

import unicodedata
from functools import cache, partial
from typing import Literal

import numpy as np

from firth.arrays import Array
from firth.subword.pipeline.translate import (
    ATTACHED,
    FIRST_CLASS_SHIFT,
    HARD,
    LAST_CLASS_SHIFT,
    REPLACED,
    SPACED,
    Rewritten,
    Translate,
)
from firth.subword.repertoire import listed_points, lowercase, points

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]
Changes = list[tuple[str, int]]
"""Characters, each with 1 if it is new, or else minus the number that it swallows after its own."""

_HAN = "3400-4dbf 4e00-9fff f900-faff 20000-2a6df 2a700-2b81f 2b920-2ceaf 2f800-2fa1f"
_SPACES = "9-a d-d a0-a0 1680-1680 2000-200a 2028-2029 202f-202f 205f-205f 3000-3000"
_SYLLABLES = range(0xAC00, 0xD7A4)
_VOWELS_AND_FINALS = "1161-1175 11a8-11c2"


def follow(changes: Changes) -> Rewritten:
    """Where each character comes from, as tokenizers counts it: by position, not by identity."""
    found, at = [], 0
    for character, change in changes:
        found.append((character, max(at - 1, 0) if change > 0 else at))
        at += max(1 - change, 0)
    return found


@cache
def _classes() -> dict[str, int]:
    return {c: unicodedata.combining(c) for c in map(chr, points("combining").tolist())}


@cache
def _decompositions(form: Form) -> dict[int, str]:
    pairs = ((p, unicodedata.normalize(form, chr(p))) for p in points("decomposable").tolist())
    return {point: parts for point, parts in pairs if parts != chr(point)}


@cache
def _compositions() -> dict[str, str]:
    wholes = (chr(point) for point in _decompositions("NFD") if point not in _SYLLABLES)
    return {
        "".join(chr(int(part, 16)) for part in unicodedata.decomposition(whole).split()): whole
        for whole in wholes
        if unicodedata.is_normalized("NFC", whole)
    }


def _decompose(form: Form, text: str) -> Changes:
    table, classes = _decompositions(form), _classes()
    keyed: list[tuple[int, int, int, str, int]] = []
    starters = 0
    for character in text:
        for index, part in enumerate(table.get(ord(character), character)):
            starters += part not in classes or not classes[part]
            keyed.append((starters, classes.get(part, 0), len(keyed), part, int(index > 0)))
    return [(part, change) for *_, part, change in sorted(keyed)]


def _compose(changes: Changes) -> Changes:
    classes = _classes()
    composed: Changes = []
    starter = last_class = -1
    for character, change in changes:
        own = classes.get(character, 0)
        if starter >= 0 and last_class < own:
            base, swallowed = composed[starter]
            if whole := _composite(base + character):
                composed[starter] = whole, swallowed + change - 1
                continue
        starter, last_class = (starter, own) if own else (len(composed), -1)
        composed.append((character, change))
    return composed


def _composite(pair: str) -> str | None:
    if "\u1161" <= pair[1] <= "\u11c2" and len(whole := unicodedata.normalize("NFC", pair)) == 1:
        return whole
    return _compositions().get(pair)


def _normalize(form: Form, text: str) -> Rewritten:
    changes = _decompose("NFKD" if "K" in form else "NFD", text)
    return follow(_compose(changes) if form.endswith("C") else changes)


@cache
def normal_form(form: Form) -> Translate:
    parts, classes = _decompositions("NFKD" if "K" in form else "NFD"), _classes()
    seconds: set[str] = set()
    replacements = parts
    if form.endswith("C"):
        seconds = {pair[1] for pair in _compositions()}
        seconds.update(map(chr, listed_points(_VOWELS_AND_FINALS).tolist()))
        wholes = ((p, unicodedata.normalize(form, chr(p))) for p in parts if p not in _SYLLABLES)
        replacements = {point: whole for point, whole in wholes if whole != chr(point)}
    flags = {}
    for point, text in ({ord(c): c for c in [*classes, *seconds]} | parts).items():
        first, last = classes.get(text[0], 0), classes.get(text[-1], 0)
        flags[point] = first << FIRST_CLASS_SHIFT | last << LAST_CLASS_SHIFT
        flags[point] |= ATTACHED | HARD if text[0] in seconds else ATTACHED * (first > 0)
    bits = [(list(flags), np.array(list(flags.values())))]
    return Translate.build(replacements, bits, partial(_normalize, form))


@cache
def bert(clean: bool, space_han: bool, strip_accents: bool, lower: bool) -> Translate:
    """The four stages of BERT's normalizer as one table."""
    empty = np.empty(0, int)
    dropped = points("control") if clean else empty
    han = listed_points(_HAN) if space_han else empty
    spaces = dict.fromkeys(listed_points(_SPACES).tolist(), " ") if clean else {}
    marks = dict.fromkeys(points("nonspacing").tolist(), "") if strip_accents else {}
    parts = _decompositions("NFD") if strip_accents else {}
    last_stages = (lowercase() if lower else {}) | marks

    changed = {point: text.translate(last_stages) for point, text in parts.items()}
    replacements = (
        last_stages | changed | spaces | dict.fromkeys(dropped[dropped < 128].tolist(), "")
    )
    for point in np.intersect1d(han, list(parts), assume_unique=True).astype(int).tolist():
        replacements[point] = f" {replacements[point]} "
    flags: list[tuple[Array | list[int], int]] = [(dropped, REPLACED), (han, SPACED)]
    if not strip_accents:
        return Translate.build(replacements, flags)

    # Marks are put in order before most are dropped, which matters only to those that stay.
    staying = [p for p in points("combining").tolist() if p not in marks]
    flags += [(dropped, ATTACHED), (list(marks), ATTACHED), (staying, ATTACHED | HARD)]
    first_stages = bert(clean, space_han, False, False)

    def rewrite(text: str) -> Rewritten:
        cleaned = [(c, n) for n, original in enumerate(text) for c in first_stages.alone(original)]
        ordered = _normalize("NFD", "".join(pair[0] for pair in cleaned))
        return [(c, cleaned[n][1]) for part, n in ordered for c in part.translate(last_stages)]

    return Translate.build(replacements, flags, rewrite)
