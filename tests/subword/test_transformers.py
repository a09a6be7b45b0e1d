"""`to_transformers`, against the tokenizer that it stands in for."""

import copy
import pickle
from functools import cache

import pytest
import torch
import transformers
from transformers import AddedToken, AutoTokenizer

from firth import InputError, Tokenizer
from reference_tokenizers import HUB, assert_same, random_texts, real_texts

EVERYTHING = dict.fromkeys(
    [f"return_{name}" for name in ("offsets_mapping", "special_tokens_mask", "length")], True
)
LONG = "The cat sat on the mat, unbelievably. " * 3
CALLS = [
    (["Hello world"], {}),
    (["Hello", "wörld <mask> [MASK] </s>"], EVERYTHING | {"return_token_type_ids": True}),
    ([["a", "", LONG]], {"add_special_tokens": False, "padding": True, "pad_to_multiple_of": 8}),
    ([["a", LONG]], {"padding": "max_length", "max_length": 9, "padding_side": "left"}),
    ([["a", LONG], [LONG, "b"]], EVERYTHING | {"truncation": True, "max_length": 12, "stride": 2}),
    ([[("a", "b c"), ("d", LONG)]], {"padding": True, "return_tensors": "np", **EVERYTHING}),
    ([LONG], {"return_tensors": "pt"}),
    (
        [["Who?", "What?"], [LONG, "No."]],
        EVERYTHING
        | {"truncation": "only_second", "max_length": 16, "stride": 3, "padding": True}
        | {"return_overflowing_tokens": True},
    ),
    ([["Ünbelievably", "", "so ,"]], EVERYTHING | {"is_split_into_words": True}),
    ([[["a", "b"], ["c"]], [["d"], ["e", "unbelievably"]]], {"is_split_into_words": True}),
    (["a <s> [SEP] <|endoftext|>"], {"split_special_tokens": True}),
    (["a"], {"text_target": "b c"}),
]


@cache
def both(name):
    settings = {"pad_token": "<|endoftext|>"} if name == "gpt2" else {}
    ours = Tokenizer.load(HUB[name]).to_transformers(**settings)
    return ours, AutoTokenizer.from_pretrained(HUB[name], **settings)


def listed(batch):
    return [
        (key, type(value), getattr(value, "tolist", lambda v=value: v)())
        for key, value in batch.items()
    ]


@pytest.mark.parametrize("name", ["bert", "roberta", "gpt2", "t5"])
def test_calls_give_the_same_batches(name):
    ours, theirs = both(name)
    for texts, settings in CALLS:
        found, expected = ours(*texts, **settings), theirs(*texts, **settings)
        assert listed(found) == listed(expected), settings
        for one, other in zip(
            pickle.loads(pickle.dumps(found)).encodings, expected.encodings, strict=True
        ):
            for field in ("ids", "offsets", "word_ids", "sequence_ids", "n_sequences"):
                assert getattr(one, field) == getattr(other, field), (settings, field)
            assert one.tokens == theirs.convert_ids_to_tokens(other.ids)
    found, expected = ours("Who sat?", LONG), theirs("Who sat?", LONG)
    for n in range(8):
        for method in ("char_to_token", "char_to_word", "word_to_tokens", "word_to_chars"):
            assert getattr(found, method)(0, n, 1) == getattr(expected, method)(0, n, 1)
        for method in ("token_to_word", "token_to_chars", "token_to_sequence"):
            assert getattr(found, method)(n) == getattr(expected, method)(n)


@pytest.mark.parametrize("name", ["bert", "roberta", "t5"])
def test_texts_and_attributes(name):
    ours, theirs = both(name)
    texts = real_texts()[::20] + random_texts()[:200]
    rows = theirs(texts, verbose=False)["input_ids"]
    assert_same(texts, ours(texts, verbose=False)["input_ids"], rows)
    for skip in (False, True):
        padded = [[*row, len(ours) + 5] for row in rows]
        assert_same(texts, ours.batch_decode(padded, skip), theirs.batch_decode(padded, skip))
    for field in (
        *("special_tokens_map", "all_special_ids", "model_max_length", "model_input_names"),
        *("vocab_size", "vocab", "added_tokens_decoder", "padding_side", "max_len_sentences_pair"),
    ):
        assert getattr(ours, field) == getattr(theirs, field), field
    assert (tokens := ours.tokenize(LONG)) == theirs.tokenize(LONG)
    assert ours.convert_tokens_to_string(tokens[1:]) == theirs.convert_tokens_to_string(tokens[1:])
    assert ours.convert_tokens_to_ids(["a", "?!?!x"]) == theirs.convert_tokens_to_ids(
        ["a", "?!?!x"]
    )


def test_added_tokens_survive_saving_and_pickling(tmp_path):
    ours, theirs = map(copy.deepcopy, both("gpt2"))
    for tokenizer in (ours, theirs):
        assert tokenizer.add_special_tokens({"pad_token": "[PAD]"}) == 1
        assert tokenizer.add_tokens(["covid", AddedToken("<x>", lstrip=True), "covid"]) == 2
        tokenizer.add_bos_token, tokenizer.padding_side = True, "left"
    texts = ["a covid <x>", "b"]
    expected = theirs(texts, padding=True)
    ours.save_pretrained(tmp_path)
    copies = AutoTokenizer.from_pretrained(tmp_path), Tokenizer.load(tmp_path).to_transformers()
    for tokenizer in (ours, pickle.loads(pickle.dumps(ours)), *copies):
        assert (len(tokenizer), tokenizer(texts, padding=True)) == (50260, expected)
    assert len(both("gpt2")[0]) == 50257


def test_a_chat_template():
    ours, theirs = both("smollm")
    chat = [{"role": "user", "content": "Hi!"}, {"role": "assistant", "content": "Hello."}]
    assert ours.apply_chat_template(chat) == theirs.apply_chat_template(chat)
    template = (
        "{% for m in messages %}>{% generation %}{{ m.content }}{% endgeneration %}{% endfor %}"
    )
    settings = {"chat_template": template, "return_assistant_tokens_mask": True}
    assert ours.apply_chat_template(chat, **settings) == theirs.apply_chat_template(
        chat, **settings
    )


@pytest.mark.filterwarnings("error")
def test_pipelines_and_collators():
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(**sizes, intermediate_size=8, num_labels=3)
    for task, model, settings in (
        ("ner", transformers.BertForTokenClassification, {"aggregation_strategy": "first"}),
        ("fill-mask", transformers.BertForMaskedLM, {}),
    ):
        built = model(config).eval()
        found, expected = (
            transformers.pipeline(task, built, tokenizer=tokenizer, **settings)(LONG + "[MASK]")
            for tokenizer in both("bert")
        )
        assert found == expected != []
    found, expected = (
        transformers.DataCollatorWithPadding(t)([t("a"), t(LONG)]) for t in both("bert")
    )
    assert listed(found) == listed(expected)


def test_settings():
    words = ["Hello", "world"]
    ours = Tokenizer.load(HUB["roberta"]).to_transformers(add_prefix_space=True)
    assert ours(words, is_split_into_words=True)["input_ids"] == [0, 20920, 232, 2]
    trained = Tokenizer.train(words, vocab_size=260, special_tokens=["<pad>", "</s>"])
    own = trained.to_transformers(bos_token="<go>")
    assert (own.pad_token_id, own.eos_token_id, own.bos_token_id) == (0, 1, 260)
    with pytest.raises(InputError, match="do_lower_case is not"):
        trained.to_transformers(do_lower_case=True)
