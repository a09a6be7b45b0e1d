"""Real files give what the libraries that own them give."""

import lzma
import random

import pytest
import sentencepiece
import tokenizers
from subword_nmt.apply_bpe import BPE

from firth import Tokenizer
from reference_tokenizers import (
    HUB,
    assert_as_tokenizers,
    assert_same,
    cl100k_file,
    details,
    hub_file,
    ours,
    random_texts,
    real_texts,
    tiktoken_encoding,
    trained_sentencepiece,
)
from resources import shared_data

LLAMA_2 = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "split_digits": True,
}
SYMBOLS = {"user_defined_symbols": "<sep>,ing,™", "control_symbols": "<cls>"}
SENTENCEPIECE = {
    "english": lambda: shared_data("formats/sentencepiece/test_model.model"),
    "japanese": lambda: shared_data("formats/sentencepiece/test_ja_model.model"),
    "t5": lambda: hub_file("t5", "spiece.model"),
    "llama-2": lambda: trained_sentencepiece(**LLAMA_2),
    "bpe-fallback": lambda: trained_sentencepiece(model_type="bpe", byte_fallback=True),
    "bpe-symbols": lambda: trained_sentencepiece(model_type="bpe", **SYMBOLS),
    "unigram-symbols": lambda: trained_sentencepiece(byte_fallback=True, **SYMBOLS),
    "characters": lambda: trained_sentencepiece(model_type="char", add_dummy_prefix=False),
}


def scrambled_ids(size, count=300):
    generator = random.Random(0)
    tops = [min(300, size), size]
    return [
        [generator.randrange(generator.choice(tops)) for _ in range(n % 7)] for n in range(count)
    ]


@pytest.mark.parametrize("name", HUB)
def test_tokenizer_json(name):
    tokenizer, peer = ours(name), tokenizers.Tokenizer.from_file(str(hub_file(name)))
    assert_as_tokenizers(tokenizer, peer, real_texts() + random_texts())
    specials = random.Random(0).choices(list(tokenizer.special_tokens), k=300)
    texts = [f"{a}{b}{a[::-1]}" for a, b in zip(random_texts(), specials, strict=False)]
    assert_as_tokenizers(tokenizer, peer, texts, allow_special=True)
    rows = scrambled_ids(tokenizer.vocab_size)
    for skip in (True, False):
        assert_same(rows, tokenizer.decode_batch(rows, skip), peer.decode_batch(rows, skip))


def test_tiktoken():
    tokenizer, peer = ours("cl100k"), tiktoken_encoding(lzma.decompress(cl100k_file().read_bytes()))
    texts = [*real_texts(), *random_texts(), "a<|endoftext|> <|fim_middle|><|endofprompt|>"]
    rows = tokenizer.encode_batch(texts)
    assert_same(texts, rows.tolist(), map(peer.encode_ordinary, texts))
    assert tokenizer.decode_batch(rows) == texts
    ids = tokenizer.encode(texts[-1], allow_special=True)
    assert ids == peer.encode(texts[-1], allowed_special="all")
    assert tokenizer.decode(ids) == peer.decode(ids)
    assert tokenizer.vocab_size == peer.n_vocab
    starts = [[start for _, (start, _), _ in row] for row in details(tokenizer, texts)]
    assert_same(texts, starts, [peer.decode_with_offsets(row)[1] for row in rows.tolist()])
    scrambled = scrambled_ids(100_256)
    assert tokenizer.decode_batch(scrambled) == peer.decode_batch(scrambled)


@pytest.mark.parametrize("name", SENTENCEPIECE)
def test_sentencepiece(name):
    path = SENTENCEPIECE[name]()
    tokenizer, peer = Tokenizer.load(path), sentencepiece.SentencePieceProcessor(str(path))
    texts = [*real_texts(), *random_texts(), "<s> a<sep>b <sep><cls></s><unk> <0x41>"]
    rows = tokenizer.encode_batch(texts)
    assert_same(texts, rows.tolist(), peer.encode(texts))
    assert_same(texts, tokenizer.decode_batch(rows), peer.decode(rows.tolist()))
    scrambled = scrambled_ids(tokenizer.vocab_size)
    assert_same(scrambled, tokenizer.decode_batch(scrambled), map(peer.decode, scrambled))
    offsets = [[span for _, span, _ in row] for row in details(tokenizer, texts)]
    mappings = peer.encode(texts, out_type="offset_mapping")
    assert_same(texts, offsets, [list(mapping["offsets"]) for mapping in mappings])


@pytest.mark.parametrize("version", ["0.2", "0.1"])
def test_subword_nmt(version, tmp_path):
    folder = shared_data("formats/subword-nmt")
    codes = folder / "bpe.ref"
    if version == "0.1":
        lines = codes.read_text("utf-8").splitlines()[1:]
        codes = tmp_path / "old.codes"
        glued = {
            line.split()[1][0] for line in lines if len(line.split()[1]) == 5 and "</w>" in line
        }
        codes.write_text("\n".join([f"{c} </w>" for c in sorted(glued)[::2]] + lines), "utf-8")
    tokenizer = Tokenizer.load(codes)
    with codes.open(encoding="utf-8") as file:
        peer = BPE(file)
    texts = [*(folder / "corpus.en").read_text("utf-8").splitlines()[:300], "naïve 中文 é a\tb"]
    texts = [" ".join(filter(None, text.split(" "))) for text in texts]
    assert_same(
        texts, (tokenizer.tokenize(text).marked() for text in texts), map(peer.segment, texts)
    )
    assert tokenizer.decode_batch(tokenizer.encode_batch(texts)) == texts
