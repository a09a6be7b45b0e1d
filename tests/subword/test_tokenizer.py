import json
import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers

import firth
from firth import InputError, Tokenizer
from firth.rules import word_rule
from firth.subword import decoding
from firth.subword.pipeline import batches, cache, safe_splits
from firth.subword.pipeline.block import WHOLE
from firth.subword.pipeline.load import locate_texts
from firth.subword.pipeline.programs import PipelineMode
from reference_tokenizers import (
    assert_same,
    hub_file,
    ours,
    random_texts,
    real_texts,
    trained_sentencepiece,
)


def llama():
    return Tokenizer.load(trained_sentencepiece(model_type="bpe", byte_fallback=True))


def test_special_tokens_stay_text_unless_allowed():
    gpt2 = ours("gpt2")
    assert gpt2.encode("<|endoftext|>") == [27, 91, 437, 1659, 5239, 91, 29]
    assert gpt2.encode("<|endoftext|>", allow_special=True) == [50256]
    assert ours("bert").encode("[SEP] [MASK]", False, {"[MASK]"}) == [1031, 19802, 1033, 103]
    # The model's own vocabulary has this one, and would find it.
    assert 1 not in ours("t5").encode("a</s>", template=False)
    with pytest.raises(InputError, match="'<x>', which is not a special token"):
        gpt2.encode("a", allow_special=["<x>"])


def test_short_calls_agree_with_batches():
    texts = random_texts()[:400] + real_texts()[-3:]
    for name in ("roberta", "bert", "t5"):
        assert_same(texts, map(ours(name).encode, texts), ours(name).encode_batch(texts).tolist())
    assert ours("bert").count("cat " * 300) == 302
    assert ours("bert").encode_batch(iter(["", np.str_("a")]), False).tolist() == [[], [1037]]
    assert len(ours("bert").encode_batch([])) == 0


def test_rows_of_any_kind_decode_alike():
    gpt2, texts = ours("gpt2"), ["", *real_texts(), *random_texts()[:600]]
    rows = gpt2.encode_batch(texts)
    assert len(rows.values) > decoding._BLOCK_IDS

    def reused(row):
        for row[:] in rows.tolist():
            yield row

    for given in rows, rows.tolist(), list(rows), map(tuple, rows.tolist()), reused([]):
        assert gpt2.decode_batch(given) == texts
    assert gpt2.decode_batch([]) == gpt2.decode_batch(rows[:0]) == []


def test_bad_input_is_named():
    gpt2 = ours("gpt2")
    with pytest.raises(InputError, match=r"text 1: .*lone surrogate at character 1"):
        gpt2.encode_batch(["a", "a\ud800b"])
    with pytest.raises(InputError, match="lone surrogate"):
        gpt2.encode("🙂\udfff")
    with pytest.raises(TypeError, match="text 1 must be a str, not NoneType"):
        gpt2.encode_batch(["a", None])
    with pytest.raises(TypeError, match="many texts"):
        gpt2.encode_batch("a")
    with pytest.raises(TypeError, match="expected a str, not bytes"):
        gpt2.encode(b"a")
    for wrong in (50257, -1, 2**70):
        with pytest.raises(InputError, match=f"the id {wrong} "):
            gpt2.decode([1, wrong])
    with pytest.raises(TypeError, match="whole numbers"):
        gpt2.decode([1.5])
    assert gpt2.decode(np.array([15496], np.uint16)) == gpt2.decode([np.int64(15496)]) == "Hello"


@pytest.mark.parametrize("name", ["gpt2", "cl100k", "bert", "t5", "smollm", "llama"])
def test_a_long_text_is_divided_without_a_trace(name, monkeypatch):
    tokenizer = llama() if name == "llama" else ours(name)
    texts = ["a", "\n".join(real_texts()[::6] + random_texts()[:500]), ""]
    whole, tokens = tokenizer.encode_batch(texts).tolist(), tokenizer.tokenize(texts[1])
    monkeypatch.setattr(safe_splits, "SEGMENT", 500)
    monkeypatch.setattr(safe_splits, "_REACH", 200)
    monkeypatch.setattr(batches, "BLOCK", 2000)
    segments, _ = safe_splits.divide_long(
        tokenizer._compiled.pipeline, PipelineMode("ids"), locate_texts(texts, WHOLE)
    )
    assert len(segments) > 20
    assert tokenizer.encode_batch(texts, threads=3).tolist() == whole
    assert tokenizer.tokenize(texts[1]) == tokens


