"""The pre-tokenizers of tokenizer.json, as steps."""

from collections.abc import Callable
from itertools import pairwise

import regex

from firth.core.regex_dfa import SpanPolicy
from firth.subword.description import JsonObject
from firth.subword.normalizers import pattern_of, substitution, visible_bytes
from firth.subword.patterns import PATTERNS
from firth.subword.pipeline.block import PipelineStep
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.split import ISOLATED, PythonSplit, Split
from firth.subword.repertoire import character_set, scripts

_BEHAVIOURS = {
    "Removed": SpanPolicy(matches=False, gaps=True),
    "Isolated": ISOLATED,
    "MergedWithPrevious": SpanPolicy(gaps=True, join_gap_to_match=True),
    "MergedWithNext": SpanPolicy(gaps=True, join_match_to_gap=True),
    "Contiguous": SpanPolicy(gaps=True, join_matches=True),
}
_INVERTED = _BEHAVIOURS | {
    "Removed": SpanPolicy(),
    "MergedWithPrevious": _BEHAVIOURS["MergedWithNext"],
    "MergedWithNext": _BEHAVIOURS["MergedWithPrevious"],
}


def pretokenizer_steps(description: JsonObject) -> list[PipelineStep]:
    parts = description.components("pre_tokenizer")
    return [step for node in parts for step in node.build(_PRETOKENIZERS)]


def prepend_scheme(node: JsonObject) -> str:
    """Where Metaspace puts its mark, which old files and new say differently."""
    if not node.get("add_prefix_space", bool, True):
        return "never"
    return node.choice("prepend_scheme", {s: s for s in ("always", "first", "never")}, "always")


def _bert(_: JsonObject) -> list[PipelineStep]:
    sign = character_set("punctuation")
    return [Split(rf"{sign}|(?:(?!{sign})\S)+")]


def _byte_level(node: JsonObject) -> list[PipelineStep]:
    steps: list[PipelineStep] = []
    if node.get("add_prefix_space", bool, True):
        steps.append(Affix(" ", unless_present=True))
    if node.get("use_regex", bool, True):
        steps.append(Split(PATTERNS["gpt2"], ISOLATED))
    return [*steps, visible_bytes()]


def _metaspace(node: JsonObject) -> list[PipelineStep]:
    mark, scheme = node.character("replacement"), prepend_scheme(node)
    steps: list[PipelineStep] = [substitution(" ", mark)]
    if scheme != "never":
        steps.insert(0, Affix(mark, unless_present=True, only_first=scheme == "first"))
    if node.get("split", bool, True):
        steps.append(Split(regex.escape(mark), _BEHAVIOURS["MergedWithNext"]))
    return steps


def _split(node: JsonObject) -> list[PipelineStep]:
    behaviours = _INVERTED if node.get("invert", bool, False) else _BEHAVIOURS
    return [Split(pattern_of(node), node.choice("behavior", behaviours))]


def _digits(node: JsonObject) -> list[PipelineStep]:
    behaviour = "Isolated" if node.get("individual_digits", bool, False) else "Contiguous"
    return [Split(character_set("numeric"), _BEHAVIOURS[behaviour])]


def _by_script(text: str) -> list[list[int]]:
    """Characters of no script, the space among them, go with what comes before."""
    table, starts, last = scripts(), [], None
    for index, script in enumerate(map(table.get, text)):
        if script not in (None, last):
            starts.append(index)
            last = script
    return list(map(list, pairwise([*starts, len(text)])))


_PRETOKENIZERS: dict[str, Callable[[JsonObject], list[PipelineStep]]] = {
    "BertPreTokenizer": _bert,
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda node: [
        Split(regex.escape(node.character("delimiter")), _BEHAVIOURS["Removed"])
    ],
    "Digits": _digits,
    "FixedLength": lambda node: [Split(rf"[\s\S]{{1,{node.integer('length', 5, low=1)}}}")],
    "Metaspace": _metaspace,
    "Punctuation": lambda node: [
        Split(character_set("punctuation"), node.choice("behavior", _BEHAVIOURS, "Isolated"))
    ],
    "Split": _split,
    "UnicodeScripts": lambda _: [PythonSplit(_by_script)],
    "Whitespace": lambda _: [Split(r"\w+|[^\w\s]+")],
    "WhitespaceSplit": lambda _: [Split(r"\S+")],
}
