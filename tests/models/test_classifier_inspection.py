"""Explanations, confusions, cross-validation and mislabelled texts."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import logit
from sklearn.metrics import confusion_matrix

from firth import Classifier, InputError
from resources import language_identifier
from texts import labelled_noise


@pytest.mark.parametrize("loss", ["softmax", "one-vs-all", "hierarchical"])
def test_a_labels_own_words_speak_for_it(loss):
    classifier = Classifier(loss=loss).fit(*labelled_noise(600, classes=5))
    for label in range(5):
        assert {word[:3] for word, _ in classifier.top_features(label, 4)} == {f"t{label}x"}
    text = "__label__é É T2x1 n4 t3x0 t2x1 t2x2"
    found = classifier.explain(text)
    assert [text[w.start : w.end] for w in found.words] == text.split()[1:]
    chances = classifier.predict_proba([text, "É n4 t3x0 t2x2"]).astype(float)
    if loss != "one-vs-all":  # Near 1, float32 keeps too few digits for a logit.
        chances[:, 2] = 1 - np.delete(chances, 2, 1).sum(1)
    whole, less = chances[:, 2]
    assert (found.label, found.probability) == (2, pytest.approx(whole))
    assert found.words[1].weight == pytest.approx(logit(whole) - logit(less), abs=0.01)
    assert found.words[3].weight < 0 < classifier.explain(text, "3").words[3].weight
    assert classifier.explain("").words == []


def test_fasttexts_classifiers_explain_themselves():
    classifier = Classifier.load(language_identifier())
    words = classifier.explain("the cat und", "de").words
    assert max(words, key=lambda word: word.weight).text == "und"
    assert set(classifier.predict([word for word, _ in classifier.top_features("de")])) == {"de"}
    with pytest.raises(InputError, match="50,000 characters"):
        classifier.explain("a " * 30_000)


def test_the_confusion_matrix_equals_scikit_learns():
    classifier = Classifier().fit(*labelled_noise(12))
    texts, labels = labelled_noise(300, classes=9, seed=1)
    report = classifier.evaluate(texts, labels)
    expected = confusion_matrix(labels, classifier.predict(texts))
    np.testing.assert_array_equal(report.confusion(range(9)), expected)
    assert report.confusion().trace() == expected.trace() < 300


def test_results_print_as_tables_in_which_text_stays_text():
    classifier = Classifier(words="whitespace").fit(["<i> a", "b"], ["<b>", "\x1b"])
    for result in (classifier.evaluate(["a", "b"], ["<b>"] * 2), classifier.explain("<i>")):
        assert "\n<b>  " in str(result)
        assert "\x1b" not in str(result)
        assert "<i>" not in result._repr_html_()
        assert "&lt;b&gt;" in result._repr_html_()


def test_cross_validation_learns_nothing_from_what_it_judges():
    texts, labels = labelled_noise(200, classes=4)
    report = Classifier().cross_validate(iter(texts), labels)
    assert (report.texts, report.accuracy) == (200, pytest.approx(1, abs=0.03))
    shuffled = np.random.default_rng(0).permutation(labels).tolist()
    assert Classifier().cross_validate(texts * 3, shuffled * 3, folds=3).accuracy < 0.4
    weighted = Classifier(class_weight={9: 2}).cross_validate([*texts, "x"], [*labels, 9])
    assert weighted.by_label[9].recall == 0


@pytest.mark.parametrize("most", [1, 2])
def test_changed_labels_are_found(most):
    texts, labels = labelled_noise(800, classes=4, most=most)
    right = dict(enumerate(labels[:10]))
    for at, label in right.items():
        labels[at] = (label + 1) % 4 if most == 1 else [(label[0] + 1) % 4]
    found = Classifier().mislabelled(texts, labels)
    assert sorted(suspect.position for suspect in found[:10]) == list(right)
    assert len(found) < 13
    position, origin, text, label, predicted, _ = found[0]
    assert (origin, text, label) == (f"item {position + 1}", texts[position], labels[position])
    assert np.unique(predicted).tolist() == np.unique(right[position]).tolist()


def test_too_few_texts_to_validate_are_refused():
    with pytest.raises(InputError, match="5 folds need"):
        Classifier().cross_validate(["a", "b"], [0, 1])
    with pytest.raises(InputError, match="too few texts have a label other than 0"):
        Classifier().cross_validate(list("abcde"), [0, 0, 0, 0, 1])


def test_the_top_features_of_japanese_are_words(tmp_path):
    things = ["映画", "音楽", "料理", "物語"]
    texts = [f"この{thing}は{verdict}です" for verdict in ("最高", "退屈") for thing in things]
    Classifier().fit(texts * 3, (["good"] * 4 + ["bad"] * 4) * 3).save(tmp_path / "c.firth")
    classifier = Classifier.load(tmp_path / "c.firth")
    tops = [classifier.top_features(label, 1)[0][0] for label in ("good", "bad")]
    assert tops == ["最高", "退屈"]


@pytest.mark.parametrize("table", [list, pa.Table.from_pylist])
def test_a_table_without_a_text_field_says_how_to_name_one(table):
    records = [{"review": "fine", "label": "a"}, {"review": "dull", "label": "b"}]
    with pytest.raises(InputError, match=r"from_texts\(table, field=...\): 'review'"):
        Classifier().fit(table(records), "label")
