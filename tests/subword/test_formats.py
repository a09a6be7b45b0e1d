import base64
import itertools
import json
import lzma
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2

from firth import FirthWarning, InputError, Tokenizer
from firth.subword.patterns import PATTERNS, to_oniguruma
from reference_tokenizers import (
    HUB,
    assert_same,
    cl100k_file,
    hub_file,
    ours,
    random_texts,
    real_texts,
    tiktoken_encoding,
    trained_sentencepiece,
)
from resources import shared_data


def ids(tokenizer):
    return tokenizer.encode_batch(real_texts()[::9] + random_texts()[:300]).tolist()


def their_ids(path):
    peer = tokenizers.Tokenizer.from_file(str(path))
    return [row.ids for row in peer.encode_batch(real_texts()[::9] + random_texts()[:300])]


def from_windows(source, target):
    target.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    return target


def test_vocabulary_files(tmp_path):
    assert ids(Tokenizer.load(HUB["gpt2"])) == ids(ours("gpt2"))
    for name in ("bert", "multilingual-bert"):
        file = from_windows(hub_file(name, "vocab.txt"), tmp_path / "pieces.txt")
        assert ids(Tokenizer.load(file)) == ids(ours(name))
    for name in ("gpt2", "roberta"):
        shutil.copyfile(hub_file(name, "vocab.json"), tmp_path / "vocab.json")
        merges = from_windows(hub_file(name, "merges.txt"), tmp_path / "merges.txt")
        assert ids(Tokenizer.load(tmp_path)) == ids(Tokenizer.load(merges)) == ids(ours(name))
    merges.write_bytes(b"\n".join(merges.read_bytes().split(b"\n")[:9000]))
    with pytest.raises(InputError, match=r"merges.txt is cut off after 8,999 merges"):
        Tokenizer.load(tmp_path)


def test_lines_may_end_in_carriage_returns(tmp_path):
    for source in (hub_file("bert", "vocab.txt"), shared_data("formats/subword-nmt/bpe.ref")):
        (path := tmp_path / "pieces.txt").write_bytes(source.read_bytes().replace(b"\n", b"\r"))
        assert ids(Tokenizer.load(path)) == ids(Tokenizer.load(source))


@pytest.mark.parametrize("name", ["tokenizer.json", "./gpt2", Path("gpt2"), "models/gpt2", "a/b/c"])
def test_what_looks_local_never_goes_to_the_hub(name, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("asked"))
    with pytest.raises(InputError, match="no such file"):
        Tokenizer.load(name)


def test_saved_json_gives_the_same_ids_in_tokenizers(tmp_path):
    plain = trained_sentencepiece(
        model_type="bpe", byte_fallback=True, normalization_rule_name="identity"
    )
    others = [plain, hub_file("bert", "vocab.txt"), shared_data("formats/subword-nmt/bpe.ref")]
    for tokenizer in [
        ours("t5"),
        ours("cl100k"),
        Tokenizer.plain("bytes"),
        *map(Tokenizer.load, others),
    ]:
        tokenizer.save(tmp_path)
        assert (
            their_ids(tmp_path / "tokenizer.json")
            == ids(Tokenizer.load(tmp_path))
            == ids(tokenizer)
        )


def test_pieces_from_numpy_are_saved(tmp_path):
    Tokenizer.plain("words", np.array(["red", "fox"])).save(tmp_path)
    assert Tokenizer.load(tmp_path).pieces == Tokenizer.plain("words", ["red", "fox"]).pieces


def test_what_json_cannot_express_is_said(tmp_path):
    tokenizer = Tokenizer.load(hub_file("t5", "spiece.model"))
    with pytest.warns(FirthWarning, match="combining characters"):
        tokenizer.save(tmp_path / "t5.json")
    assert ids(Tokenizer.load(tmp_path / "t5.json")) == ids(tokenizer)
    peer = tokenizers.Tokenizer.from_file(str(tmp_path / "t5.json"))
    assert peer.encode(" Hello  world ").ids == tokenizer.encode(" Hello  world ")
    model = {"type": "Unigram", "vocab": [["a", -1.0], ["b", -np.inf]]}
    with pytest.raises(InputError, match="an infinite score"):
        Tokenizer.from_dict({"model": model}).save(tmp_path)


