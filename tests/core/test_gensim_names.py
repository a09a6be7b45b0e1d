from collections import namedtuple
from dataclasses import fields
from importlib import import_module

import pytest

import firth
from firth.models.settings.keywords import TrainingKeywords
from firth.models.training import METHODS

VECTORS = firth.Vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
TaggedDocument = namedtuple("TaggedDocument", "words tags")


def fitted(model):
    return model(dim=1, min_count=1).fit(["a b " * 500])


@pytest.mark.parametrize(
    ("mistake", "kind", "advice"),
    [
        (lambda: VECTORS.most_similar("cat", topn=3), TypeError, "topn, use k"),
        (lambda: VECTORS.wv, AttributeError, "leave out .wv"),
        (lambda: VECTORS.index_to_key, AttributeError, "use words"),
        (lambda: VECTORS.vector_size, AttributeError, "use dim"),
        (lambda: VECTORS.colour, AttributeError, "no attribute 'colour'"),
        (lambda: firth.CBOW(vector_size=8, workers=1), TypeError, "use dim; .* use threads"),
        (lambda: firth.CBOW(sentences=[["a"]]), TypeError, "use fit"),
        (lambda: fitted(firth.SVD).wv, AttributeError, "use vectors_"),
        (lambda: firth.train(["a b"], size=8), firth.InputError, "use dim"),
        (lambda: firth.train(["a b"], sg=1), firth.InputError, 'corpus, "skipgram"'),
        (lambda: firth.SkipGram(sg=1), TypeError, "sg, use SkipGram or CBOW"),
        (lambda: firth.Word2Vec, AttributeError, "use firth.train"),
        (lambda: firth.Word3Vec, AttributeError, "No firth attribute"),
        (lambda: firth.SkipGram([["a"]]), TypeError, r"write SkipGram\(\).fit"),
        (lambda: firth.Phrases([["a"]], min_count=1), TypeError, r"write Phrases\(\).fit"),
        (lambda: firth.LDA(iter([["a"]])), TypeError, r"write LDA\(\).fit"),
        (lambda: firth.Phrases()[["a"]], TypeError, "use transform"),
        (lambda: fitted(firth.SVD)["a"], TypeError, r"use vectors_\[word\]"),
        (lambda: fitted(firth.SVD).save, AttributeError, "use vectors_.save"),
        (lambda: fitted(firth.Doc2Vec).dv, AttributeError, "use vectors_"),
        (lambda: fitted(firth.Doc2Vec).wv, AttributeError, "use word_vectors_"),
        (lambda: firth.Doc2Vec().fit([TaggedDocument(["a"], [0])]), firth.InputError, "'s words"),
        (lambda: firth.SVD(negative=5), TypeError, "unexpected keyword"),
    ],
)
def test_an_error_points_to_the_name_in_firth(mistake, kind, advice):
    with pytest.raises(kind, match=advice):
        mistake()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("train a.txt -o m.firth --size 8", "--size, use --dim"),
        ("train a.txt -o m.firth --ns-exponent=1", "--ns-exponent, use --noise-power"),
        ("similar m.firth cat --topn 3", "--topn, use --k"),
    ],
)
def test_a_command_points_to_its_own_option(firth_command, line, advice):
    result = firth_command(*line.split())
    assert (result.status, advice in result.err) == (2, True)


def test_train_has_a_type_for_each_setting_of_each_method():
    models = (
        getattr(import_module(f"firth.models.{home}"), name) for home, name in METHODS.values()
    )
    settings = {setting.name for model in models for setting in fields(model)}
    assert settings <= TrainingKeywords.__optional_keys__
