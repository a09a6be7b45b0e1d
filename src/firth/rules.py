"""Word rules by name, for a corpus, and from what saved models hold."""

import base64
import io
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np

from firth.analysis import defaults
from firth.analysis.analyzer import (
    ARRAY_PREFIX,
    CASED_WORDS,
    DEFAULT_WORDS,
    SIMPLE_CASED_WORDS,
    SIMPLE_WORDS,
    WHITESPACE_WORDS,
    Analyzer,
    PhrasePass,
    ngram_range,
)
from firth.analysis.defaults import Purpose
from firth.arrays import Array
from firth.corpus.corpus import Corpus
from firth.corpus.word_rules import MakesWordRule, WordRuleLike
from firth.errors import InputError, check_choice
from firth.io.storage import Stored
from firth.segment.rule import SEGMENTED_FORMS, SegmenterSplitter
from firth.segment.segmenter import Segmenter
from firth.subword.rule import PieceSplitter, PieceTokenizer
from firth.text.dictionary import DictionarySplitter
from firth.text.languages import language_code
from firth.text.normalization import STEPS, Normalizer, Step
from firth.text.splitters import PatternSplitter, Splitter
from firth.text.stop_words import StopWords, stop_set
from firth.text.variants import VARIANTS
from firth.text.words import splitter


def _built_tokenizer(description: dict[str, Any]) -> PieceTokenizer:
    from firth.subword.tokenizer import Tokenizer

    return Tokenizer(description)


_NAMED = {
    "default": DEFAULT_WORDS,
    "cased": CASED_WORDS,
    "simple": SIMPLE_WORDS,
    "simple-cased": SIMPLE_CASED_WORDS,
    "whitespace": WHITESPACE_WORDS,
    "sklearn": Analyzer(PatternSplitter(r"[\p{L}\p{N}_][\p{L}\p{N}_]+"), Normalizer("lowercase")),
    "english": Analyzer(splitter("english")),
    "unicode": Analyzer(splitter("unicode")),
}
_SPLITTERS: dict[str, Callable[..., Splitter]] = {
    "pattern": PatternSplitter,
    "dictionary": DictionarySplitter,
    "segmenter": SegmenterSplitter,
    "tokenizer": partial(PieceSplitter, _built_tokenizer),
}


def word_rule(rule: WordRuleLike, *steps: Step) -> Analyzer:
    """The rule with this name or description, or of this segmenter or its file; then the steps.

    A name may go on with steps, as in `english+lowercase`. Steps alone, such as `stem` or
    `lemma:spanish`, follow the default rule.
    """
    if steps:
        return word_rule(rule).then(*steps)
    if isinstance(rule, Analyzer):
        return rule
    if isinstance(rule, str):
        return _named(rule)
    if isinstance(rule, Splitter):
        return Analyzer(rule)
    if isinstance(rule, Mapping):
        return _described(rule, {})
    if isinstance(rule, os.PathLike):
        return word_rule(Segmenter.load(rule))
    if isinstance(rule, MakesWordRule):
        made: Analyzer = rule.word_rule()
        return made
    if isinstance(rule, Segmenter):
        return Analyzer(SegmenterSplitter.of(rule), SEGMENTED_FORMS)
    raise InputError(f"words must be a word rule, its name or a segmenter, not {rule!r:.60}")


def analyzer_for(
    corpus: Corpus,
    purpose: Purpose = "vectors",
    *,
    words: WordRuleLike | None = None,
    language: str | None = None,
    stop_words: StopWords = None,
    bigrams: bool = False,
    ngrams: int | tuple[int, int] = 1,
) -> Analyzer:
    """The analyzer with which a model should read this corpus, and which it then stores.

    The keywords are the model's settings, and `words` and `language` are by default the corpus's.
    A rule that is named is adapted to the language, and any other is taken as it is. Call this in
    the process that has the corpus, before reading it: a pipe or a generator is still whole after.
    """
    named = corpus.words if words is None else words
    is_default = words is None and named == "default"
    rule = defaults.default_rule(purpose) if is_default else word_rule(named)
    is_auto = isinstance(stop_words, str) and stop_words == "auto"
    listed, lengths = stop_set(None if is_auto else stop_words), ngram_range(ngrams)
    if (given := corpus.language if language is None else language) is not None:
        code = language_code(given)
    else:
        code = rule.language or defaults.stemmed_language(rule) or defaults.corpus_language(corpus)

    rule = replace(rule, language=code)
    if isinstance(named, str):
        rule = defaults.in_language(rule, code)
        if purpose not in ("search", "classifier") and not bigrams:  # These do better with pairs.
            rule = defaults.with_dictionary(rule, corpus)
    if purpose == "search":
        is_auto &= is_default or any(str(step).startswith("stem") for step in rule.normalizer.steps)
        rule = defaults.for_search(rule, is_default)
    if is_auto or listed or rule.variants:
        rule = replace(rule, surface=defaults.surface_steps(rule))
    return replace(
        rule,
        stop_words=defaults.default_stop_words(rule, purpose, corpus)
        if is_auto
        else defaults.analysed_stop_words(rule, listed),
        keeps_stop_words=purpose == "search",
        bigrams=bool(bigrams),
        ngrams=lengths,
    )


