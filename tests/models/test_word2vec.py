import pickle

import numpy as np
import pytest
from sklearn.base import clone

import firth
from texts import topic_purity, topical_texts

TEXTS = topical_texts()
both_methods = pytest.mark.parametrize("method", ["skipgram", "cbow"])


@both_methods
@pytest.mark.parametrize("threads", [1, 2, 16])
def test_topics_are_learned_from_a_sorted_corpus(method, threads):
    vectors = firth.train(TEXTS, method, dim=16, subsample=0, threads=threads)
    assert topic_purity(vectors) == 1


@pytest.mark.parametrize("kind", [firth.SkipGram, firth.CBOW])
def test_each_epoch_has_a_mean_loss(kind):
    losses = kind(epochs=3, subsample=0).fit(TEXTS).losses_
    assert len(losses) == 3
    assert 6 * np.log(2) > losses[0] > losses[2] > 0
    barely_trained = kind(epochs=1, learning_rate=1e-9).fit(TEXTS * 40).losses_
    assert barely_trained == pytest.approx([(6 - 5 / 160) * np.log(2)], abs=0.002)


@both_methods
def test_files_lists_and_generators_give_the_same_bytes_on_one_thread(method, tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\n".join(TEXTS))
    sources = [path, TEXTS, iter(TEXTS), (text.split() for text in TEXTS)]
    results = {firth.train(source, method, threads=1).matrix.tobytes() for source in sources}
    assert len(results) == 1
    assert firth.train(TEXTS, method, threads=1, seed=1).matrix.tobytes() not in results


@both_methods
def test_the_end_of_a_long_line_is_trained(method):
    line = "filler " * 25_000 + " ".join(TEXTS)
    assert topic_purity(firth.train([line], method, dim=16, subsample=0)) > 0.98


def test_a_string_is_never_read_as_letters():
    with pytest.raises(TypeError, match=r"Corpus\.from_texts"):
        firth.train("a cat")


@both_methods
@pytest.mark.parametrize("threads", [1, 4])
def test_divergence_names_the_rate(method, threads):
    with pytest.raises(firth.FirthError, match="learning rate 50 is too high"):
        firth.train(TEXTS, method, learning_rate=50, threads=threads)


@pytest.mark.parametrize(
    ("texts", "settings", "cause"),
    [
        ([], {}, "corpus is empty"),
        (["", "..."], {}, "corpus is empty"),
        (["a cat"], {}, "lower min_count"),
        (["cat"] * 9, {}, "no word has a context"),
        (TEXTS, {"dim": 0}, "dim must be"),
        (TEXTS, {"dim": 10**9}, "dim must be"),
        (TEXTS, {"window": 2.5}, "window must be"),
        (TEXTS, {"learning_rate": float("nan")}, "learning_rate must be"),
        (TEXTS, {"threads": 0}, "threads must be"),
        (TEXTS, {"vector_size": 9}, "no setting 'vector_size'"),
    ],
)
def test_bad_input_names_its_cause(texts, settings, cause):
    with pytest.raises(firth.InputError, match=cause):
        firth.train(texts, "skipgram", **settings)


def test_a_model_stores_its_rule_and_settings_but_no_path(tmp_path):
    (tmp_path / "secret.txt").write_text("\n".join(TEXTS).upper())
    firth.train(tmp_path / "secret.txt", "cbow", dim=8).save(tmp_path / "model.firth")
    vectors = firth.Vectors.load(tmp_path / "model.firth")
    assert np.array_equal(vectors["T0W0"], vectors["t0w0"])
    assert (vectors.info["settings"]["dim"], vectors.info["corpus"]["tokens"]) == (8, 30_000)
    assert b"secret" not in (tmp_path / "model.firth").read_bytes()


def test_models_clone_and_pickle():
    model = clone(firth.SkipGram(dim=8).set_params(epochs=1))
    assert repr(model) == "SkipGram(dim=8, epochs=1)"
    with pytest.raises(firth.FirthError, match="call fit first"):
        _ = model.vectors_
    copy = pickle.loads(pickle.dumps(model.fit(TEXTS)))
    assert np.array_equal(copy.vectors_.matrix, model.vectors_.matrix)


def test_the_library_prints_nothing(capfd):
    firth.train(TEXTS, "cbow")
    assert capfd.readouterr() == ("", "")