@pytest.mark.parametrize("run", [" " * 300, "\n" * 300, " " + "\1" * 300, "\1" * 300 + " ", "\v "])
def test_no_split_goes_beside_what_a_text_would_lose_at_its_edge(run, monkeypatch):
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    stripping = Tokenizer.from_dict(ours("gpt2").to_dict() | {"normalizer": strip})
    tried, text = (stripping, llama(), ours("t5")), (f"word{run}" * 1000)[:6000]
    whole = [(one.encode(text), one.tokenize(text)) for one in tried]
    monkeypatch.setattr(safe_splits, "SEGMENT", 500)
    monkeypatch.setattr(batches, "BLOCK", 2000)
    assert [(one.encode_batch([text]).tolist()[0], one.tokenize(text)) for one in tried] == whole


def test_blocks_that_need_python_run_in_turn():
    description = ours("bert").to_dict()
    description["pre_tokenizer"] = {
        "type": "Sequence",
        "pretokenizers": [{"type": "UnicodeScripts"}, description["pre_tokenizer"]],
    }
    tokenizer, texts = Tokenizer.from_dict(description), random_texts() * 20
    assert sum(map(len, texts)) > 8 * batches.BLOCK
    rows = tokenizer.encode_batch(texts, threads=1).tolist()
    assert rows == list(map(tokenizer.encode, random_texts())) * 20


@pytest.mark.parametrize("character", ["a", "7", " ", "^", "中"])
def test_long_runs(character):
    for name in ("gpt2", "cl100k"):
        assert ours(name).decode(ours(name).encode(character * 10**6)) == character * 10**6
    for name in ("gpt2", "bert", "t5"):
        peer = tokenizers.Tokenizer.from_file(str(hub_file(name)))
        assert ours(name).encode(character * 5001) == peer.encode(character * 5001).ids


def test_the_cache_is_right_after_it_has_overflowed(monkeypatch):
    monkeypatch.setattr(cache, "_SPILL_BYTES", 1 << 21)
    gpt2 = Tokenizer.load(hub_file("gpt2"))
    generator = np.random.default_rng(0)
    letters = generator.choice(np.frombuffer(b"eeettaaoinshrdlu", np.uint8), 6_000_000)
    letters[generator.random(len(letters)) < 0.07] = ord(" ")
    texts = [row.tobytes().decode() for row in letters.reshape(600, -1)] * 2
    rows = gpt2.encode_batch(texts, threads=1)
    assert gpt2.decode_batch(rows) == texts
    assert np.array_equal(rows[:600].values, rows[600:].values)


def test_the_cache_tells_apart_long_words_that_differ_in_one_letter():
    words = [
        "a" * at + "b" + "a" * (size - at - 1)
        for size in (15, 16, 32, 33, 40)
        for at in range(size)
    ]
    tokenizer = Tokenizer.plain("words", words)
    expected = [[tokenizer.vocabulary[word]] for word in words]
    assert [tokenizer.encode(word) for word in words * 2] == expected * 2


@pytest.mark.parametrize("size", [1 << 16, (1 << 16) + 1])
def test_the_cache_holds_the_largest_id(size):
    tokenizer = Tokenizer.plain("words", [f"w{n}" for n in range(size - 1)])
    assert [tokenizer.encode(tokenizer.pieces[-1]) for _ in range(2)] == [[size - 1]] * 2


def test_threads_pickling_and_fork(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK", 2000)  # So few texts would start no thread.
    tokenizer, texts = ours("roberta"), real_texts()[:300]
    expected = tokenizer.encode_batch(texts).tolist()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tokenizer.encode, texts * 4)) == expected * 4
        assert list(pool.map(tokenizer.decode, expected)) == texts
    assert pickle.loads(pickle.dumps(tokenizer)).encode_batch(texts).tolist() == expected
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert [rows.tolist() for rows in pool.map(encode_inherited, [0, 1])] == [expected] * 2


def encode_inherited(_):
    return ours("roberta").encode_batch(real_texts()[:300], threads=2)


def test_a_tokenizer_does_not_share_its_description():
    description = Tokenizer.plain("characters", "ab").to_dict()
    tokenizer = Tokenizer.from_dict(description)
    description["model"]["vocab"].clear()
    tokenizer.to_dict()["model"]["vocab"].clear()
    assert pickle.loads(pickle.dumps(tokenizer)).encode("bac") == [2, 1, 0]


def test_plain_tokenizers():
    assert Tokenizer.plain("bytes").encode("aé") == [97, 195, 169]
    words = Tokenizer.plain("words", ["red", "fox"])
    assert words.decode(words.encode("red  foxes fox")) == "red <unk> fox"


