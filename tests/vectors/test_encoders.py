import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from firth import InputError, Model2Vec, SentenceVectors, Tokenizer, Vectors
from firth.io import storage
from firth.vectors.encoders import as_encoder, restore_encoder, stored_encoder

TEXTS = ["red fox", "blue owl", "a red owl", ""]
VECTORS = Vectors(["red", "fox", "blue", "owl"], np.random.default_rng(0).normal(size=(4, 3)))


class Answers:
    def __init__(self, answer):
        self.encode = answer


def test_every_way_to_name_a_model_gives_its_rows_and_can_be_stored(tmp_path):
    sif = SentenceVectors(VECTORS, "sif").fit(TEXTS)
    tokenizer = Tokenizer.train(TEXTS, "wordpiece", 30)
    static = Model2Vec(tokenizer, np.random.default_rng(0).normal(size=(tokenizer.vocab_size, 5)))
    for model, name in [(VECTORS, "words.firth"), (sif, "sif.firth"), (static, "static")]:
        model.save(tmp_path / name)
        expected = (static if model is static else sif).transform(TEXTS)
        for source in (model, tmp_path / name, str(tmp_path / name)):
            encoder = as_encoder(source, lambda: TEXTS)
            storage.save(tmp_path / "held", "test", 1, *stored_encoder(encoder))
            for each in (encoder, restore_encoder(storage.load(tmp_path / "held", "test", 1))):
                np.testing.assert_allclose(each.transform(TEXTS), expected, atol=1e-6)


def test_only_an_unfitted_model_is_fitted_and_the_users_own_stays_as_it_is():
    unfitted, fitted = TfidfVectorizer(), TfidfVectorizer().fit(["red owl"])
    assert as_encoder(unfitted, lambda: TEXTS).transform(TEXTS).shape == (4, 4)
    assert as_encoder(fitted, lambda: TEXTS).transform(TEXTS).shape == (4, 2)
    assert not hasattr(unfitted, "vocabulary_")


def test_a_foreign_encoders_answers_are_checked():
    encoder = as_encoder(Answers(lambda texts: [[len(text), 1] for text in texts]))
    assert encoder.transform(iter(["ab"])).tolist() == [[2, 1]]
    assert encoder.transform([]).shape == (0, 2)
    assert stored_encoder(encoder) is None
    for answer, message in [([[1.0]], "1 rows for 4"), ([1.0], "shape"), ([[np.nan]] * 4, "NaN")]:
        with pytest.raises(InputError, match=message):
            as_encoder(Answers(lambda texts, answer=answer: answer)).transform(TEXTS)
    with pytest.raises(TypeError, match="not a int"):
        as_encoder(3)


@pytest.mark.parametrize("name", ["wikki.firth", "glove.vec", "cc.en.300.bin"])
def test_a_missing_file_is_not_looked_for_on_the_hub(name):
    with pytest.raises(InputError, match=r"no such file$"):
        as_encoder(name)