def stored_rule(stored: Stored, field: str = "rule") -> Analyzer:
    """The analyzer whose `settings` are this field of a file, and whose `arrays` are in it."""
    names = [name for name in stored.arrays if name.startswith(ARRAY_PREFIX)]
    arrays = {name.removeprefix(ARRAY_PREFIX): stored.arrays[name] for name in names}
    # Other models adopt a rule, and could not tell when its file changes.
    return _described(stored.field(field, dict), replace(stored, arrays=arrays).in_memory().arrays)


def _named(name: str) -> Analyzer:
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


def _described(settings: Mapping[str, Any], arrays: dict[str, Array]) -> Analyzer:
    try:
        if "splitter" not in settings:
            return _from_version_1(settings)
        rule = Analyzer(_splitter(settings["splitter"], arrays), Normalizer(*settings["steps"]))
        for phrases in settings["phrases"]:
            spans_punctuation = bool(phrases.get("spans_punctuation", True))
            rule = _with_phrases(rule, phrases["pairs"], spans_punctuation).then(*phrases["steps"])
        return _with_term_settings(rule, settings)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, BadZipFile, RecursionError) as error:
        raise InputError(f"the description of a word rule is invalid: {error}") from None


def _splitter(described: Mapping[str, Any], arrays: dict[str, Array]) -> Splitter:
    settings = dict(described)
    kind = settings.pop("kind", None)
    check_choice("a word rule's kind", kind, _SPLITTERS)
    return _SPLITTERS[kind](**settings, **({"arrays": arrays} if arrays else {}))


def _with_phrases(rule: Analyzer, described: Any, spans_punctuation: bool) -> Analyzer:
    pairs = tuple(dict.fromkeys((first, second) for first, second in described))
    if not all(isinstance(word, str) for pair in pairs for word in pair):
        raise ValueError("a phrase is not a pair of strings")
    return replace(
        rule, phrases=(*rule.phrases, PhrasePass(pairs, spans_punctuation=spans_punctuation))
    )


def _with_term_settings(rule: Analyzer, settings: Mapping[str, Any]) -> Analyzer:
    for name in (variants := tuple(settings.get("variants", ()))):
        check_choice("a word rule's variant", name, VARIANTS)
    return replace(
        rule,
        stop_words=stop_set(settings["stop_words"]),
        surface=Normalizer(*settings.get("surface", ["lowercase"])),
        variants=variants,
        keeps_stop_words=bool(settings["keeps_stop_words"]),
        bigrams=bool(settings["bigrams"]),
        ngrams=ngram_range(settings["ngrams"]),
        language=settings.get("language") and language_code(settings["language"]),
    )


def _from_version_1(described: Mapping[str, Any]) -> Analyzer:
    """Version 1 of each stored kind wraps rules in rules, and holds a segmenter in base 64."""
    match dict(described):
        case {"kind": "normalized", "rule": rule, "steps": steps}:
            return _from_version_1(rule).then(*steps)
        case {"kind": "phrases", "rule": rule, "phrases": pairs}:
            return _with_phrases(_from_version_1(rule), pairs, spans_punctuation=True)
        case {"kind": "pattern" | "splitter", "pattern": pattern, **rest}:
            steps = [step for step in ("lowercase", "compose") if rest.get(step)]
            return Analyzer(PatternSplitter(pattern, rest.get("cuts", {})), Normalizer(*steps))
        case {"kind": "segmenter", "arrays": packed, **rest}:
            arrays = dict(np.load(io.BytesIO(base64.b64decode(packed)), allow_pickle=False))
            return Analyzer(_splitter(rest | {"kind": "segmenter"}, arrays), SEGMENTED_FORMS)
        case {"rule": rule, "stop_words": _}:
            return _with_term_settings(_from_version_1(rule), described)
    return Analyzer(_splitter(described, {}))
