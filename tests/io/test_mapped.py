"""A model whose file is written over in place gives an error, not a crash or wrong answers."""

import os
import pickle
import shutil

import numpy as np
import pytest

import firth

TEXTS = ["red fox runs", "blue owl flies", "red owl sleeps"] * 10


def vectors(seed=0):
    matrix = np.random.default_rng(seed).normal(size=(4, 8))
    return firth.Vectors(["red", "fox", "blue", "owl"], matrix)


MODELS = {
    "neighbours": (vectors, lambda model: model.most_similar("red")),
    "look-up": (vectors, lambda model: model["red"]),
    "matrix": (vectors, lambda model: model.matrix),
    "pickle": (vectors, pickle.dumps),
    "int8": (lambda: vectors().shrink(precision="int8"), lambda model: model.most_similar("red")),
    "index": (lambda: firth.BM25().fit(TEXTS), lambda model: model.find("fox")),
    "sentences": (
        lambda: firth.SentenceVectors(vectors()).fit(TEXTS),
        lambda model: model.transform(TEXTS),
    ),
    "counts": (lambda: firth.cooccurrence(TEXTS), lambda model: model.most_similar("red")),
    "classifier": (
        lambda: firth.Classifier().fit(TEXTS, list("aba") * 10),
        lambda model: model.predict(TEXTS),
    ),
}


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses to cut a mapped file")
@pytest.mark.parametrize(("make", "query"), MODELS.values(), ids=MODELS)
def test_a_query_after_the_file_was_cut_is_an_error(make, query, tmp_path):
    (made := make()).save(path := tmp_path / "model")
    query(model := type(made).load(path))
    path.write_bytes(b"")
    with pytest.raises(firth.InputError, match="model has changed since it was opened"):
        query(model)


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses to replace a mapped file")
def test_a_copy_of_equal_size_is_noticed_and_a_save_does_no_harm(tmp_path):
    vectors(0).save(path := tmp_path / "model")
    old = firth.Vectors.load(path)
    vectors(1).save(path)
    assert old.most_similar("red") == vectors(0).most_similar("red")
    os.utime(path, (0, 0))  # The clock of a file system may tick too slowly for this test.
    new = firth.Vectors.load(path)
    old.save(tmp_path / "other")
    shutil.copyfile(tmp_path / "other", path)
    with pytest.raises(firth.InputError, match="has changed"):
        new.most_similar("red")


def test_a_small_model_does_not_depend_on_its_file(tmp_path):
    (made := firth.Tfidf().fit(TEXTS)).save(path := tmp_path / "model")
    model = firth.Tfidf.load(path)
    path.write_bytes(b"")
    assert (model.transform(TEXTS) != made.transform(TEXTS)).nnz == 0


def test_nor_does_a_reduction(tmp_path):
    (made := firth.Reduction(dim=2).fit(rows := vectors().matrix)).save(path := tmp_path / "model")
    model = firth.Reduction.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    np.testing.assert_array_equal(model.transform(rows), made.transform(rows))
