"""A loaded fastText classifier predicts what fastText predicts."""

import lzma
import re

import fasttext
import numpy as np
import pytest
from gensim.test.utils import datapath

from firth import Classifier, InputError
from resources import language_identifier, shared_data

ODD = [
    "",
    " ",
    "a\0b\tc",
    "naïve 日本語 🙂",
    "__label__3 w3 x__label__1",
    "w1 </s> w2 w2",
    "a\xa0b",
]


def assert_same_answers(path, texts, tolerance=1e-3):
    model, classifier = fasttext.load_model(str(path)), Classifier.load(path)
    names = classifier.classes_.tolist()
    assert names == sorted(label.removeprefix("__label__") for label in model.labels)
    chances, tops = classifier.predict_proba(texts), classifier.predict_top(texts, 3)
    for text, row, top in zip(texts, chances, tops, strict=True):
        labels, expected = model.predict(text, 3)
        places = [names.index(label.removeprefix("__label__")) for label in labels]
        np.testing.assert_allclose(row[places], expected, atol=tolerance)
        np.testing.assert_allclose([p for _, p in top[: len(labels)]], expected, atol=tolerance)


def test_languages_are_identified_alike():
    texts = [
        "The cat sat on the mat.",
        "¿Dónde está la biblioteca?",
        "机器翻译是人类的梦想之一。",
        *ODD,
    ]
    for file in sorted(shared_data("multilingual").glob("*.xml.xz")):
        with lzma.open(file, "rt", encoding="utf-8") as page:
            verses = re.findall(r"<seg[^>]*>([^<]+)</seg>", page.read(20_000))
        texts += [" ".join(verse.split()) for verse in verses]
    assert_same_answers(language_identifier(), texts)
    assert Classifier.load(language_identifier()).predict(texts[:3]).tolist() == ["en", "es", "zh"]


@pytest.mark.parametrize(
    ("settings", "quantizing"),
    [
        ({}, None),
        ({"loss": "hs", "wordNgrams": 3}, None),
        ({"loss": "ova", "minn": 1, "maxn": 3}, None),
        ({"loss": "ns", "wordNgrams": 2}, None),
        ({"wordNgrams": 2, "minn": 2, "maxn": 3}, {"cutoff": 600, "qnorm": True, "dsub": 3}),
        ({"wordNgrams": 2}, {"qout": True}),
    ],
)
def test_every_kind_of_model(tmp_path, settings, quantizing):
    random = np.random.default_rng(0)
    labels = random.zipf(1.3, 3000) % (300 if quantizing and "qout" in quantizing else 12)
    texts = [f"w{label} é{random.integers(50)} w{random.integers(20)}" for label in labels]
    lines = "".join(f"__label__{label} {text}\n" for label, text in zip(labels, texts, strict=True))
    (tmp_path / "train.txt").write_text(lines, encoding="utf-8")
    model = fasttext.train_supervised(
        str(tmp_path / "train.txt"), dim=8, lr=0.5, bucket=700, thread=10, verbose=0, **settings
    )
    if quantizing:
        model.quantize(**quantizing)
    model.save_model(str(tmp_path / "model"))
    # fastText reads its sigmoid from a coarse table.
    tolerance = 0.01 if settings.get("loss") in ("ova", "ns") else 1e-3
    assert_same_answers(tmp_path / "model", texts[:50] + ODD, tolerance)


def test_a_model_with_a_label_prefix_of_its_own(tmp_path):
    (path := tmp_path / "train.txt").write_text("#1 good film\n#2 bad film\n" * 200)
    model = fasttext.train_supervised(str(path), label="#", dim=8, lr=1, thread=10, verbose=0)
    model.save_model(str(tmp_path / "model"))
    assert_same_answers(tmp_path / "model", ["#1 bad", "good #2 #3", "#1"])
    assert Classifier.load(tmp_path / "model").score(path) == 1


def test_saving_in_our_format_changes_nothing(tmp_path):
    classifier = Classifier.load(language_identifier())
    classifier.save(tmp_path / "lid.firth")
    assert Classifier.load(tmp_path / "lid.firth").predict_top(ODD, 2) == classifier.predict_top(
        ODD, 2
    )


def test_word_vectors_are_no_classifier():
    with pytest.raises(InputError, match="word vectors, not a classifier"):
        Classifier.load(datapath("lee_fasttext_new.bin"))
