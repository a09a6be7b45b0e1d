"""The forms of many words at once, against one word at a time with no step skipped."""

from dataclasses import replace
from itertools import product

import pytest

import firth
from firth.analysis.analyzer import STOP_MARK, TERM_END
from firth.analysis.type_forms import normal_forms
from firth.core.strings import Strings
from firth.rules import analyzer_for
from firth.text.normalization import Normalizer, _rewrite_for
from firth.text.variants import variants

PIECES = ["", "a", "I", "1", "'s", ".", "_", "é", "İ", "The", "cats", "\0", "кот"]
WORDS = sorted({"".join(pieces) for pieces in product(PIECES, repeat=3)})


def slow_form(normalizer, word):
    for step in normalizer.steps:
        [word] = _rewrite_for(step)([word])
    return word


def slow_term(analyzer, word):
    surface = slow_form(analyzer.surface, word)
    if surface in analyzer.stop_words:
        return STOP_MARK + surface
    return slow_form(analyzer.normalizer, word)


def slow_terms(analyzer, word):
    term = slow_term(analyzer, word)
    if not term or term.startswith(STOP_MARK):
        return term
    surface = slow_form(analyzer.surface, word)
    terms, parts = variants(analyzer.variants, word, surface, term, analyzer.stop_words)
    terms += [slow_term(analyzer, part) for part in parts]
    return TERM_END.join(filter(None, dict.fromkeys(terms)))


@pytest.mark.parametrize("language", ["en", "tr"])
@pytest.mark.parametrize("shares_steps", [True, False])
def test_forms_are_those_of_each_word_alone(language, shares_steps):
    corpus = firth.Corpus.from_texts(["text"])
    analyzer = analyzer_for(corpus, "search", language=language, stop_words=["the"])
    if not shares_steps:
        analyzer = replace(analyzer, surface=Normalizer("casefold"))
    for words in (WORDS, [], ["cats"], ["cats", "Cats"], ["aI"]):
        forms = normal_forms(analyzer, Strings.encode(words)).decode("surrogateescape")
        assert forms == [slow_terms(analyzer, word) for word in words]
