import pytest
import tokenizers

from firth import InputError, Tokenizer, TokenizerTrainer
from firth.subword.training import trainer
from reference_tokenizers import assert_as_tokenizers, random_texts, real_texts


def english():
    return [text for text in real_texts() if text.isascii()]


def test_superbpe_is_bpe_that_goes_on_across_spaces(tmp_path):
    fitted = TokenizerTrainer("superbpe", 2000, transition=0.7).fit(iter(english()))
    tokenizer, plain = fitted.tokenizer_, Tokenizer.train(english(), "bpe", 1400)
    assert (tokenizer.pieces[:1400], tokenizer.vocab_size) == (plain.pieces, 2000)
    assert "ĠofĠthe" in tokenizer.pieces[1400:1410]
    last = fitted.merges_[-1]
    assert tokenizer.encode_batch(english()).values.tolist().count(1999) == last.uses

    tokenizer.save(tmp_path / "tokenizer.json")
    peer = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    texts = real_texts()[::9] + random_texts()[:300]
    assert_as_tokenizers(tokenizer, peer, texts)
    assert tokenizer.decode_batch(tokenizer.encode_batch(texts)) == texts
    long = "".join(english()) * 4
    assert tokenizer.encode(long) == peer.encode(long).ids


@pytest.mark.filterwarnings("ignore:the vocabulary has")
def test_a_piece_has_at_most_four_spaces():
    tokenizer = Tokenizer.train(["a b c d e f g h i j k l m n o p q r"], "superbpe", 999)
    assert max(piece.count("Ġ") for piece in tokenizer.pieces) == 4


def test_the_sample_of_a_large_corpus_does_not_depend_on_its_order(monkeypatch):
    whole = Tokenizer.train(english(), "superbpe", 1000)
    monkeypatch.setattr(trainer, "SUPERWORD_BYTES", 20_000)
    one, other = (Tokenizer.train(english()[::step], "superbpe", 1000) for step in (1, -1))
    assert one.pieces == other.pieces != whole.pieces


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ({"a": 1}, {}, "running text"),
        (["a"], {"pattern": "gpt2"}, "leave pattern unset"),
        (["a"], {"transition": 2}, "transition must be"),
        (["a"], {"model": "bpe", "transition": 0.5}, "transition is for superbpe"),
        (["a"], {"vocab_size": 200}, "vocab_size 200 is smaller than the alphabet"),
    ],
)
def test_settings_that_superbpe_refuses(corpus, settings, message):
    with pytest.raises(InputError, match=message):
        Tokenizer.train(corpus, **{"model": "superbpe"} | settings)
