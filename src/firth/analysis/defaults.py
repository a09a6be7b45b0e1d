"""What an expert in a corpus's language would choose, for each use of its words."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from firth.analysis.analyzer import DEFAULT_WORDS, WORDS_AND_SYMBOLS, Analyzer
from firth.corpus.corpus import Corpus
from firth.corpus.sampling import excerpts, sample_batches
from firth.text.dictionary import DICTIONARY_SCRIPTS, DictionarySplitter, icu_words
from firth.text.folding import LANGUAGES_WITH_CLITICS, LETTER_VARIANTS
from firth.text.languages import (
    DICTIONARY_LANGUAGES,
    MIXED,
    NAMES,
    UNDETERMINED,
    detect_language,
    is_language,
    language_code,
    languages_of,
    script_shares,
)
from firth.text.normalization import Normalizer, Step
from firth.text.patterns import word_set
from firth.text.splitters import PatternSplitter
from firth.text.stems import has_stemmer
from firth.text.stop_words import stop_list
from firth.text.word_patterns import SEARCH_WORDS
from firth.text.words import splitter

Purpose = Literal["vectors", "search", "tfidf", "topics", "classifier"]

_SAMPLE_BYTES = 1 << 18
_REACH_BYTES = 1 << 24
_EXCERPT_BYTES = 1 << 14
_EXCERPTS = 64
# A dictionary is made from an eighth of the corpus, within these bounds.
_LEAST_DICTIONARY_BYTES, _MOST_DICTIONARY_BYTES = 1 << 22, 1 << 25
# Their words in Latin letters are mostly English.
_STEMMED_AS_ENGLISH = ("en", "ko", MIXED, UNDETERMINED, *DICTIONARY_LANGUAGES)
# These inflect at the end of a word and write few compounds, so that two prefixes do as well as
# all its 4-grams, in an index of half the size.
_SUFFIXING_LANGUAGES = word_set(
    "az be bg bs ca cs el es fr gl hi hr it kk la lt lv mk pl pt ro ru sk sl sq sr tr uk uz"
)


def corpus_language(corpus: Corpus) -> str:
    """The code of the language that a sample of the corpus is in."""
    language = detect_language(_excerpts(corpus))
    if language != UNDETERMINED:
        logging.getLogger("firth.language").info("Language: %s", NAMES[language])
    return language


def default_rule(purpose: Purpose) -> Analyzer:
    """What stands for the rule `default` when a model was given none."""
    if purpose == "classifier":
        return WORDS_AND_SYMBOLS
    return DEFAULT_WORDS.then("stem") if purpose == "search" else DEFAULT_WORDS


def stemmed_language(rule: Analyzer) -> str | None:
    """The language that a step such as `stem:turkish` names."""
    for step in rule.normalizer.steps:
        name, _, language = str(step).partition(":")
        if name in ("stem", "lemma") and is_language(language):
            return language_code(language)
    return None


def in_language(rule: Analyzer, language: str) -> Analyzer:
    """The rule with the language's own steps in place of those that name none."""
    steps = [own for step in rule.normalizer.steps for own in _steps_in(language, step)]
    if rule.splitter == splitter("english"):
        rule = replace(rule, splitter=splitter("english", language=language))
    return replace(rule, normalizer=Normalizer(*steps), language=language)


def _steps_in(language: str, step: Step) -> list[Step]:
    if step == "lower" and language in ("tr", "az"):
        return ["lower:turkish"]
    if step == "canonical" and language in LANGUAGES_WITH_CLITICS:
        return [step, f"strip-clitics:{language}"]
    if step == "canonical" and language in LETTER_VARIANTS:
        return [step, f"letters:{language}"]
    if step == "lemma" and language not in _STEMMED_AS_ENGLISH:
        return [f"lemma:{language}"]
    if step == "stem" and language not in _STEMMED_AS_ENGLISH:
        return [f"stem:{NAMES[language].lower()}"] if has_stemmer(language) else []
    return [step]