def test_saved_tiktoken_files(tmp_path):
    path = tmp_path / "ranks.tiktoken"
    ours("cl100k").save(path)
    assert path.read_bytes() == lzma.decompress(cl100k_file().read_bytes())
    ours("gpt2").save(path)
    peer = tiktoken_encoding(path.read_bytes(), "r50k_base")
    assert (
        peer.encode_ordinary_batch(real_texts()[:50])
        == ours("gpt2").encode_batch(real_texts()[:50]).tolist()
    )
    assert ids(Tokenizer.load(from_windows(path, path))) == ids(ours("gpt2"))
    for name, message in [("bert", "only a byte-level BPE"), ("roberta", "no merge arrives at")]:
        with pytest.raises(InputError, match=message):
            ours(name).save(path)


def test_an_unknown_tiktoken_file_needs_its_pattern(tmp_path):
    data = b"\n".join(lzma.decompress(cl100k_file().read_bytes()).split(b"\n")[:3000])
    (path := tmp_path / "small").write_bytes(data)
    with pytest.raises(InputError, match="set pattern"):
        Tokenizer.load(path)
    peer = tiktoken_encoding(data)
    tokenizer = Tokenizer.load(path, pattern=peer._pat_str, special_tokens={"<e>": 4000})
    assert tokenizer.encode_batch(random_texts()).tolist() == peer.encode_ordinary_batch(
        random_texts()
    )
    assert tokenizer.encode("<e>", allow_special=True) == [4000]
    with pytest.warns(FirthWarning, match="split pattern.*special tokens"):
        tokenizer.save(tmp_path / "again.tiktoken")
    assert to_oniguruma(r"^[$]{2}+a$") == r"\A(?>[$]{2})a\z"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("model.vocab.a", -1, r"model.vocab\['a'\] must be from 0"),
        ("model.vocab.a", 2**40, r"model.vocab\['a'\] must be from 0"),
        ("model.vocab.a", 1, "gives the id 1 to both"),
        ("model.merges", ["a b", "a zz"], r"model.merges\[0\].*'ab' is not in the vocabulary"),
        ("model.merges", ["a"], r"model.merges\[0\] must be two pieces"),
        ("model.unk_token", "?!", r"model.unk_token is '\?!'"),
        ("model", {"vocab": [["a", 0.0]], "unk_id": 5}, "model.unk_id must be from 0 to 0"),
        (
            "model",
            {"vocab": [["a", 0.0], ["b"]]},
            r"model.vocab\[1\] must be a piece and its score",
        ),
        ("model", None, "model is missing"),
        (
            "normalizer",
            {"type": "Sequence", "normalizers": [{"type": "X"}]},
            r"normalizers\[0\].type is 'X'",
        ),
        (
            "normalizer",
            {"type": "Precompiled", "precompiled_charsmap": "AAQAAAAA"},
            "charsmap is cut off",
        ),
        ("pre_tokenizer", {"type": "Split", "pattern": {"Regex": "("}}, "pattern.Regex is invalid"),
        (
            "post_processor",
            {"type": "BertProcessing", "cls": ["a", 999], "sep": ["b", 1]},
            "the id 999",
        ),
        ("version", "3.0", "version is '3.0'"),
        ("model.byte_level", True, "model.byte_level is a field that firth does not know"),
        ("decoder.lossy", True, "decoder.lossy is a field that firth does not know"),
        ("decoder", {"type": "Magic"}, "decoder.type is 'Magic'"),
        ("added_tokens", [{"id": 300, "content": "<e>"}], r"added_tokens\[0\].id is 300"),
    ],
)
def test_an_inconsistent_file_is_refused_with_the_place(path, value, message, tmp_path):
    description = target = Tokenizer.plain("bytes").to_dict()
    *parents, name = path.split(".")
    for parent in parents:
        target = target[parent]
    target[name] = value
    (tmp_path / "bad.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match=f"bad.json: .*{message}"):
        Tokenizer.load(tmp_path / "bad.json")


def test_cut_off_files(tmp_path):
    for source in (hub_file("gpt2"), shared_data("formats/sentencepiece/test_model.model")):
        data = source.read_bytes()
        for size in (40, 5000, len(data) // 2, len(data) - 3):
            (tmp_path / "cut").write_bytes(data[:size])
            with pytest.raises(InputError, match=r"cut off.*\d"):
                Tokenizer.load(tmp_path / "cut")


def version_2(**fields):
    """A tokenizer.json as tokenizers 1.0 writes it."""
    return {"version": "2.0", "piece_normalizer": None, "role_to_token": None, **fields}


def test_version_2_of_tokenizer_json():
    old = ours("roberta").to_dict()
    regex = {"pattern": PATTERNS["gpt2"], "syntax": "fancy_regex"}
    single = [{"ids": [0]}, {"seq": "A"}, {"ids": [2]}]
    pair = [*single[:2], {"ids": [2, 2]}, {"seq": "B"}, {"ids": [2]}]
    new = version_2(
        added_tokens=[token | {"control": False} for token in old["added_tokens"]],
        pre_tokenizer={"type": "Split", "pattern": {"Regex": regex}},
        post_processor={"type": "TemplateProcessing", "single": single, "pair": pair},
        model=old["model"] | {"byte_level": True},
    )
    assert ids(Tokenizer.from_dict(new)) == ids(ours("roberta"))
    assert Tokenizer.from_dict(new).prepare(["a"], ["b"]).ids.tolist() == [[0, 102, 2, 2, 428, 2]]
    spaced = Tokenizer.from_dict(new | {"piece_normalizer": {"type": "PrefixSpace"}})
    assert spaced.encode("Hello world") == ours("roberta").encode(" Hello world")

    mark = {"type": "Metaspace", "replacement": "▁", "prepend": "never"}
    new = version_2(model=ours("t5").to_dict()["model"], piece_normalizer=mark)
    assert Tokenizer.from_dict(new).tokenize(" a b").pieces == ["▁", "a", "▁", "b"]
    mark["whitespace_match"] = "any_unicode"
    assert Tokenizer.from_dict(new).tokenize(" a \t b\n").pieces == ["a", "▁", "b"]


def test_tekken_json(tmp_path):
    tokens = [bytes([byte]) for byte in range(256)] + [b"he", b" t", b" the", b"unused"]
    config = {"default_vocab_size": 289, "default_num_special_tokens": 30, "version": "v3"}
    listed = [
        {"rank": n, "token_bytes": base64.b64encode(t).decode()} for n, t in enumerate(tokens)
    ]
    content = {"config": config | {"pattern": r" ?\S+|\s"}, "vocab": listed}
    (tmp_path / "tekken.json").write_text(json.dumps(content))
    tokenizer = Tokenizer.load(tmp_path / "tekken.json")
    assert tokenizer.encode("[INST]a the", allow_special=True) == [3, 127, 288]
    assert (tokenizer.vocab_size, tokenizer.pieces[29]) == (289, "<SPECIAL_29>")
    (tmp_path / "config.json").write_text('{"model_type": "mistral"}')
    assert Tokenizer.load(tmp_path).encode("a") == [1, 127]


def test_the_empty_token_that_ends_the_ranks_of_whisper(tmp_path):
    lines = [b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256)]
    (tmp_path / "ranks.tiktoken").write_bytes(b"".join(lines) + b"= 256\n")
    tokenizer = Tokenizer.load(tmp_path, pattern="gpt2", special_tokens={"<end>": 257})
    assert tokenizer.encode("a<end>", allow_special=True) == [97, 257]
    assert tokenizer.decode([97, 256, 257]) == "a<end>"


def test_gguf_is_named(tmp_path):
    (tmp_path / "model.gguf").write_bytes(b"GGUF\x03\0\0\0" + b"\xf1" * 99)
    for source in (tmp_path, tmp_path / "model.gguf"):
        with pytest.raises(InputError, match="a GGUF model"):
            Tokenizer.load(source)


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_an_extended_sentencepiece_vocabulary(byte_fallback, tmp_path):
    source = trained_sentencepiece(model_type="bpe", byte_fallback=byte_fallback)
    model = sentencepiece_model_pb2.ModelProto.FromString(source.read_bytes())
    for piece in ("▁🙂", "🙂豈", "▁🙂a", "ୋୋ"):
        model.pieces.add(piece=piece, score=-3)
    (tmp_path / "extended.model").write_bytes(model.SerializeToString())
    peer = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "extended.model"))
    texts = ["".join(letters) for letters in itertools.product("🙂豈ୋ a𝅥", repeat=4)]
    tokenizer = Tokenizer.load(tmp_path / "extended.model")
    assert_same(texts, tokenizer.encode_batch(texts).tolist(), peer.encode(texts))
    assert tokenizer.merges_of("🙂")[-1].pair == ("▁", "🙂")
