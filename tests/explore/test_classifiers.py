"""Classifiers in the explorer: the answers, and the page in Chromium."""

import pytest
from gensim.test.utils import datapath
from playwright.sync_api import expect

import firth
from explorer_page import csv_rows, words_of
from firth.core.escapes import spreadsheet_cell
from texts import HOSTILE_WORDS


@pytest.mark.parametrize("names", [[1, 2], [False, True], [0.5, 1.5], ["a b", "1"]])
def test_labels_of_any_type_are_named_by_their_text(names, fetch):
    classifier = firth.Classifier().fit(["a fine film", "a dull film"], names)
    with firth.Explorer(classifier).start(0) as served:
        for name in names:
            answer = fetch(served, "/api/classify", text="Dull!", label=str(name)).json
            assert answer["words"] == classifier.explain("Dull!", name).to_dict()["words"]
            assert [each["label"] for each in answer["labels"]] == list(map(str, names[::-1]))
        assert "no label 'x'" in fetch(served, "/api/features", label="x").json["error"]


def test_a_classifier_of_fasttext_keeps_its_map(fetch):
    with firth.Explorer(datapath("pang_lee_polarity_fasttext.bin")).start(0) as served:
        overview = fetch(served, "/api/overview").json
    assert len(overview["models"]) == len(overview["classifiers"]) == 1


def test_a_typed_text_shows_its_labels_and_the_words_behind_them(visit, documents, classifier):
    page = visit(documents.url, view="classifier")
    page.set_viewport_size({"width": 360, "height": 700})
    labels, _, features = (page.locator(".verdict .card").nth(n) for n in range(3))
    expect(labels.locator(".word")).to_have_text(classifier.classes_.tolist())
    page.get_by_label("Text to classify").fill(text := f"𝒳 t3w1 t3w2 T5w1 {HOSTILE_WORDS[0]}")
    expect(labels.locator(".word")).to_have_text(words_of(classifier.predict_top([text], 10)[0]))
    labels.get_by_text("t5").click()
    expect(page.get_by_role("heading", name="Why t5")).to_be_in_viewport()
    words = classifier.explain(text, "t5").words
    expect(page.locator("mark")).to_have_text([word.text for word in words])
    _, *rows = csv_rows(page, "Download words behind t5")
    weights = {spreadsheet_cell(word.text): word.weight for word in words}
    assert {word: float(weight) for word, weight in rows} == pytest.approx(weights, abs=1e-5)
    assert weights["t3w1"] < 0 < weights["T5w1"]
    expect(features.locator(".word").first).to_have_text(classifier.top_features("t5")[0][0])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not page.locator("img").count()
