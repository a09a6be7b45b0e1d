"""The pre-tokenizers of tokenizer.json, as steps."""

from collections.abc import Callable
from itertools import pairwise

import regex

from firth.core.regex_dfa import Cuts
from firth.subword.description import Part
from firth.subword.normalizers import pattern_of, substitution, visible_bytes
from firth.subword.patterns import PATTERNS
from firth.subword.pipeline.block import Step
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.split import ISOLATED, PythonSplit, Split
from firth.subword.repertoire import character_set, scripts

_BEHAVIOURS = {
    "Removed": Cuts(matches=False, gaps=True),
    "Isolated": ISOLATED,
    "MergedWithPrevious": Cuts(gaps=True, join_gap_to_match=True),
    "MergedWithNext": Cuts(gaps=True, join_match_to_gap=True),
    "Contiguous": Cuts(gaps=True, join_matches=True),
}
_INVERTED = _BEHAVIOURS | {
    "Removed": Cuts(),
    "MergedWithPrevious": _BEHAVIOURS["MergedWithNext"],
    "MergedWithNext": _BEHAVIOURS["MergedWithPrevious"],
}


def pretokenizer_steps(description: Part) -> list[Step]:
    parts = description.components("pre_tokenizer", "pretokenizers")
    return [step for part in parts for step in part.build(_PRETOKENIZERS)]


def prepend_scheme(part: Part) -> str:
    """For Metaspace, in old files and new."""
    if not part.get("add_prefix_space", bool, True):
        return "never"
    return part.choice("prepend_scheme", {s: s for s in ("always", "first", "never")}, "always")


def _bert(_: Part) -> list[Step]:
    sign = character_set("punctuation")
    return [Split(rf"{sign}|(?:(?!{sign})\S)+")]


def _byte_level(part: Part) -> list[Step]:
    steps: list[Step] = []
    if part.get("add_prefix_space", bool, True):
        steps.append(Affix(" ", unless_present=True))
    if part.get("use_regex", bool, True):
        steps.append(Split(PATTERNS["gpt2"], ISOLATED))
    return [*steps, visible_bytes()]


def _metaspace(part: Part) -> list[Step]:
    mark, scheme = part.character("replacement"), prepend_scheme(part)
    steps: list[Step] = [substitution(" ", mark)]
    if scheme != "never":
        steps.insert(0, Affix(mark, unless_present=True, only_first=scheme == "first"))
    if part.get("split", bool, True):
        steps.append(Split(regex.escape(mark), _BEHAVIOURS["MergedWithNext"]))
    return steps


def _split(part: Part) -> list[Step]:
    behaviours = _INVERTED if part.get("invert", bool, False) else _BEHAVIOURS
    return [Split(pattern_of(part), part.choice("behavior", behaviours))]


def _digits(part: Part) -> list[Step]:
    behaviour = "Isolated" if part.get("individual_digits", bool, False) else "Contiguous"
    return [Split(character_set("numeric"), _BEHAVIOURS[behaviour])]


def _by_script(text: str) -> list[list[int]]:
    """Characters of no script, the space among them, go with what comes before."""
    table, starts, last = scripts(), [], None
    for index, script in enumerate(map(table.get, text)):
        if script not in (None, last):
            starts.append(index)
            last = script
    return list(map(list, pairwise([*starts, len(text)])))


_PRETOKENIZERS: dict[str, Callable[[Part], list[Step]]] = {
    "BertPreTokenizer": _bert,
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda part: [
        Split(regex.escape(part.character("delimiter")), _BEHAVIOURS["Removed"])
    ],
    "Digits": _digits,
    "FixedLength": lambda part: [Split(rf"[\s\S]{{1,{part.integer('length', 5, low=1)}}}")],
    "Metaspace": _metaspace,
    "Punctuation": lambda part: [
        Split(character_set("punctuation"), part.choice("behavior", _BEHAVIOURS, "Isolated"))
    ],
    "Split": _split,
    "UnicodeScripts": lambda _: [PythonSplit(_by_script)],
    "Whitespace": lambda _: [Split(r"\w+|[^\w\s]+")],
    "WhitespaceSplit": lambda _: [Split(r"\S+")],
}
