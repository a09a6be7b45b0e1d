"""Training with the pipeline of an existing tokenizer, and extending one."""

import json

import pytest
import tokenizers

from firth import InputError, Tokenizer, TokenizerTrainer

KINDS = [{}, {"style": "characters"}, {"style": "sentencepiece"}]
KINDS += [{"model": "wordpiece"}, {"model": "unigram"}]


def peer_ids(tokenizer, texts):
    peer = tokenizers.Tokenizer.from_str(json.dumps(tokenizer.to_dict()))
    return [row.ids for row in peer.encode_batch(texts)]


@pytest.mark.parametrize("kind", KINDS)
def test_extending_keeps_old_ids_and_shortens_the_new_text(kind, texts):
    code, prose = texts[-2:], texts[:-2]
    base = Tokenizer.train(code, vocab_size=600, **kind)
    extended = base.extend(prose, 100)
    assert extended.pieces[:600] == base.pieces
    assert len(set(extended.pieces)) == 700
    rows = extended.encode_batch(prose)
    assert rows.tolist() == peer_ids(extended, prose)
    assert len(set(rows.values[rows.values >= 600])) > 60
    if kind.get("style") != "characters" and kind.get("model") != "wordpiece":
        assert len(rows.values) < 0.6 * len(base.encode_batch(prose).values)
        assert extended.decode_batch(rows) == prose


def test_extending_goes_on_where_training_stopped(texts):
    extended = Tokenizer.train(texts, vocab_size=500).extend(texts, 100)
    assert extended.to_dict() == Tokenizer.train(texts, vocab_size=600).to_dict()


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_tokens_that_were_added_after_the_vocabulary_keep_their_ids(model, texts):
    base = Tokenizer.train(texts, model, 600)
    peer = tokenizers.Tokenizer.from_str(json.dumps(base.to_dict()))
    peer.add_special_tokens(["<|end|>"])
    extended = Tokenizer.from_dict(json.loads(peer.to_str())).extend(texts, 10)
    assert extended.vocab_size == 611
    assert extended.pieces[600] == "<|end|>"
    assert 600 in peer_ids(extended, ["<|end|>"])[0]


def test_a_new_vocabulary_takes_over_the_pipeline(texts):
    old = tokenizers.BertWordPieceTokenizer({"x": 0, "[SEP]": 1, "[UNK]": 2, "[CLS]": 3})
    like = Tokenizer.from_dict(json.loads(old.to_str()))
    tokenizer = Tokenizer.train(texts, vocab_size=500, like=like)
    assert tokenizer.pieces[:3] == ("[SEP]", "[UNK]", "[CLS]")
    assert tokenizer.tokenize("RETURN").pieces == ["[CLS]", "return", "[SEP]"]
    assert tokenizer.encode_batch(texts).tolist() == peer_ids(tokenizer, texts)
    with pytest.raises(InputError, match="model is wordpiece, not bpe"):
        Tokenizer.train(texts, "bpe", like=like)
    with pytest.raises(InputError, match="pattern comes from the existing tokenizer"):
        Tokenizer.train(texts, like=like, pattern="gpt2")
    with pytest.raises(InputError, match="new characters alone need"):
        like.extend(texts, 5)


def test_pieces_stay_within_words_where_the_pipeline_has_no_split(texts):
    description = Tokenizer.train(texts, vocab_size=600, style="sentencepiece").to_dict()
    like = Tokenizer.from_dict(description | {"pre_tokenizer": None})
    trained = Tokenizer.train(texts, vocab_size=600, like=like).to_dict()
    assert trained["pre_tokenizer"] is None
    assert trained["model"] == description["model"]


def test_a_tokenizer_like_a_model_keeps_its_settings(texts, tmp_path):
    Tokenizer.train(texts[:50], vocab_size=300, special_tokens=["a!", "b!"]).save(tmp_path)
    config = {"pad_token": "b!", "padding_side": "left"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    for like in tmp_path, Tokenizer.load(tmp_path):
        trainer = TokenizerTrainer(vocab_size=280, like=like).fit(texts[:50])
        assert trainer.tokenizer_.prepare(["a", "\0a"]).ids[0, 0] == 1
