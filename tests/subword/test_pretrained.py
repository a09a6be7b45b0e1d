"""Folders and hub names, against transformers' AutoTokenizer."""

import json
import shutil
from functools import cache
from pathlib import Path

import huggingface_hub
import pytest
import tokenizers
from transformers import AutoTokenizer

from firth import InputError, Tokenizer
from reference_tokenizers import (
    HUB,
    assert_same,
    hub_file,
    random_texts,
    real_texts,
    trained_sentencepiece,
)

NAMES = {
    **HUB,
    "flan-t5": "google/flan-t5-small",
    "whisper": "openai/whisper-tiny",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "ner": "dslim/bert-base-NER",
}


@cache
def folder_of(name):
    """The hub's cache of a model, with the files that loading it needs."""
    Tokenizer.load(NAMES[name])
    return Path(huggingface_hub.hf_hub_download(NAMES[name], "config.json")).parent


def write(folder, files):
    """Copy the files that are paths, and write the others as JSON."""
    for name, content in files.items():
        if isinstance(content, Path):
            shutil.copyfile(content, folder / name)
        else:
            (folder / name).write_text(json.dumps(content))
    return folder


def assert_as_transformers(folder):
    tokenizer, peer = Tokenizer.load(folder), AutoTokenizer.from_pretrained(folder)
    added = [token.content for token in peer.added_tokens_decoder.values()]
    texts = real_texts()[::12] + random_texts()[:400]
    texts += [f"a {token} b{token.upper()}{token}c\n" for token in added[:9] + added[-3:]]
    rows = tokenizer.encode_batch(texts, allow_special=True)
    assert_same(texts, rows.tolist(), peer(texts, verbose=False)["input_ids"])
    assert tokenizer.vocab_size == len(peer)
    pair, expected = tokenizer.prepare(["a"], ["b"]), peer("a", "b", return_token_type_ids=True)
    assert pair.ids[0].tolist() == expected["input_ids"]
    assert pair.type_ids[0].tolist() == expected["token_type_ids"]
    return tokenizer


@pytest.mark.parametrize("name", ["bert", "roberta", "gpt2", "flan-t5", "whisper", "mpnet", "ner"])
def test_models_as_shipped(name):
    assert_as_transformers(folder_of(name))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("roberta", ["vocab.json", "merges.txt"]),
        ("xlm-r", ["sentencepiece.bpe.model"]),
        ("flan-t5", ["spiece.model"]),
        ("whisper", ["vocab.json", "merges.txt"]),
        ("mpnet", ["vocab.txt"]),
    ],
)
def test_models_without_their_tokenizer_json(name, files, tmp_path):
    paths = [Path(huggingface_hub.hf_hub_download(NAMES[name], file)) for file in files]
    paths += [folder_of(name) / file for file in ("config.json", "tokenizer_config.json")]
    assert_as_transformers(write(tmp_path, {path.name: path for path in paths}))


TOOL = {"50257": {"content": "<tool_call>", "special": False, "normalized": False}}


@pytest.mark.parametrize(
    ("name", "files", "config"),
    [
        ("gpt2", ["vocab.json", "merges.txt"], {"tokenizer_class": "Qwen2Tokenizer"}),
        ("gpt2", ["tokenizer.json"], {"added_tokens_decoder": TOOL, "add_prefix_space": True}),
        ("gpt2", ["tokenizer.json"], {"tokenizer_class": "GPTNeoXTokenizerFast"}),
        (
            "roberta",
            ["vocab.json", "merges.txt"],
            {"add_bos_token": True, **dict.fromkeys(["bos_token", "eos_token"], "</s>")},
        ),
        ("bert", ["tokenizer.json"], {"tokenizer_class": "BertTokenizer", "do_lower_case": False}),
    ],
)
def test_settings_beside_a_vocabulary(name, files, config, tmp_path):
    config = {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", **config}}
    assert_as_transformers(write(tmp_path, {file: hub_file(name, file) for file in files} | config))


def test_the_older_files_of_added_and_special_tokens(tmp_path):
    files = {
        "vocab.txt": hub_file("bert", "vocab.txt"),
        "config.json": {"model_type": "bert"},
        "added_tokens.json": {"[E]": 30523, "Covid19": 30522},
        "special_tokens_map.json": {"additional_special_tokens": ["[E]", "[NEW]"]},
    }
    tokenizer = assert_as_transformers(write(tmp_path, files))
    assert tokenizer.encode("covid19", template=False) == [30522]


@pytest.mark.parametrize("legacy", [False, True])
def test_llama_from_its_sentencepiece_model(legacy, tmp_path):
    model = trained_sentencepiece(model_type="bpe", byte_fallback=True)
    config = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "legacy": legacy}
    files = {"tokenizer.model": model, "tokenizer_config.json": config | {"pad_token": "<unk>"}}
    tokenizer = assert_as_transformers(write(tmp_path, files))
    assert tokenizer.prepare(["a", "a b"]).attention_mask[0].tolist() == [0, 1, 1]


def test_a_step_that_transformers_drops_is_kept():
    peer = tokenizers.Tokenizer.from_file(str(hub_file("smollm")))
    tokenizer = Tokenizer.load(folder_of("smollm"))
    assert tokenizer.encode("a ½") == peer.encode("a ½").ids == [81, 216, 16738]
    assert tokenizer.prepare(["a", "a b"]).ids[0].tolist() == [81, 2]


def test_one_file_keeps_the_ids_of_its_own_library():
    assert Tokenizer.load(folder_of("flan-t5")).encode("Hello\n") == [8774, 1]
    assert Tokenizer.load(folder_of("flan-t5") / "tokenizer.json").encode("Hello\n") == [8774, 3, 1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tokenizer_config.json": {"tokenizer_class": "NllbTokenizer"}}, "class NllbTokenizer"),
        ({"config.json": {"model_type": "albert"}}, "of albert models"),
        ({"tokenizer_config.json": {"model_max_length": 512}}, "names no tokenizer class"),
        ({"tokenizer_config.json": {"tokenizer_class": 5}}, "tokenizer_class must be a string"),
    ],
)
def test_what_may_have_other_ids_is_refused(files, message, tmp_path):
    write(tmp_path, {"spiece.model": trained_sentencepiece()} | files)
    with pytest.raises(InputError, match=message):
        Tokenizer.load(tmp_path)
    assert Tokenizer.load(tmp_path / "spiece.model").vocab_size == 1500


def test_a_cached_model_loads_offline(tmp_path, monkeypatch):
    expected = Tokenizer.load(folder_of("ner")).encode("Hello")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Tokenizer.load(NAMES["ner"]).encode("Hello") == expected == [101, 8667, 102]
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="not in the hub's cache"):
        Tokenizer.load(NAMES["ner"])
