"""The kernel steps from text to terms, against the same in plain Python."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import firth
from firth.analysis.analyzer import DEFAULT_WORDS, PhrasePass
from firth.analysis.encoder import Encoder, encode_growing, term_lister
from firth.analysis.vocabulary import Vocabulary
from firth.core import text_runner, word_types
from firth.core.strings import Strings

PHRASES = (PhrasePass((("a", "b"), ("b", "b"), ("日", "本"))), PhrasePass((("a_b", "é"),)))
ANALYZERS = {
    **{name: firth.word_rule(name) for name in ("default", "cased", "whitespace", "stem")},
    "dropping": firth.word_rule("whitespace+strip-digits+nfkd"),
    "growing": firth.word_rule("default", {"a": "a" * 300}),
    "phrases": replace(DEFAULT_WORDS.then("strip-digits"), phrases=PHRASES).then("strip-accents"),
    "stop words": replace(DEFAULT_WORDS, stop_words=frozenset("a"), ngrams=(1, 3)),
    "marked": replace(DEFAULT_WORDS, stop_words=frozenset("a"), keeps_stop_words=True),
    "pairs": replace(DEFAULT_WORDS, bigrams=True, ngrams=(2, 2)),
    "variants": replace(DEFAULT_WORDS.then("fold"), variants=("exact", "parts", "4-grams")),
}
PIECES = [*"aAbBé1 ,-日本İΣ\u0301\u00ad", "a b ", " b ", "é ", "cats ", "ﷺ"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=12)


def slow_terms(analyzer, text):
    spans = [(m[0], *m.span()) for m in regex.finditer(f"(?V1){analyzer.splitter.pattern}", text)]
    if analyzer.bigrams:
        singles, spans = spans, []
        for (before, _, end), span in zip([("", 0, -1), *singles], singles, strict=False):
            is_pair = end == span[1] and before[0] in "日本" and span[0][0] in "日本"
            spans += [(before + span[0], 0, 0), span] if is_pair else [span]
    for count, (pairs, *_) in enumerate(analyzer.phrases):
        form = replace(analyzer, phrases=analyzer.phrases[:count]).terms
        waiting, spans = [span for span in spans if form([span[0]])[0]], []
        while waiting:
            words = [word for word, _, _ in waiting[:2]]
            is_pair = tuple(form(words)) in pairs
            is_pair = is_pair and regex.fullmatch(r"\s*|-", text[waiting[0][2] : waiting[1][1]])
            size = 2 if is_pair else 1
            spans.append((" ".join(words[:size]), waiting[0][1], waiting[size - 1][2]))
            del waiting[:size]
    terms = list(chain.from_iterable(analyzer.all_terms([word for word, _, _ in spans])))
    sizes = range(analyzer.ngrams[0], analyzer.ngrams[1] + 1)
    return [" ".join(terms[at : at + n]) for n in sizes for at in range(len(terms) - n + 1)]


@pytest.mark.parametrize("name", ANALYZERS)
@settings(max_examples=40)
@given(texts=TEXTS, threads=st.integers(1, 3), is_cramped=st.booleans())
def test_growing_and_frozen_ids_are_those_of_the_slow_terms(name, texts, threads, is_cramped):
    analyzer, vocabulary = ANALYZERS[name], Vocabulary()
    expected = [slow_terms(analyzer, text) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        if is_cramped:  # So that blocks are many, and their types overflow again and again.
            patch.setattr(text_runner, "BLOCK_CHARACTERS", 40)
            patch.setattr(word_types, "_SPANS_A_TYPE", 1 << 14)
            patch.setattr(word_types, "_CACHED_TYPES", 8)
        blocks = [Strings.encode(texts[at : at + 3]) for at in range(0, len(texts), 3)]
        rows = list(chain.from_iterable(encode_growing(analyzer, blocks, vocabulary, threads)))
        half = vocabulary.take(np.arange(0, len(vocabulary), 2))
        frozen = Encoder(analyzer, half).encode(texts, threads)

    counts = Counter(chain.from_iterable(expected))
    assert [[vocabulary.words[term] for term in row] for row in rows] == expected
    assert (vocabulary.words, vocabulary.counts.tolist()) == ([*counts], [*counts.values()])
    assert frozen.tolist() == [[half.ids.get(term, -1) for term in row] for row in expected]


def test_forms_that_are_far_longer_than_their_words_fit():
    analyzer = replace(ANALYZERS["growing"], ngrams=(2, 2))
    assert term_lister(analyzer).of("a " * 5000) == ["a" * 300 + " " + "a" * 300] * 4999


@pytest.mark.parametrize("item", [None, 3, b"bytes"])
def test_a_text_that_is_no_string_is_named(item):
    encoder = Encoder(DEFAULT_WORDS, Vocabulary(["fox"]))
    for count in (1, 100_000):
        with pytest.raises(TypeError, match=type(item).__name__):
            encoder.encode(["fox"] * count + [item], 2)