def test_streaming():
    stream = ours("gpt2").decode_stream()
    assert [stream.add(n) for n in (64, 8582, 25081, 8582)] == ["a", "", "🙂", ""]
    assert stream.finish() == "\ufffd"
    texts = random_texts()[:300]
    for tokenizer in (ours("roberta"), ours("bert"), ours("t5"), llama()):
        rows, found = tokenizer.encode_batch(texts), []
        for row in rows.tolist():
            stream = tokenizer.decode_stream()
            found.append("".join(map(stream.add, row)) + stream.finish())
        assert_same(texts, found, tokenizer.decode_batch(rows))


def test_dropout():
    gpt2, texts = ours("gpt2"), real_texts()[:400]
    sampled = gpt2.sample(texts, dropout=0.3, seed=7, threads=1).tolist()
    assert sampled == gpt2.sample(texts, dropout=0.3, seed=7, threads=3).tolist()
    assert sampled != gpt2.sample(texts, dropout=0.3, seed=8).tolist()
    assert gpt2.decode_batch(sampled) == texts
    assert gpt2.sample(texts, dropout=0).tolist() == gpt2.encode_batch(texts).tolist()
    assert gpt2.sample(["the"], dropout=1).tolist() == [[83, 71, 68]]
    assert gpt2.sample(["he"] * 5000, dropout=0.3, seed=0).lengths.mean() == pytest.approx(
        1.3, abs=0.03
    )


def test_alternatives_and_sampling_agree():
    vocabulary = [["<unk>", 0.0], ["a", -1.0], ["b", -1.0], ["ab", -1.5], ["ba", -3.0]]
    tokenizer = Tokenizer.from_dict({"model": {"vocab": vocabulary, "unk_id": 0}})
    best = tokenizer.alternatives("aba", 9)
    assert [(" ".join(pieces), score) for pieces, _, score in best] == [
        ("ab a", -2.5),
        ("a b a", -3),
        ("a ba", -4),
    ]
    drawn = Counter(map(tuple, tokenizer.sample(["aba"] * 9000, alpha=0.5, seed=0).tolist()))
    weights = np.exp([0.5 * split.score for split in best])
    assert [drawn[tuple(split.ids)] / 9000 for split in best] == pytest.approx(
        weights / weights.sum(), abs=0.02
    )
    assert ours("t5").alternatives("an unbelievable word")[0].ids == ours("t5").encode(
        "an unbelievable word", False
    )


def test_merges_step_by_step():
    steps = ours("gpt2").merges_of(" the")
    assert steps == [
        (["Ġ", "t", "h", "e"], None, None),
        (["Ġt", "h", "e"], ("Ġ", "t"), 0),
        (["Ġt", "he"], ("h", "e"), 2),
        (["Ġthe"], ("Ġt", "he"), 6),
    ]
    with pytest.raises(InputError, match="only a BPE"):
        ours("bert").merges_of("the")


@pytest.mark.parametrize("name", ["gpt2", "bert", "t5"])
def test_chunks(name):
    tokenizer = ours(name)
    for text in ["", " \n", " ".join(real_texts()[:9]), "".join(random_texts()[:200])]:
        chunks = tokenizer.chunks(text, 24)
        assert "".join(chunks) == text
        assert all(tokenizer.count(chunk) <= 24 for chunk in chunks)
        assert len(chunks) <= 1 + tokenizer.count(text) / 14
        assert all(tokenizer.count(chunk) <= 24 for chunk in tokenizer.chunks(text, 24, overlap=5))
    overlapping = tokenizer.chunks("one two three four five", 3, overlap=1, template=False)
    assert overlapping == ["one two three", " three four five"]


def test_html_keeps_text_as_text():
    tokens = ours("bert").tokenize("<b>Café</b>  ")
    assert "<b>" not in tokens._repr_html_()
    assert "Café" in tokens._repr_html_()
    assert "".join(text for text, _ in tokens.stretches()) == tokens.text


def test_as_a_word_rule(tmp_path):
    corpus = firth.Corpus.from_texts(["Paris is unaffable", "in PARIS"] * 20, words=ours("bert"))
    firth.train(corpus, "cbow", dim=8, epochs=1).save(tmp_path / "model.firth")
    vectors = firth.Vectors.load(tmp_path / "model.firth")
    assert set(vectors.words) == {"paris", "is", "una", "##ffa", "##ble", "in"}
    assert np.array_equal(vectors["Paris"], vectors["paris"])
    assert word_rule(json.loads(json.dumps(word_rule(corpus.words).settings()))) == vectors.rule


def test_only_much_text_starts_threads(monkeypatch):
    started = []

    def recorded(function, jobs, threads):
        started.append(threads)
        return map(function, jobs)

    monkeypatch.setattr(batches, "map_shards", recorded)
    for count in (512, 20_000):
        ours("gpt2").encode_batch(["a short text " * 10] * count, threads=4)
    assert started == [1, 4]
