"""The forms that tables and Python give many words, against each word with no step skipped."""

import random
from dataclasses import replace
from itertools import product

import pytest

import firth
from firth.analysis import encoder, steps
from firth.analysis.analyzer import STOP_MARK, TERM_END, Analyzer, PhrasePass
from firth.analysis.vocabulary import Vocabulary
from firth.core.strings import Strings
from firth.native import libstemmer
from firth.rules import analyzer_for
from firth.text.normalization import _CHARACTER_STEPS, Normalizer, _rewrite_for
from firth.text.splitters import TokenListSplitter
from firth.text.variants import variants

PIECES = ["", "a", "I", "1", "'s", "ʼs", ".", "_", "é", "İ", "Σ", "The", "cats", "\0", "Коты", "日"]
WORDS = sorted({"".join(pieces) for pieces in product(PIECES, repeat=3)} - {""})


def slow_form(normalizer, word):
    for step in normalizer.steps:
        [word] = _rewrite_for(step)([word])
    return word


def slow_term(analyzer, word):
    surface = slow_form(analyzer.surface, word)
    if surface in analyzer.stop_words:
        return STOP_MARK + surface if analyzer.keeps_stop_words else ""
    return slow_form(analyzer.normalizer, word)


def slow_terms(analyzer, word):
    term = slow_term(analyzer, word)
    if not term or term.startswith(STOP_MARK) or not analyzer.variants:
        return [term] if term else []
    surface = slow_form(analyzer.surface, word)
    terms, parts = variants(analyzer.variants, word, surface, term, analyzer.stop_words)
    terms += [slow_term(analyzer, part) for part in parts]
    return list(filter(None, dict.fromkeys(terms)))


def terms_of(analyzer, words):
    """Each word is a document of one token, and comes twice, so that its form is remembered."""
    analyzer, vocabulary = replace(analyzer, splitter=TokenListSplitter()), Vocabulary()
    block = Strings.from_bytes([word.encode() + b"\xff" for word in words])
    first, second = encoder.encode_growing(analyzer, [block, block], vocabulary, 1)
    assert first.tolist() == second.tolist()
    return [[vocabulary.words[term] for term in row] for row in first.tolist()]


def default_analyzer(purpose, language):
    corpus = firth.Corpus.from_texts(["text"])
    return analyzer_for(corpus, purpose, language=language, stop_words=["the", "коты"])


@pytest.mark.parametrize("language", ["en", "tr"])
@pytest.mark.parametrize("shares_steps", [True, False])
def test_the_terms_of_search_are_those_of_each_word_alone(language, shares_steps):
    analyzer = default_analyzer("search", language)
    if not shares_steps:
        analyzer = replace(analyzer, surface=Normalizer("casefold"))
    expected = [slow_terms(analyzer, word) for word in WORDS]
    assert terms_of(analyzer, WORDS) == expected
    assert analyzer.joined_terms(WORDS) == list(map(TERM_END.join, expected))


ALPHABETS = [
    "abn",
    "abcdeilnrstuyäöüßñáéæøıİǅ",
    "aeinst019²",
    "аеиймнотяёѐїґ",
    "αεινοσςτάΐώ",
    "աբեինրև",
    "אבהוילםמ",
    "اأإآةلمنويىـ٣",
    "aяαʼʰªµ\u0301ệक한",
]


def seeded_words(count):
    draw = random.Random(0)
    cases = [str, str, str.capitalize, str.upper, lambda word: word[:2] + word[2:].capitalize()]
    sizes = draw.choices([1, 2, 3, 4, 5, 6, 8, 12, 40, 41, 43, 128, 256], k=count)
    words = ["".join(draw.choices(draw.choice(ALPHABETS), k=size)) for size in sizes]
    letters = filter(str.isalnum, map(chr, range(0x800)))
    words += [draw.choice(["", "a", "Я"]) + each + draw.choice(["", "en"]) for each in letters]
    return [*(draw.choice(cases)(word) for word in words), "The", "thé", "Коты", "ко\u0301ты"]


@pytest.mark.parametrize(
    ("language", "names"),
    [
        ("de", ("exact", "parts", "4-grams")),
        ("fi", ("4-grams",)),
        ("ru", ("exact", "parts", "prefixes")),
        ("el", ("prefixes", "non-latin-4-grams")),
        ("tr", ("exact", "parts", "prefixes")),
        ("ar", ("exact", "parts", "4-grams")),
        ("en", ("exact", "parts", "non-latin-4-grams")),
        ("es", ("exact", "parts")),
        ("fr", ("parts",)),
        ("vi", ("exact", "parts", "syllable-pairs")),
    ],
)
def test_the_kernel_gives_the_variants_that_python_does(language, names):
    analyzer, words = default_analyzer("search", language), seeded_words(1000)
    analyzer = replace(analyzer, variants=names, keeps_stop_words="exact" in names)
    assert terms_of(analyzer, words) == analyzer.all_terms(words)


@pytest.mark.parametrize(
    "rule",
    [
        ("lower", "canonical", "strip-clitics", "stem:porter"),
        ("lower", "stem:ru", "fold"),
        ("lower:turkish", "stem:turkish", "strip-accents"),
        ("stem", "stem"),
    ],
)
def test_stems_and_stop_words_are_those_of_each_word_alone(rule):
    analyzer = Analyzer(TokenListSplitter(), Normalizer(*rule), (), frozenset(["the", "коты"]))
    words = [*WORDS[::3], "s", "The", "Коты", "kitab", "KİTAPLARI", "ing" * 400]
    assert terms_of(analyzer, words) == [slow_terms(analyzer, word) for word in words]


@pytest.mark.parametrize("step", _CHARACTER_STEPS)
def test_no_tabled_character_depends_on_its_neighbours(step):
    analyzer, draw = Analyzer(TokenListSplitter(), Normalizer(step, "lower")), random.Random(0)
    characters = list(map(chr, range(0x800)))
    words = [draw.choice("aIΑиا") + each + draw.choice(characters) for each in characters]
    words += ["Α" + each for each in characters]
    assert terms_of(analyzer, words) == [slow_terms(analyzer, word) for word in words]


def test_python_is_asked_only_about_what_the_tables_lack(monkeypatch):
    asked, normal_forms = [], steps.normal_forms

    def noting(analyzer, words):
        asked.extend(words.split(b"\xfd")[:-1])
        return normal_forms(analyzer, words)

    monkeypatch.setattr(steps, "normal_forms", noting)
    phrases = (PhrasePass((("new", "york"),)),)
    rule = replace(default_analyzer("vectors", "en").word_rule, phrases=phrases)
    found = encoder.term_lister(rule).of("New York Été Коты Rome's")
    assert found == ["new_york", "été", "коты", "rome"]
    assert set(asked) == {b"Rome's"}
    if libstemmer._library():
        found = encoder.term_lister(default_analyzer("search", "en")).of("Foxes iPods")
        assert found[:2] == ["fox", "ipod"]
        for language in "en", "de", "fi", "es", "ru":
            encoder.term_lister(default_analyzer("search", language)).of("Haustür año КОШКА")
        assert set(asked) == {b"Rome's", b"iPods"}


def test_python_stems_where_the_library_is_hidden(monkeypatch):
    monkeypatch.setattr(libstemmer, "_library", lambda: None)
    analyzer = Analyzer(TokenListSplitter(), Normalizer("lower", "stem"))
    assert terms_of(analyzer, ["Foxes", "running"]) == [["fox"], ["run"]]
