import subprocess
import sys
import time

import numpy as np
import pytest

import firth
from firth.models import checkpoint
from firth.models.sgd import driver
from texts import topic_purity, topical_texts

TEXTS = topical_texts()
SMALL = {"dim": 16, "subsample": 0}


def saved(vectors, path):
    vectors.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("method", ["skipgram", "fasttext", "vlbl"])
def test_reproducible_runs_give_the_same_file_for_any_threads_and_after_a_stop(method, tmp_path):
    settings = SMALL | {"reproducible": True}
    results = [firth.train(TEXTS, method, threads=n, **settings) for n in (1, 4)]
    settings["checkpoint"] = tmp_path / "run"
    stopped = firth.train(TEXTS, method, callback=lambda epoch: epoch.number == 2, **settings)
    assert len(stopped.info["losses"]) == 2
    seen = []
    results.append(firth.train(TEXTS, method, callback=seen.append, **settings))
    assert [epoch.number for epoch in seen] == [3, 4, 5]
    assert len({saved(vectors, tmp_path / "model.firth") for vectors in results}) == 1


def test_a_long_epoch_resumes_from_within(tmp_path, monkeypatch):
    settings = SMALL | {"reproducible": True, "epochs": 1}
    whole = firth.train(TEXTS, "cbow", **settings)
    monkeypatch.setattr(driver, "SHARDS_BETWEEN_PAUSES", 1)
    save, positions = checkpoint.Checkpoint.save, []

    def save_and_stop_once(self, history):
        save(self, history)
        positions.append(history.position)
        if len(positions) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        firth.train(TEXTS, "cbow", checkpoint=tmp_path / "run", **settings)
    resumed = firth.train(TEXTS, "cbow", checkpoint=tmp_path / "run", **settings)
    assert positions == [666, 1332, 1998, 0]
    assert saved(resumed, tmp_path / "a.firth") == saved(whole, tmp_path / "b.firth")


def test_a_killed_command_resumes(tmp_path, firth_command):
    (tmp_path / "text.txt").write_text("\n".join(TEXTS))
    model, run = tmp_path / "model.firth", tmp_path / "run"
    options = ["--method", "cbow", "--epochs", "200", "--reproducible", "--checkpoint", run]
    arguments = ["train", tmp_path / "text.txt", "-o", model, *options]
    with subprocess.Popen([sys.executable, "-m", "firth", *arguments]) as process:
        while not run.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not model.exists()
    assert firth_command(*arguments).status == 0
    whole = firth.train(TEXTS, "cbow", epochs=200, reproducible=True)
    assert np.array_equal(firth.Vectors.load(model).matrix, whole.matrix)
    assert not run.exists()


def test_a_checkpoint_fits_only_its_own_run(tmp_path):
    run = tmp_path / "run"
    firth.train(TEXTS, "cbow", checkpoint=run)
    before = run.read_bytes()
    with pytest.raises(firth.InputError, match="a run with window 5"):
        firth.train(TEXTS, "cbow", checkpoint=run, window=4)
    with pytest.raises(firth.InputError, match="a run with method 'cbow'"):
        firth.train(TEXTS, "skipgram", checkpoint=run)
    with pytest.raises(firth.InputError, match="other text"):
        firth.train(TEXTS[::-1], "cbow", checkpoint=run)
    assert run.read_bytes() == before


