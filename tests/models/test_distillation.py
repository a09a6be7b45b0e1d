import json
import shutil
import sys

import numpy as np
import pytest

import firth
from firth import InputError, Model2Vec, Ragged
from firth.models.distillation import examples, student, word_view
from firth.vectors.measures import unit
from firth.vectors.sentence_transformer import SentenceTransformer
from page_samples import texts
from teachers import write_teacher

library = pytest.importorskip("sentence_transformers")
pytestmark = pytest.mark.filterwarnings("ignore::firth.FirthWarning")

TEXTS, UNSEEN = texts()[:150], texts(1)[:60]


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    return write_teacher(tmp_path_factory.mktemp("teacher"), TEXTS)


@pytest.fixture(scope="module")
def model(teacher):
    return firth.distill(teacher, TEXTS, dim=24)


def agreement(teacher, model):
    """How well the student's cosines of unseen sentences follow the teacher's."""
    sentences = [row[0] for row in firth.sentences(UNSEEN)]
    ours, theirs = (unit(m.transform(sentences)) for m in (model, SentenceTransformer(teacher)))
    pairs = np.triu_indices(len(sentences), 1)
    return np.corrcoef((ours @ ours.T)[pairs], (theirs @ theirs.T)[pairs])[0, 1]


def test_a_step_equals_a_slow_twin():
    random = np.random.default_rng(0)
    start = random.normal(size=(9, 19)).astype(np.float32)
    bags = Ragged.from_rows([[1, 2, 1], [], [2, 8]], np.int32)
    gradients = random.normal(size=(3, 19))
    learner = student.Student(start)
    np.testing.assert_allclose(learner.sums(bags)[0], 2 * start[1] + start[2], atol=1e-5)
    learner.ascend(bags, gradients, 0.5)

    expected = start.copy()
    for token, gradient in {
        1: 2 * gradients[0],
        2: gradients[[0, 2]].sum(0),
        8: gradients[2],
    }.items():
        scale = np.linalg.norm(start[token])
        steps = [
            0.5 * rate * part / np.sqrt(first + np.sum(part**2))
            for part, rate, first in zip(
                (scale * gradient, gradient @ start[token]),
                student._RATES,
                student._FIRST_SQUARES,
                strict=True,
            )
        ]
        expected[token] = (start[token] / scale + steps[0]) * scale * np.exp(steps[1])
    np.testing.assert_allclose(learner.table, expected, atol=1e-4)


def test_random_strings_teach_something_and_a_corpus_more(teacher, monkeypatch):
    # Whitening and Zipf's weights depart from a random teacher's cosines.
    module = sys.modules[firth.distill.__module__]
    monkeypatch.setattr(module, "_WHITENING", 0)
    monkeypatch.setattr(module, "_ZIPF_SMOOTHING", 1e3)
    untaught, alone = (firth.distill(teacher, dim=24, minutes=minutes) for minutes in (0, 5))
    model = firth.distill(teacher, TEXTS, dim=24)
    assert (model.table.shape[1], alone.tokenizer.vocab_size) == (24, 160)
    assert agreement(teacher, untaught) < agreement(teacher, alone)
    assert agreement(teacher, untaught) + 0.03 < agreement(teacher, model)


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_frequent_words_get_rows_and_other_libraries_give_our_rows(tmp_path, kind):
    from model2vec import StaticModel

    teacher = write_teacher(tmp_path / "teacher", TEXTS, kind)
    model = firth.distill(teacher, [*TEXTS[:20], *["the zorillas ran"] * 3], dim=8)
    assert len(model.tokenizer.encode("the zorillas", False)) == 1 + len(
        model.tokenizer.encode("the", False)
    )
    model.save(tmp_path / "model")
    rows = model.transform(UNSEEN)
    np.testing.assert_allclose(
        StaticModel.from_pretrained(tmp_path / "model").encode(UNSEEN), rows, atol=1e-5
    )
    theirs = library.SentenceTransformer(str(tmp_path / "model"), device="cpu")
    np.testing.assert_allclose(theirs.encode(UNSEEN), rows, atol=1e-5)

    theirs.save(str(tmp_path / "saved"))
    np.testing.assert_allclose(
        Model2Vec.load(tmp_path / "saved").transform(UNSEEN), rows, atol=1e-5
    )
    (nested := tmp_path / "saved/0_StaticEmbedding").mkdir()
    for name in ("tokenizer.json", "model.safetensors"):
        shutil.move(tmp_path / "saved" / name, nested)
    np.testing.assert_allclose(
        Model2Vec.load(tmp_path / "saved").transform(UNSEEN), rows, atol=1e-5
    )


def test_a_stopped_run_goes_on_from_the_teachers_answers(teacher, model, tmp_path, monkeypatch):
    asked, transform = [], SentenceTransformer.transform

    def stopping(self, texts):
        asked.append(len(texts))
        if len(asked) == 4:
            raise KeyboardInterrupt
        return transform(self, texts)

    monkeypatch.setattr(SentenceTransformer, "transform", stopping)
    with pytest.raises(KeyboardInterrupt):
        firth.distill(teacher, TEXTS, dim=24, checkpoint=tmp_path)
    resumed = firth.distill(teacher, TEXTS, dim=24, checkpoint=tmp_path)
    assert asked[4:6] == [1, asked[3]]  # Who the teacher is, and then the lesson that was cut off.
    np.testing.assert_allclose(resumed.table, model.table, atol=1e-4)


