"""Real tokenizers, each beside the library that owns its file, and texts to compare them on."""

import gzip
import io
import lzma
import random
import re
import tempfile
from functools import cache
from pathlib import Path

from firth import Tokenizer
from resources import missing, shared_data

HUB = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "multilingual-bert": "google-bert/bert-base-multilingual-cased",
    "t5": "google-t5/t5-small",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "smollm": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
_FOLDER = tempfile.TemporaryDirectory()

TRICKY = [
    *"  \t\n\r\x00\x01\x04\x1c\x7f\x85\xa0\xad\u200b\u200c\u200d\u2028\u3000\ufeff\ufffd",
    *"aAeEsStT'’.,-#<>019²½٣ſßİΣǅﬁ™éñ▁Ġ中文豈한ｶﾞ한𝅥𝅭कि़्षୋ؀🙂©🇫🇷",
    *"\u0301\u0308\u0323\u0334\u0345\u0f73\ufe0f\u2000\u212b\ufdfa\U0001e4ec",
    *["\r\n", " the", "'ll", "ing", "   ", "...", "12345", "Hello", "\n\n"],
]


@cache
def hub_file(name, file="tokenizer.json"):
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB[name], file))
    except Exception as error:
        return missing(f"cannot download {file} of {HUB[name]}: {error}")


@cache
def ours(name):
    return Tokenizer.load(cl100k_file() if name == "cl100k" else hub_file(name))


def cl100k_file():
    return shared_data("formats/tiktoken/cl100k_base.tiktoken.xz")


def tiktoken_encoding(data, name="cl100k_base"):
    """With the pattern and special tokens that tiktoken has under this name."""
    import base64
    from unittest import mock

    import tiktoken
    from tiktoken_ext import openai_public

    ranks = {base64.b64decode(a): int(b) for a, b in map(bytes.split, data.splitlines())}
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return tiktoken.Encoding(**getattr(openai_public, name)())


@cache
def trained_sentencepiece(**settings):
    import sentencepiece

    lines = gzip.decompress(shared_data("formats/sentencepiece/botchan.txt.gz").read_bytes())
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines.decode().splitlines()[:600] + real_texts()[::40]),
        model_writer=model,
        **{"vocab_size": 1500, "character_coverage": 0.98, "minloglevel": 2, **settings},
    )
    path = Path(_FOLDER.name, f"{hash(repr(settings))}.model")
    path.write_bytes(model.getvalue())
    return path


@cache
def real_texts():
    """English, Spanish, Chinese, Japanese, nine more languages, and source code."""
    texts = []
    for name in ("enwiki-AB", "eswiki-AA"):
        with lzma.open(shared_data(f"corpora/{name}.txt.xz"), "rt", encoding="utf-8") as file:
            texts += file.readlines(60_000)
    for name in ("zh_gsdsimp", "ja_gsd"):
        content = gzip.decompress(shared_data(f"segmentation/{name}-ud-dev.conllu.gz").read_bytes())
        texts += re.findall(r"# text = (.*)", content.decode())[:300]
    for path in sorted(shared_data("multilingual").glob("*.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as file:
            texts += re.findall(r"<seg [^>]*>(.*?)</seg>", file.read(20_000), re.DOTALL)
    return texts + [Path(module.__file__).read_text("utf-8") for module in (gzip, random)]


@cache
def random_texts(count=1500, seed=0):
    """Arbitrary Unicode, mixed with the characters on which tokenizers tend to differ."""
    generator = random.Random(seed)

    def character():
        if generator.random() < 0.8:
            return generator.choice(TRICKY)
        point = generator.randrange(generator.choice([0x80, 0x3000, 0x20000, 0x20000, 0x110000]))
        return "" if 0xD800 <= point < 0xE000 else chr(point)

    sizes = [generator.choice([1, 2, 3, 5, 8, 30]) for _ in range(count)]
    return ["", " ", *("".join(character() for _ in range(size)) for size in sizes)]


def assert_same(texts, found, expected):
    """Names the shortest text that differs."""
    triples = zip(texts, found, expected, strict=True)
    if differing := [triple for triple in triples if triple[1] != triple[2]]:
        text, one, other = min(differing, key=lambda triple: len(triple[0]))
        raise AssertionError(
            f"{len(differing)} differ; {text!a:.200}: {one!a:.300} != {other!a:.300}"
        )


def assert_as_tokenizers(tokenizer, peer, texts, allow_special=False):
    peer.encode_special_tokens = not allow_special
    expected = peer.encode_batch(texts)
    rows = tokenizer.encode_batch(texts, allow_special=allow_special)
    assert_same(texts, rows.tolist(), [encoding.ids for encoding in expected])
    decoded = [peer.decode(row) if row else "" for row in rows.tolist()]
    assert_same(texts, tokenizer.decode_batch(rows), decoded)
    assert_same(texts, map(tokenizer.decode, rows.tolist()), decoded)
    assert_same(
        texts,
        details(tokenizer, texts, allow_special=allow_special),
        [list(zip(e.ids, e.offsets, e.word_ids, strict=True)) for e in expected],
    )


def details(tokenizer, texts, **settings):
    """The id, offsets and word of each token. Texts go by length, so that little is padded."""
    found = [None] * len(texts)
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    for group in filter(None, (order[:-200], order[-200:-4], order[-4:])):
        made = tokenizer.prepare([texts[n] for n in group], offsets=True, pad_id=0, **settings)
        for row, (index, size) in enumerate(zip(group, made.attention_mask.sum(1), strict=True)):
            columns = (
                array[row, :size].tolist() for array in (made.ids, made.offsets, made.word_ids)
            )
            found[index] = [
                (a, tuple(b), None if c < 0 else c) for a, b, c in zip(*columns, strict=True)
            ]
    return found
