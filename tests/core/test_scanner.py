import random

import pytest
import regex
from hypothesis import example, given
from hypothesis import strategies as st

from firth import InputError
from firth.analysis.analyzer import DEFAULT_WORDS, WHITESPACE_WORDS
from firth.core.scanner import BacktrackingScanner, TableScanner, scanner_for
from firth.text.lists import Lister

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++\Z|\s*[\r\n]|\s+(?!\S)|\s"
)
TEXTS = st.lists(
    st.text(st.sampled_from("abS'sl 1\n\t.é中\u0301\u200d🙂") | st.characters(codec="utf-8")),
    max_size=4,
)


def matches(scanner, texts):
    return Lister.of_words(scanner.bind).of(texts)


def expected(pattern, texts):
    return [[m[0] for m in regex.finditer(f"(?V1){pattern}", text) if m[0]] for text in texts]


@pytest.mark.parametrize(
    "pattern",
    [
        DEFAULT_WORDS.splitter.pattern,
        WHITESPACE_WORDS.splitter.pattern,
        GPT2,
        CL100K,
        r"[]a[:digit:]]+|[^]]b",
    ],
)
@given(texts=TEXTS)
def test_tables_find_what_the_regex_library_finds(pattern, texts):
    assert isinstance(scanner_for(pattern), TableScanner)
    assert matches(scanner_for(pattern), texts) == expected(pattern, texts)


ATOMS = st.sampled_from(["a", "b", "[ab]", "é", "a(?!b)", "b(?=a)", "a++", "b?+a", r"b\Z"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("(?:{}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(["*", "+", "?", "+?", "{1,2}", "{2}"])),
    ),
    max_leaves=6,
)


@example(r"b\Z", ["b", "ab", "ba", ""])
@given(PATTERNS, st.lists(st.text("abé ", max_size=12), min_size=10, max_size=10))
def test_random_patterns(pattern, texts):
    assert matches(scanner_for(pattern), texts) == expected(pattern, texts)


@pytest.mark.parametrize("pattern", [r"\b\w\w+\b", r"(.)\1", "(?<=a)b", "a*", "^.", "(?x) a b"])
@given(texts=TEXTS)
def test_other_patterns_backtrack(pattern, texts):
    assert isinstance(scanner_for(pattern), BacktrackingScanner)
    assert matches(scanner_for(pattern), texts) == expected(pattern, texts)


def test_a_run_of_a_million_spaces_is_one_match_and_a_word():
    assert matches(scanner_for(GPT2), [" " * 10**6 + "a"]) == [[" " * (10**6 - 1), " a"]]


def test_an_invalid_pattern_is_named():
    with pytest.raises(InputError, match=r"the pattern '\(a' is invalid"):
        scanner_for("(a")


@pytest.mark.parametrize("pattern", [GPT2, CL100K, r"\A +| +\Z|a{1,7}", r'"[^"]*"|\w+'])
def test_long_texts_are_read_in_lanes(pattern):
    generator = random.Random(0)
    runs = ["a", " ", "1", "\n", "'s", "中", "🙂", '"', "é."]
    texts = [
        "".join(generator.choice(runs) * generator.choice([1] * 60 + [2, 3, 700]) for _ in range(n))
        for n in (0, 5, 80, 400, 0, 9000, 1)
    ]
    assert isinstance(scanner_for(pattern), TableScanner)
    assert matches(scanner_for(pattern), texts) == expected(pattern, texts)
