import json
import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth.counts import phrases as module
from firth.rules import word_rule
from texts import as_ids, topical_texts

TEXTS = [text + " The New York Times" * (n % 9 == 0) for n, text in enumerate(topical_texts())]


def slow_pass(documents, min_count, threshold):
    words = Counter(word for document in documents for word in document)
    pairs = Counter(pair for document in documents for pair in pairwise(document))
    size = words.total()
    chosen = {
        (a, b)
        for (a, b), n in pairs.items()
        if n >= min_count
        and math.log(n * size / words[a] / words[b]) / math.log(size / n) >= threshold
    }
    for document in documents:
        for at in range(len(document)):
            if tuple(document[at : at + 2]) in chosen:
                document[at : at + 2] = ["_".join(document[at : at + 2])]


def words_of(encoded):
    return [[encoded.vocabulary.words[i] for i in row] for row in encoded.documents.tolist()]


@given(
    st.lists(st.lists(st.sampled_from("aAbcd"), max_size=12), max_size=6),
    st.integers(1, 2),
    st.integers(1, 9),
)
def test_joining_ids_and_joining_text_equal_the_slow_way(documents, passes, chunk):
    texts = [" ".join(document) for document in documents]
    expected = [text.lower().split() for text in texts]
    for _ in range(passes):
        slow_pass(expected, 2, 0.0123)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_CHUNK", chunk)
        phrases = firth.Phrases(passes=passes, min_count=2, threshold=0.0123, threads=1)
        joined = phrases.fit_join(as_ids(firth.Corpus.from_texts(texts)))
    assert words_of(joined) == expected
    rule = word_rule(json.loads(json.dumps(phrases.rule_.settings())))
    for source in (texts, documents):
        assert words_of(as_ids(firth.Corpus.from_texts(source, words=rule))) == expected
    with_step = firth.Corpus.from_texts(documents, words=word_rule(rule, "lowercase"))
    assert words_of(as_ids(with_step)) == expected


def test_a_model_finds_its_phrases_as_people_type_them(tmp_path):
    firth.train(iter(TEXTS), "cbow", phrases=2).save(tmp_path / "model.firth")
    vectors = firth.Vectors.load(tmp_path / "model.firth")
    assert vectors.id("The New York Times") == vectors.id("the_new_york_times")
    assert "york" not in vectors


def test_the_command_lists_phrases(firth_command, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(TEXTS))
    found = json.loads(firth_command("text", "phrases", tmp_path / "text.txt", "--json").out)
    assert [(row["first"], row["uses"]) for row in found] == [
        ("the", 223),
        ("new", 223),
        ("york", 223),
    ]


def test_saved_phrases_open_whole(tmp_path):
    phrases = firth.Phrases(passes=2, min_count=2).fit(["in New York City", "New York City is"] * 3)
    phrases.save(tmp_path / "phrases")
    loaded = firth.Phrases.load(tmp_path / "phrases")
    assert (loaded.phrases_, loaded.rule_, loaded.passes) == (phrases.phrases_, phrases.rule_, 2)
    assert ("new", "york") in [phrase[:2] for phrase in loaded.phrases_]