def test_with_no_minutes_the_teacher_reads_only_the_words(teacher, tmp_path):
    firth.distill(teacher, TEXTS, minutes=0, checkpoint=tmp_path)
    assert len(list(tmp_path.glob("*.answers"))) == 2


def test_pairs_tune_a_model(model):
    words = [word for word in firth.text_statistics(TEXTS).vocabulary.words if len(word) > 3]
    pairs = [(words[at], words[-1 - at]) for at in range(20)] * 20
    queries, answers = (list(side[:20]) for side in zip(*pairs, strict=True))

    def found(encoder):
        cosines = encoder.transform(queries) @ encoder.transform(answers).T
        return np.mean(cosines.argmax(1) == np.arange(20))

    assert found(model) < 0.3 < 0.9 < found(firth.distill(model, pairs=pairs))
    with pytest.raises(InputError, match="pair 2 must be"):
        firth.distill(model, pairs=[("a", "b"), "ab"])
    with pytest.raises(InputError, match="teaches nothing"):
        firth.distill(model, TEXTS)


def test_a_large_corpus_is_sampled_evenly(monkeypatch, tmp_path):
    monkeypatch.setattr(examples, "SAMPLE_BYTES", 80_000)
    (tmp_path / "a.txt").write_text("".join(f"{n:07}\n" for n in range(1_000_000)))
    sample = examples.sample_documents(firth.Corpus(tmp_path / "a.txt"), np.random.default_rng(0))
    assert len(set(sample)) == 10_000
    assert np.bincount([int(text) // 250_000 for text in sample]).min() > 2300


def test_the_commands_distil_embed_and_score(teacher, tmp_path, firth_command, monkeypatch):
    import pyarrow.parquet

    monkeypatch.chdir(tmp_path)
    records = [{"_id": f"d{at}", "text": text} for at, text in enumerate(TEXTS[:40])]
    (tmp_path / "beir").mkdir()
    (tmp_path / "beir/corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "beir/queries.jsonl").write_text("\n".join(map(json.dumps, records[:9])))
    (tmp_path / "beir/qrels.tsv").write_text("".join(f"d{at}\td{at}\t1\n" for at in range(9)))
    (tmp_path / "pairs.csv").write_text('Question;Answer\ncat;"a dog;\nthe pet"\nking;a queen\n')

    command = "distill", teacher, "beir/corpus.jsonl", "--dim", 16, "--pairs", "pairs.csv", "-o"
    assert firth_command(*command, "model").status == 0
    assert not (tmp_path / "model/teacher").exists()
    assert "another kind of model" in firth_command(*command, teacher).err

    rows = Model2Vec.load(tmp_path / "model").transform(TEXTS[:40])
    for name in ("rows.npy", "rows.parquet"):
        assert firth_command("embed", "model", "beir/corpus.jsonl", "-o", name).status == 0
    np.testing.assert_array_equal(np.load("rows.npy"), rows)
    table = pyarrow.parquet.read_table("rows.parquet").to_pydict()
    assert (table["_id"][3], table["vector"]) == ("d3", rows.tolist())

    with (tmp_path / "sts.csv").open("w") as file:
        for at in range(30):
            file.write(f'"{TEXTS[at]}","{TEXTS[at + 1]}",{rows[at] @ rows[at + 1]:.6f}\n')
    found = firth_command("evaluate", "model", teacher, "--on", "sts.csv", "beir", "--json")
    scores = json.loads(found.out)["model"]
    assert (scores["sts.csv"]["kind"], scores["beir"]["kind"]) == (
        "sentence similarity",
        "retrieval",
    )
    assert (scores["sts.csv"]["spearman"], scores["beir"]["ndcg@10"]) == pytest.approx((1, 1))
    assert "sentence similarity" in firth_command("evaluate", "model", "--on", "sts.csv").out


def test_a_teacher_draws_word_vectors_towards_its_own(
    teacher, tmp_path, firth_command, monkeypatch
):
    monkeypatch.setattr(word_view, "_CUT_SHARE", 1)  # This teacher has few whole words.
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    command = "train", tmp_path / "a.txt", "--epochs", 2, "-o", tmp_path / "taught.firth"
    assert firth_command(*command, "--teacher", teacher).status == 0
    plain, taught = firth.train(TEXTS, epochs=2), firth.Vectors.load(tmp_path / "taught.firth")
    theirs = unit(SentenceTransformer(teacher).transform(plain.words))
    pairs = np.triu_indices(len(plain), 1)
    cosines = [(rows @ rows.T)[pairs] for rows in map(unit, (theirs, plain.matrix, taught.matrix))]
    (_, before, after), (_, _, kept), _ = np.corrcoef(cosines)
    assert taught.words == plain.words
    assert after > before + 0.1
    assert kept > 0.3
    assert taught["zorillas"].any()
    assert (
        "only the default recipe"
        in firth_command(*command, "--teacher", "x", "--method", "svd").err
    )
    with pytest.raises(InputError, match="leave out start"):
        firth.train(TEXTS, teacher=teacher, start=plain)


def test_a_teacher_has_a_say_on_the_words_that_it_knows():
    pieces = ["<unk>", "▁", "▁fox", "es", "政府"]
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]}
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
    tokenizer = firth.Tokenizer.from_dict({"model": model, "pre_tokenizer": spaces})
    shares = word_view._familiarity(tokenizer, ["fox", "政府", "fox fox", "foxes", "😀"])
    assert shares.tolist() == [1, 1, 1, word_view._CUT_SHARE, 0]
