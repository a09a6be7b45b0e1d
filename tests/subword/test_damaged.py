"""A damaged tokenizer file is refused with an InputError, or else it works."""

import base64
import json
import os
import random

import pytest

from firth import InputError, Tokenizer
from reference_tokenizers import hub_file, random_texts, trained_sentencepiece
from resources import shared_data

ROUNDS = int(os.environ.get("FIRTH_FUZZ_ROUNDS", 60))
ODD_VALUES = [None, True, -1, 0, 7, 2**21, 2**31, 2**70, 0.5, -1e308, float("nan"), "", " ", "ab"]
ODD_VALUES += ["\ud800", "(", "$A", [], [[]], [None], ["a", 0], {}, {"type": "Sequence"}]


def is_refused(path, **options):
    try:
        tokenizer = Tokenizer.load(path, **options)
        texts = random_texts(20)
        tokenizer.decode_batch(tokenizer.encode_batch(texts))
        tokenizer.prepare(texts, texts, offsets=True, pad_id=0)
    except InputError:
        return True
    return False


def small_description(name):
    """A real file's components around the start of its vocabulary."""
    description = json.loads(hub_file(name).read_text(encoding="utf-8"))
    model, size = description["model"], 300
    if isinstance(model["vocab"], list):
        model["vocab"] = model["vocab"][:size]
    else:
        pieces = list(model["vocab"])[:size]
        if "merges" in model:
            model["merges"] = model["merges"][:20]
            pieces += [
                p for merge in model["merges"] for p in (*merge.split(), merge.replace(" ", ""))
            ]
            pieces += [piece for piece in model["vocab"] if len(piece) == 1]
        model["vocab"] = {piece: n for n, piece in enumerate(dict.fromkeys(pieces))}
    description["added_tokens"] = [t for t in description["added_tokens"] if t["id"] < size]
    return description


def damage_field(value, chance):
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if value[key] and isinstance(value[key], dict | list) and chance.random() < 0.9:
        damage_field(value[key], chance)
    elif chance.random() < 0.15:
        del value[key]
    else:
        value[key] = chance.choice(ODD_VALUES)


@pytest.mark.parametrize("name", ["roberta", "bert", "t5", "smollm"])
def test_odd_fields(name, tmp_path):
    path, chance, refused = tmp_path / "tokenizer.json", random.Random(name), 0
    path.write_text(sound := json.dumps(small_description(name)))
    assert not is_refused(path)
    for _ in range(ROUNDS):
        damage_field(description := json.loads(sound), chance)
        path.write_text(json.dumps(description))
        refused += is_refused(path)
    assert 0 < refused < ROUNDS


def ranks():
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab", b"abc", b" t", b" th", b"he"]
    return b"".join(b"%s %d\n" % (base64.b64encode(t), n) for n, t in enumerate(tokens))


SAMPLES = {
    "unigram": lambda: trained_sentencepiece(normalization_rule_name="identity").read_bytes(),
    "bpe": lambda: trained_sentencepiece(model_type="bpe", byte_fallback=True).read_bytes(),
    "tiktoken": ranks,
    "wordpiece": lambda: hub_file("bert", "vocab.txt").read_bytes()[:3000],
    "codes": lambda: shared_data("formats/subword-nmt/bpe.ref").read_bytes(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_odd_bytes(name, tmp_path):
    path, chance, refused = tmp_path / "model", random.Random(name), 0
    options = {"pattern": "gpt2"} if name == "tiktoken" else {}
    path.write_bytes(sound := SAMPLES[name]())
    assert not is_refused(path, **options)
    for _ in range(ROUNDS):
        data = bytearray(sound)
        for _ in range(chance.choice([1, 1, 20])):
            at = chance.randrange(len(data))
            data[at : at + chance.choice([1, 1, 1, 9])] = chance.randbytes(
                chance.choice([0, 1, 1, 1])
            )
        path.write_bytes(data)
        refused += is_refused(path, **options)
    assert refused
