"""Word rules by name, and from the descriptions that saved models hold."""

from collections.abc import Callable, Mapping
from typing import Any

from firth.core.errors import InputError, check_choice
from firth.text.rules import CASED_WORDS, DEFAULT_WORDS, WHITESPACE_WORDS, PatternWords, WordRule

WordRuleLike = str | WordRule | Mapping[str, Any]

_NAMED: dict[str, WordRule] = {
    "default": DEFAULT_WORDS,
    "cased": CASED_WORDS,
    "whitespace": WHITESPACE_WORDS,
}
_KINDS: dict[str, Callable[..., WordRule]] = {"pattern": PatternWords}


def word_rule(rule: WordRuleLike) -> WordRule:
    """The rule with this name or this description, or the rule itself."""
    if isinstance(rule, WordRule):
        return rule
    if not isinstance(rule, Mapping):
        check_choice("words", rule, _NAMED)
        return _NAMED[rule]
    settings = dict(rule)
    kind = settings.pop("kind", None)
    check_choice("a word rule's kind", kind, _KINDS)
    try:
        return _KINDS[kind](**settings)
    except TypeError as error:
        raise InputError(f"the description of a {kind} word rule is invalid: {error}") from None
