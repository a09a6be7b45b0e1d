"""Word rules by name, and from the descriptions that saved models hold."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from firth.core.errors import InputError, check_choice
from firth.text.normalization import STEPS, NormalizedWords, Normalizer, Step
from firth.text.phrases import PhraseWords
from firth.text.rules import CASED_WORDS, DEFAULT_WORDS, WHITESPACE_WORDS, PatternWords, WordRule

WordRuleLike = str | WordRule | Mapping[str, Any]

_NAMED: dict[str, WordRule] = {
    "default": DEFAULT_WORDS,
    "cased": CASED_WORDS,
    "whitespace": WHITESPACE_WORDS,
    "sklearn": PatternWords(r"[\p{L}\p{N}_][\p{L}\p{N}_]+", lowercase=True),
}


def _normalized(rule: WordRuleLike, steps: Sequence[Step]) -> WordRule:
    return NormalizedWords(word_rule(rule), Normalizer(*steps))


_KINDS: dict[str, Callable[..., WordRule]] = {
    "pattern": PatternWords,
    "phrases": lambda rule, phrases: PhraseWords(word_rule(rule), phrases),
    "normalized": _normalized,
}


def word_rule(rule: WordRuleLike) -> WordRule:
    """The rule with this name or this description, or the rule itself.

    A name may go on with steps, as in `cased+strip-accents`. Steps alone, such as `stem` or
    `stem:spanish`, follow the default rule.
    """
    if isinstance(rule, WordRule):
        return rule
    if isinstance(rule, str):
        return _named(rule)
    if not isinstance(rule, Mapping):
        raise InputError(f"words must be a word rule or its name, not {rule!r}")
    settings = dict(rule)
    kind = settings.pop("kind", None)
    check_choice("a word rule's kind", kind, _KINDS)
    try:
        return _KINDS[kind](**settings)
    except TypeError as error:
        raise InputError(f"the description of a {kind} word rule is invalid: {error}") from None


def _named(name: str) -> WordRule:
    first, *steps = name.split("+")
    if first.partition(":")[0] in STEPS:
        first, steps = "default", [first, *steps]
    check_choice("words", first, [*_NAMED, "stem"])
    return _normalized(first, steps) if steps else _NAMED[first]
