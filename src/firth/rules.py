"""Word rules by name, and from the descriptions that saved models hold."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from firth.errors import InputError, check_choice
from firth.segment.rule import SegmentedWords
from firth.segment.segmenter import Segmenter
from firth.subword.rule import MakesWordRule, PieceWords
from firth.text.normalization import STEPS, NormalizedWords, Normalizer, Step
from firth.text.phrases import PhraseWords
from firth.text.rules import CASED_WORDS, DEFAULT_WORDS, WHITESPACE_WORDS, PatternWords, WordRule
from firth.text.words import Splitter, splitter

WordRuleLike = str | WordRule | Mapping[str, Any] | Segmenter | MakesWordRule | os.PathLike[str]

_NAMED: dict[str, WordRule] = {
    "default": DEFAULT_WORDS,
    "cased": CASED_WORDS,
    "whitespace": WHITESPACE_WORDS,
    "sklearn": PatternWords(r"[\p{L}\p{N}_][\p{L}\p{N}_]+", lowercase=True),
    "english": splitter("english"),
    "unicode": splitter("unicode"),
}


def _normalized(rule: Mapping[str, Any], steps: Sequence[Step]) -> WordRule:
    return NormalizedWords(_described(rule), Normalizer(*steps))


_KINDS: dict[str, Callable[..., WordRule]] = {
    "normalized": _normalized,
    "pattern": PatternWords,
    "phrases": lambda rule, phrases: PhraseWords(_described(rule), phrases),
    "segmenter": SegmentedWords,
    "splitter": Splitter,
    "tokenizer": PieceWords,
}


def word_rule(rule: WordRuleLike, *steps: Step) -> WordRule:
    """The rule with this name or description, or of this segmenter or its file; then the steps.

    A name may go on with steps, as in `english+lowercase`. Steps alone, such as `stem` or
    `lemma:spanish`, follow the default rule.
    """
    if steps:
        return NormalizedWords(word_rule(rule), Normalizer(*steps))
    if isinstance(rule, WordRule):
        return rule
    if isinstance(rule, str):
        return _named(rule)
    if isinstance(rule, Mapping):
        return _described(rule)
    if isinstance(rule, os.PathLike):
        return SegmentedWords.of(Segmenter.load(rule))
    if isinstance(rule, MakesWordRule):
        return rule.word_rule()
    if isinstance(rule, Segmenter):
        return SegmentedWords.of(rule)
    raise InputError(f"words must be a word rule, its name or a segmenter, not {rule!r:.60}")


def _described(description: Mapping[str, Any]) -> WordRule:
    settings = dict(description) if isinstance(description, Mapping) else {}
    kind = settings.pop("kind", None)
    check_choice("a word rule's kind", kind, _KINDS)
    try:
        return _KINDS[kind](**settings)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"the description of a {kind} word rule is invalid: {error}") from None


def _named(name: str) -> WordRule:
    if name.startswith("tokenizer:"):
        from firth.subword.tokenizer import Tokenizer

        return Tokenizer.load(name.removeprefix("tokenizer:")).word_rule()
    first, *steps = name.split("+")
    if first in _NAMED:
        return word_rule(_NAMED[first], *steps)
    if first.partition(":")[0] in STEPS:
        return word_rule(DEFAULT_WORDS, first, *steps)
    for path, rest in ((name, []), (first, steps)):
        if os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113
            return word_rule(Segmenter.load(path), *rest)
    raise InputError(
        f"words must be one of {', '.join(_NAMED)}, stem, lemma, or the file of a segmenter, "
        f"not {name!r}"
    )
