"""A clicked word is explained with the pieces that it has in the text."""

import base64

import pytest

import firth
from firth.explore import pieces
from firth.explore.query import ApiQuery
from reference_tokenizers import ours, trained_sentencepiece
from resources import shared_data

TEXT = "The lowest  words,newer words\r\nof naïve 中文。日本語 🙂 " + "slower" * 25


def sentencepiece(name):
    return firth.Tokenizer.load(shared_data(f"formats/sentencepiece/{name}.model"))


def explain(tokenizer, **fields):
    return pieces.explain(tokenizer, ApiQuery.of(fields))


@pytest.fixture(
    params=[
        "bpe",
        "unigram",
        "wordpiece",
        "test_model",
        "test_ja_model",
        "roberta",
        "t5",
        "bytes",
        "suffix",
    ]
)
def tokenizer(request, tokenizers):
    if request.param == "bytes":
        return firth.Tokenizer.load(trained_sentencepiece(model_type="bpe", byte_fallback=True))
    if request.param == "suffix":
        return firth.Tokenizer.load(shared_data("formats/subword-nmt/bpe.ref"))
    if request.param.startswith("test_"):
        return sentencepiece(request.param)
    return tokenizers.get(request.param) or ours(request.param)


def test_every_piece_leads_to_its_own_word(tokenizer):
    tokens = tokenizer.tokenize(TEXT, template=False)
    # With a mark for the end of a word, a part of one has other merges, and so none are shown.
    has_suffix = tokenizer.to_dict()["model"].get("end_of_word_suffix")
    for piece, (start, end) in zip(tokens.pieces, tokens.offsets, strict=True):
        if not TEXT[start:end].strip():
            continue
        answer = explain(tokenizer, text=TEXT, at=start)
        assert piece in answer["pieces"]
        assert "\0".join(answer["pieces"]) in "\0".join(tokens.pieces)
        assert len(answer["word"].split()) == 1
        if tokenizer.model == "BPE" and not (has_suffix and start >= TEXT.index("中")):
            assert answer["merges"][-1]["pieces"] == answer["pieces"]
        elif tokenizer.model == "Unigram":
            assert answer["alternatives"][0]["pieces"] == answer["pieces"]


def test_a_word_after_a_space_is_cut_as_in_a_sentence(tokenizer):
    in_text = explain(tokenizer, text="the lowest tower", at=6)
    assert in_text["word"] == " lowest"
    assert explain(tokenizer, word=" lowest") == in_text


def test_a_pattern_goes_to_the_files_that_need_one(
    tokenizers, tmp_path, firth_command, monkeypatch
):
    lines = (f"{base64.b64encode(bytes([n])).decode()} {n}\n" for n in range(256))
    (tmp_path / "own.tiktoken").write_text("".join(lines))
    tokenizers["bpe"].save(tmp_path / "bpe.json")
    monkeypatch.setattr(firth.Explorer, "wait", lambda self: None)
    command = [
        "explore",
        "--port",
        0,
        "--tokenizer",
        tmp_path / "own.tiktoken",
        "--tokenizer",
        tmp_path / "bpe.json",
    ]
    assert "pattern" in firth_command(*command).err
    assert firth_command(*command, "--pattern", "gpt2").status == 0
