"""What an expert in a corpus's language would choose, for each use of its words."""

import logging
from dataclasses import replace
from typing import Literal

from firth.analysis.analyzer import DEFAULT_WORDS, WORDS_AND_SYMBOLS, Analyzer
from firth.corpus.corpus import Corpus
from firth.corpus.sampling import excerpts, sample_batches
from firth.text.languages import MIXED, NAMES, UNDETERMINED, detect_language
from firth.text.normalization import Normalizer, Step
from firth.text.stems import has_stemmer
from firth.text.stop_words import stop_list

Purpose = Literal["vectors", "search", "tfidf", "topics", "classifier"]

_SAMPLE_BYTES = 1 << 20
_EXCERPT_BYTES = 1 << 15
_EXCERPTS = 64


def corpus_language(corpus: Corpus) -> str:
    """The code of the language that a sample of the corpus is in."""
    batches = sample_batches(corpus, _SAMPLE_BYTES)
    language = detect_language(excerpts(batches, _EXCERPT_BYTES, _EXCERPTS))
    if language != UNDETERMINED:
        logging.getLogger("firth.language").info("Language: %s", NAMES[language])
    return language


def default_rule(purpose: Purpose) -> Analyzer:
    """What stands for the rule `default` when a model was given none."""
    if purpose == "classifier":
        return WORDS_AND_SYMBOLS
    return DEFAULT_WORDS.then("stem") if purpose == "search" else DEFAULT_WORDS


def in_language(rule: Analyzer, language: str) -> Analyzer:
    """The rule with the language's own steps in place of those that name none."""
    steps: list[Step] = []
    for step in rule.normalizer.steps:
        if step in ("stem", "lemma") and language not in ("en", MIXED, UNDETERMINED):
            if step == "lemma" or has_stemmer(language):
                steps.append(f"{step}:{NAMES[language].lower()}")
        else:
            steps.append(step)
    return replace(rule, normalizer=Normalizer(*steps), language=language)


def default_stop_words(rule: Analyzer, purpose: Purpose) -> frozenset[str]:
    """What `auto` stands for."""
    language = "en" if rule.language in (None, MIXED, UNDETERMINED) else str(rule.language)
    if purpose == "search" and not any(str(s).startswith("stem") for s in rule.normalizer.steps):
        return frozenset()
    return stop_list(language, long=purpose == "topics")


def for_search(rule: Analyzer) -> Analyzer:
    """A rule that ignores letter case should also let 1998 find １９９８, and fi find ﬁ."""
    steps, folding = rule.normalizer.steps, DEFAULT_WORDS.normalizer.steps
    if steps[: len(folding)] != folding or "nfkc" in steps or rule.phrases:
        return rule
    return replace(rule, normalizer=Normalizer(*folding, "nfkc", *steps[len(folding) :]))
