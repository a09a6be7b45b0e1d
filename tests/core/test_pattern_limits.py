"""A pattern gets its result or a refusal, whatever it nests or repeats."""

import pickle
from itertools import islice

import pytest

import firth
from firth.core import patterns
from firth.core.patterns import PatternError, checked_pattern, match_spans
from firth.subword.pipeline.split import Split

TOO_LARGE = {
    "(" * 400 + "a" + ")" * 400: "nested more than 100",
    "[" * 5000 + "a" + "]" * 5000: "nested too deeply",
    "(?:" * 40 + "a" + ")+" * 40: "expand",
    "(((a{100}){100}){100}){100}": "expand",
    "a{4000000000}": "expand",
    "a{" + "9" * 5000 + "}": "expand",
    "(?#[)(a{9999}){9999}(?#])": "expand",
    "(?x) # [\n (a {99 99}) {99 99} # ]": "expand",
}


def splitting_tokenizer(pattern):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
    model = {"type": "BPE", "vocab": {"a": 0}, "merges": []}
    return firth.Tokenizer({"pre_tokenizer": split, "model": model})


@pytest.mark.parametrize(("pattern", "message"), TOO_LARGE.items(), ids=range(len(TOO_LARGE)))
def test_a_pattern_past_a_limit_is_refused(pattern, message):
    with pytest.raises(PatternError, match=message) as caught:
        firth.words("aaa", patterns=[pattern])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(firth.InputError, match=message):
        splitting_tokenizer(pattern)


@pytest.mark.parametrize(
    "pattern",
    ["(?:" * 99 + "a" + ")" * 99, "[(]" * 200, r"\(" * 200, "a{1,1000000}", r"(\d{9}-){99}"],
    ids=range(5),
)
def test_a_pattern_within_the_limits_runs(pattern):
    assert firth.words("b c", patterns=[pattern]) == ["b", "c"]


def test_an_ambiguous_pattern_runs_in_linear_time():
    assert firth.words("a" * 60 + "!", patterns=["(a|aa)+b"]) == ["a" * 60, "!"]


def test_a_long_text_is_not_taken_for_endless_backtracking():
    class Impatient:
        def finditer(self, text, start, timeout):
            matches = pattern.finditer(text, start)
            yield from islice(matches, 500)
            if next(matches, None):
                raise TimeoutError

    pattern, text = checked_pattern(r"(?<=[ b])\w|\Aa"), "ab cd " * 2500
    assert match_spans(Impatient(), text, 1) == [m.span() for m in pattern.finditer(text)]


def test_endless_backtracking_is_refused(monkeypatch):
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.01)
    pattern, text = r"(a|aa)+\1b", "a" * 60 + "!b"
    assert checked_pattern(pattern).fullmatch("aab")
    with pytest.raises(PatternError, match="backtracking"):
        firth.words(text, patterns=[pattern])
    with pytest.raises(PatternError, match="backtracking"):
        Split(pattern).divide(text)
