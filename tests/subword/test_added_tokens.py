"""Added tokens decode to their own text, and offsets do not depend on where a text is cut."""

import pytest

from firth import Tokenizer
from firth.subword.formats.components import added_token
from firth.subword.pipeline import safe_splits
from reference_tokenizers import hub_file, ours, random_texts, real_texts, trained_sentencepiece


def test_added_tokens_are_not_read_as_bytes():
    description = ours("gpt2").to_dict()
    words = ["ćma", "Zürich", "<año>"]
    description["added_tokens"] += [
        *(added_token(50257 + n, word, special=word[0] == "<") for n, word in enumerate(words)),
        added_token(description["model"]["vocab"]["ä"], "ä", special=False),
    ]
    tokenizer, text = Tokenizer.from_dict(description), "ćma in Zürich<año> 中丂"
    ids = tokenizer.encode(text, allow_special=True)
    assert {50257, 50258, 50259} < set(ids)
    assert tokenizer.decode(ids, skip_special=False) == text


@pytest.mark.filterwarnings("ignore:the vocabulary has")
@pytest.mark.parametrize("model", ["unigram", "bpe"])
def test_a_special_token_adds_no_space(model):
    texts = ["red<sep>77<sep>blue", "<sep> red <sep><sep>  blue<sep>", "<a▁b>red"]
    special = ["<sep>", "<a▁b>"]
    tokenizer = Tokenizer.train(texts * 99, model, style="sentencepiece", special_tokens=special)
    rows = tokenizer.encode_batch(texts, allow_special=True)
    assert tokenizer.decode_batch(rows, skip_special=False) == texts
    assert tokenizer.decode(rows[0]) == "red 77 blue"
    for text, row in zip(texts, rows.tolist(), strict=True):
        stream = tokenizer.decode_stream(skip_special=False)
        assert "".join(map(stream.add, row)) + stream.finish() == text


@pytest.mark.parametrize("name", ["roberta", "bert", "t5", "spiece", "bpe"])
def test_offsets_across_the_cuts_of_a_long_text(name, monkeypatch):
    if name in ("spiece", "bpe"):
        file = trained_sentencepiece(model_type="bpe")
        tokenizer = Tokenizer.load(file if name == "bpe" else hub_file("t5", "spiece.model"))
    else:
        tokenizer = ours(name)
    text = " ".join(real_texts()[::25] + random_texts()).replace(" the", " <mask>  </s>")[-60_000:]
    whole = tokenizer.tokenize(text, allow_special=True)
    monkeypatch.setattr(safe_splits, "SEGMENT", 128)
    assert tokenizer.tokenize(text, allow_special=True) == whole
