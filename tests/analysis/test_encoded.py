from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus
from texts import as_ids


def words_of(corpus, **settings):
    encoded = as_ids(corpus, **settings)
    return [[encoded.vocabulary.words[i] for i in row] for row in encoded.documents.tolist()]


@given(
    st.lists(st.text("abAÉé  \n", max_size=20)), st.integers(1, 3), st.none() | st.integers(1, 3)
)
def test_encoding_equals_counting_in_python(texts, min_count, max_words):
    documents = [text.lower().split() for text in texts]
    counts = Counter(word for document in documents for word in document)
    ranked = sorted((w for w in counts if counts[w] >= min_count), key=lambda w: (-counts[w], w))
    ranked = ranked[:max_words]
    encoded = as_ids(Corpus.from_texts(texts), min_count=min_count, max_words=max_words)
    assert encoded.vocabulary.words == ranked
    assert encoded.vocabulary.counts.tolist() == [counts[word] for word in ranked]
    assert encoded.tokens == counts.total()
    assert encoded.documents.tolist() == [
        [ranked.index(w) for w in d if w in ranked] for d in documents
    ]


@pytest.mark.parametrize(
    ("text", "rule", "words"),
    [
        ("I am a CAT!", "default", ["i", "am", "a", "cat"]),
        ("नमस्ते दुनिया", "default", ["नमस्ते", "दुनिया"]),
        ("机器翻译GPT4です。", "default", ["机", "器", "翻", "译", "gpt4", "で", "す"]),
        ("ที่นี่", "default", ["ที่", "นี่"]),
        ("Cafe\u0301 caf\xe9 co\xadop", "default", ["café", "café", "coop"]),
        ("می\u200cخواهم", "default", ["می\u200cخواهم"]),
        ("ΟΔΟΣ new_york", "default", ["οδος", "new_york"]),
        ("Paris, France", "cased", ["Paris", "France"]),
        ("It's\t<unk>  a\xa0b\r\n", "whitespace", ["It's", "<unk>", "a\xa0b"]),
    ],
)
def test_word_rules(text, rule, words):
    assert words_of(Corpus.from_texts([text], words=rule)) == [words]


def test_token_lists_are_taken_as_they_are():
    assert words_of(Corpus.from_texts([["New York", "", "A"], []])) == [["New York", "A"], []]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_line_of_many_blocks_stays_one_document(tmp_path, threads):
    path = tmp_path / "text8"
    path.write_text("first\n" + "one two three " * 10**6 + "\nlast")
    encoded = as_ids(Corpus(path), threads=threads)
    assert encoded.documents.lengths.tolist() == [1, 3 * 10**6, 1]
    assert encoded.vocabulary.counts.tolist() == [10**6] * 3 + [1, 1]
    assert (encoded.documents[1].reshape(-1, 3) == [0, 2, 1]).all()