def with_dictionary(rule: Analyzer, corpus: Corpus) -> Analyzer:
    """The rule with words in place of single characters, if the corpus needs that."""
    characters, joinable = rule.splitter, (DEFAULT_WORDS.splitter, splitter(language=rule.language))
    if not isinstance(characters, PatternSplitter) or characters not in joinable:
        return rule
    if not _lacks_spaces(corpus, rule.language):
        return rule
    size = (corpus.size_hint or 4 * _MOST_DICTIONARY_BYTES) // 8
    size = min(max(size, _LEAST_DICTIONARY_BYTES), _MOST_DICTIONARY_BYTES)
    return replace(rule, splitter=DictionarySplitter.learned(characters, _sample(corpus, size)))


def unspaced_words(rule: Analyzer, corpus: Corpus) -> dict[str, int]:
    """The words of a sample that a classifier's default rule reads as characters, with counts."""
    if rule.splitter != WORDS_AND_SYMBOLS.splitter or not _lacks_spaces(corpus, rule.language):
        return {}
    return icu_words(_sample(corpus, _SAMPLE_BYTES))


def _lacks_spaces(corpus: Corpus, language: str | None) -> bool:
    if corpus.tokenized:
        return False
    shares = script_shares(_excerpts(corpus)) if language == MIXED else {}
    return language in DICTIONARY_LANGUAGES or any(map(shares.get, DICTIONARY_SCRIPTS))


def _sample(corpus: Corpus, size: int) -> Iterator[str]:
    batches = sample_batches(corpus, size)
    return (excerpts([batch], batch.size, 1) for batch in batches if batch.size)


def for_search(rule: Analyzer, is_default: bool) -> Analyzer:
    """A rule that ignores letter case should also find a word however else it is typed."""
    steps = rule.normalizer.steps
    if steps[:2] == ("lowercase", "compose") and "nfkc" not in steps and not rule.phrases:
        return replace(rule, normalizer=Normalizer(*steps[:2], "nfkc", *steps[2:]))
    if not steps or steps[0] not in ("lower", "lower:turkish"):
        return rule
    if rule.splitter == DEFAULT_WORDS.splitter and not rule.phrases:
        rule = replace(rule, splitter=PatternSplitter(SEARCH_WORDS))
    variants = ("exact", "parts", *[_kind_of_pieces(rule.language)] * is_default)
    return replace(rule if "fold" in steps else rule.then("fold"), variants=variants)


def _kind_of_pieces(language: str | None) -> str:
    """How search finds the forms of a word that its stem misses."""
    if language in ("en", UNDETERMINED):  # English stems leave nothing to gain.
        return "non-latin-4-grams"
    if language == "vi":
        return "syllable-pairs"
    return "prefixes" if language in _SUFFIXING_LANGUAGES else "4-grams"


def default_stop_words(rule: Analyzer, purpose: Purpose, corpus: Corpus) -> frozenset[str]:
    """What `auto` stands for."""
    language = rule.language or UNDETERMINED
    listed = stop_list("en" if language in (MIXED, UNDETERMINED) else language, purpose == "topics")
    if purpose == "topics":
        # Topics follow the languages, so each one's function words would be its most distinctive.
        others = languages_of(_excerpts(corpus, _SAMPLE_BYTES // 2).splitlines())
        listed = listed.union(*(stop_list(other, long=True) for other in others))
    return frozenset(rule.surface.words(list(listed)))


def analysed_stop_words(rule: Analyzer, listed: frozenset[str]) -> frozenset[str]:
    """A user's stop words as the text would give them. One that is split stands for its parts."""
    from firth.analysis.encoder import word_lister  # Opening a model must not load Numba.

    words = list(listed)
    if words and isinstance(rule.splitter, PatternSplitter | DictionarySplitter):
        words += [part for parts in word_lister(rule.word_rule).of(words) for part in parts]
    return frozenset(rule.surface.words(words))


def surface_steps(rule: Analyzer) -> Normalizer:
    """The rule's steps as far as they only respell a word, ending in lower case."""
    steps: list[Step] = []
    for step in rule.normalizer.steps:
        if str(step).partition(":")[0] in ("stem", "lemma", "fold"):
            break
        steps.append(step)
    has_case = not any(str(step).startswith(("lower", "casefold")) for step in steps)
    return Normalizer(*steps, *["lower"] * has_case)


def _excerpts(corpus: Corpus, size: int = _EXCERPT_BYTES) -> str:
    return excerpts(sample_batches(corpus, _SAMPLE_BYTES, _REACH_BYTES), size, _EXCERPTS)
