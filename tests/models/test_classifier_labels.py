"""Labels and fields as files really have them."""

import pandas as pd
import pyarrow as pa
import pytest

from firth import Classifier, Corpus, FirthWarning, InputError

TEXTS = ["a fine film", "a dull film", "fine acting", "dull plot", "so fine", "so dull"]


@pytest.fixture
def table(tmp_path):
    def write(labels, header="text,label", name="a.csv"):
        rows = [f'{text},"{label}"' for text, label in zip(TEXTS, labels, strict=True)]
        (tmp_path / name).write_text("\n".join([header, *rows]), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("usual", "other"),
    [("1", "1.0"), ("a", "a,"), ("late", "late."), ("Refund", " REFUND "), ("-1.0", "-1")],
)
def test_spellings_in_a_file_are_one_label(table, usual, other):
    classifier = Classifier().fit(table([other, "z", usual, "z", usual, "z"]))
    assert classifier.classes_.tolist() == [usual, "z"]
    assert classifier.score(table([other, "Z"] * 3)) == 1
    assert classifier.score(TEXTS, [other, "z"] * 3) == 1


def test_marked_labels_lose_their_commas():
    lines = ["__label__a, __label__b x", "__label__b, __label__a x", "__label__, y"]
    assert Classifier().fit(lines).classes_.tolist() == [",", "a", "b"]


@pytest.mark.parametrize("pair", [("1.1", "1.10"), ("7", "07"), ("US;us", "z")])
def test_spellings_that_may_be_two_labels_are_named(table, pair):
    with pytest.raises(InputError, match=f"'{pair[0].split(';')[0]}'.*spell them alike"):
        Classifier().fit(table(pair * 3), separator=";")


def test_a_model_keeps_the_labels_apart_that_it_was_given_so(table):
    with pytest.warns(FirthWarning, match="look alike"):
        classifier = Classifier().fit(TEXTS, ["US", "us"] * 3)
    assert classifier.score(table(["US", "us"] * 3)) == 1
    with pytest.raises(InputError, match="'Us' could be any of"):
        classifier.score(table(["Us"] * 6))
    with pytest.warns(FirthWarning, match="has none of the labels 'x'"):
        assert classifier.score(table("x" * 6)) == 0


def test_a_spreadsheets_error_is_no_label(table):
    with pytest.warns(FirthWarning, match="line 6 and 1 more"):
        classifier = Classifier().fit(table(["NA", "None", "NA", "None", "#N/A", "#REF!"]))
    assert classifier.classes_.tolist() == ["NA", "None"]


@pytest.mark.parametrize(
    "column", [pd.Series, pd.Categorical, pa.array, lambda values: pa.chunked_array([values])]
)
def test_a_column_is_read_as_a_field_is(column):
    labels = column(["Good", "bad", "good ", None, "good", ""])
    with pytest.warns(FirthWarning, match="left out: item 4 and 1 more") as caught:
        classifier = Classifier().fit(TEXTS, labels)
    assert [warning.filename for warning in caught] == [__file__]
    assert classifier.classes_.tolist() == ["bad", "good"]
    codes = Classifier().fit(TEXTS, column(["1.1", "1.10"] * 3))
    assert codes.classes_.tolist() == ["1.1", "1.10"]
    tags = Classifier().fit(TEXTS, column(["a; b", "c"] * 3), separator=";")
    assert sorted(tags.predict(["fine"])[0]) == ["a", "b"]


def test_a_list_may_lack_some_labels():
    labels = ["good", "bad", None, "bad", "good", float("nan")]
    with pytest.warns(FirthWarning, match="left out: item 3 and 1 more"):
        assert Classifier().fit(TEXTS, labels).evaluate(TEXTS, labels).texts == 4


def test_the_fields_of_a_frame_are_remembered():
    frame = pd.DataFrame({"body": TEXTS, "mood": ["good", "bad"] * 3})
    classifier = Classifier().fit(Corpus.from_texts(frame, field="body"), "mood")
    assert classifier.predict(frame).tolist() == frame.mood.tolist()


def test_a_column_of_ids_is_refused(table):
    with pytest.raises(InputError, match="label of its own"):
        Classifier().fit(table(range(6)))


def test_the_fields_of_training_are_remembered(table, tmp_path):
    labels, path = ["a;b", "c"] * 3, tmp_path / "model"
    file = table(labels, "body,tags")
    Classifier().fit(Corpus(file, field="body"), "tags", separator=";").save(path)
    classifier = Classifier.load(path)
    expected = classifier.predict(TEXTS)
    (tmp_path / "plain.txt").write_text("\n".join(TEXTS))
    frame = pd.DataFrame({"text": "other", "body": TEXTS})
    others = table(labels, name="b.csv"), tmp_path / "plain.txt", frame, frame.body, iter(TEXTS)
    for texts in (file, Corpus(file), frame.to_dict("records"), *others):
        assert classifier.predict(texts) == expected
    assert classifier.score(file) == 1
    with pytest.raises(InputError, match="no field 'body'"):
        classifier.predict(table(labels, "x,y"))