def test_a_diverging_run_leaves_no_checkpoint(tmp_path):
    with pytest.raises(firth.FirthError, match="diverged"):
        firth.train(TEXTS, "skipgram", learning_rate=50, checkpoint=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_callback_sees_each_epochs_own_vectors():
    seen = []
    final = firth.train(
        TEXTS, "cbow", epochs=2, callback=lambda e: seen.append((e.loss, e.vectors()))
    )
    assert [loss for loss, _ in seen] == final.info["losses"]
    assert [np.array_equal(vectors.matrix, final.matrix) for _, vectors in seen] == [False, True]


@pytest.mark.parametrize("method", ["skipgram", "fasttext"])
def test_old_ids_stay_new_words_are_added_and_frozen_rows_keep_their_bytes(method):
    start = firth.Vectors(["dog", "emu", "cat"], np.random.default_rng(0).normal(size=(3, 8)))
    texts = ["cat owl"] * 50 + ["dog owl"]
    updated = firth.train(texts, method, start=start, frozen=["cat"], subsample=0)
    assert updated.words == ["dog", "emu", "cat", "owl"]
    assert updated.counts.tolist() == [1, 0, 50, 51]
    assert (updated.matrix[:3] == start.matrix).all(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize("method", ["skipgram", "fasttext"])
def test_new_words_join_a_frozen_space(method):
    start = firth.train(
        [text.replace("w7 ", "w8 ").removesuffix("w7") for text in TEXTS], "cbow", **SMALL
    )
    updated = firth.train(TEXTS, method, start=start, frozen=True, subsample=0)
    assert np.array_equal(updated.matrix[: len(start)], start.matrix)
    assert [updated.most_similar(f"t{n}w7", within=start.words)[0][0][:2] for n in range(8)] == [
        f"t{n}" for n in range(8)
    ]


def test_subword_training_starts_exactly_from_the_old_words_and_ngrams():
    start = firth.train(TEXTS, "fasttext", **SMALL)
    assert topic_purity(start) == 1
    updated = firth.train(TEXTS[:20], "fasttext", start=start, learning_rate=1e-9, subsample=0)
    words = [*start.words, "t0w99", "t5w99"]
    assert updated[words] == pytest.approx(start[words], abs=1e-4)


@pytest.mark.parametrize("method", [None, "fasttext"])
def test_ngrams_of_any_shape_survive_more_training(method):
    start = firth.train(TEXTS, "fasttext", ngrams=(2, 4), buckets=5000, **SMALL)
    updated = firth.train(["t0w1 owl"] * 9, method, start=start, learning_rate=1e-9, subsample=0)
    assert updated["t5w99"] == pytest.approx(start["t5w99"], abs=0.01)
    with pytest.raises(firth.InputError, match="ngrams to 2 and 4, and buckets to 5000"):
        firth.FastText(start=start, dim=16).fit(TEXTS)


@pytest.mark.parametrize("frozen", [iter(["cat"]), "cat", None])
def test_frozen_words_must_outlast_their_check(frozen):
    start = firth.Vectors(["cat"], [[1, 0]])
    with pytest.raises(firth.InputError, match="frozen must be True or a list"):
        firth.train(["cat owl"] * 5, "skipgram", start=start, frozen=frozen)


def test_numpys_true_ends_training_too():
    vectors = firth.train(TEXTS, "cbow", callback=lambda epoch: np.int64(epoch.number) == 2)
    assert len(vectors.info["losses"]) == 2


def test_the_command_does_not_write_over_its_start(tmp_path, firth_command):
    (text := tmp_path / "text.txt").write_text("cat owl\n" * 9)
    before = saved(firth.Vectors(["cat"], [[1, 0]]), model := tmp_path / "model.firth")
    assert "also an input" in firth_command("train", text, "-o", model, "--start", model).err
    assert model.read_bytes() == before


def test_text_is_read_by_the_rule_of_the_start():
    start = firth.train(firth.Corpus.from_texts(TEXTS, words="cased"), "cbow")
    assert "Owl" in firth.train(["Owl t0w0"] * 5, "cbow", start=start, subsample=0).words
    with pytest.raises(firth.InputError, match="another word rule"):
        firth.train(firth.Corpus.from_texts(["Owl t0w0"] * 5, words="stem"), "cbow", start=start)


@pytest.mark.parametrize("damage", [{"position": 10**6}, {"losses": [1.0] * 9}, {"losses": ["x"]}])
def test_a_checkpoint_from_outside_its_run_is_refused(damage, tmp_path, monkeypatch):
    settings = SMALL | {"checkpoint": tmp_path / "run", "callback": lambda epoch: True}
    monkeypatch.setattr(checkpoint, "asdict", lambda history: vars(history) | damage)
    firth.train(TEXTS, "cbow", **settings)
    with pytest.raises(firth.InputError, match="damaged"):
        firth.train(TEXTS, "cbow", **settings)


def test_a_model_takes_its_dim_from_its_start():
    start = firth.Vectors(["cat"], [[1, 0]])
    assert firth.SkipGram(start=start, subsample=0).fit(["cat owl"] * 5).vectors_.dim == 2
    assert firth.SkipGram().set_params(start=start).dim == 2


@pytest.mark.parametrize("method", [None, "skipgram"])
def test_a_given_dim_must_be_that_of_the_start_even_if_it_is_the_default(method):
    start = firth.Vectors(["cat"], [[1, 0]])
    with pytest.raises(firth.InputError, match="dim is 100, but"):
        firth.train(["cat owl"] * 5, method, start=start, dim=100)
    with pytest.raises(firth.InputError, match="dim is 100, but"):
        firth.SkipGram(start=start, dim=100).fit(["cat owl"] * 5)
