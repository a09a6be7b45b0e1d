import json
import random
from collections import Counter
from dataclasses import fields

import pytest
import tokenizers

import firth
from firth import Corpus, FirthWarning, InputError, Tokenizer, TokenizerTrainer
from firth.subword.training import unigram
from firth.subword.training.settings import TokenizerKeywords

RECIPES = {
    "bytes": {},
    "characters": {"style": "characters"},
    "sentencepiece": {"style": "sentencepiece"},
    "wordpiece": {"model": "wordpiece"},
    "likelihood": {"model": "wordpiece", "criterion": "likelihood"},
    "unigram": {"model": "unigram"},
    "sampled": {"model": "unigram", "samples": 3, "criterion": "likelihood"},
    "options": {
        "normalize": ["nfkc", "strip-accents", "lowercase"],
        "pattern": "o200k",
        "special_tokens": ["<pad>"],
        "template": "<s> $A </s>",
    },
}
UNSEEN = ["é🙂", " a  b\r\n\tc ", "Ёж 的一是, don't", "", "\n\n", "<0x41> ##a a</w> \0"]
TEXTBOOK = {"flow": 2, "blow": 2, "flat": 1, "flag": 4}
every_recipe = pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)


def merges(corpus, *arguments, **settings):
    trainer = TokenizerTrainer(*arguments, **settings).fit(corpus)
    return [(merge.piece, merge.uses) for merge in trainer.merges_]


def pieces_of(tokenizer, text):
    return "/".join(tokenizer.tokenize(text).pieces)


def as_peer(tokenizer, tmp_path):
    tokenizer.save(tmp_path / "tokenizer.json")
    return tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))


def test_the_textbook_example():
    words = {word + "#": count for word, count in TEXTBOOK.items()}
    trainer = TokenizerTrainer("bpe", 256 + 6, pattern=r"[^#]+#").fit(words)
    assert [merge.piece for merge in trainer.merges_[:2]] == ["fl", "fla"]
    assert [merge.uses for merge in trainer.merges_] == [7, 5, 4, 4, 4, 4]
    assert pieces_of(trainer.tokenizer_, "".join(words)) == "fl/ow#/b/l/ow#/fla/t/#/flag#"
    assert pieces_of(trainer.tokenizer_, "tow#a#flag#") == "t/ow#/a/#/flag#"


@pytest.mark.filterwarnings("error")
def test_a_pattern_that_cuts_at_vowel_signs_gives_a_warning():
    texts = ["તમે કેમ છો? હા, હું મજામાં છું."] * 5
    with pytest.warns(FirthWarning, match="vowel signs.*leave pattern unset"):
        Tokenizer.train(texts, vocab_size=260, pattern="gpt2")
    Tokenizer.train(texts, vocab_size=260)


@pytest.mark.filterwarnings("ignore:the vocabulary has")
@pytest.mark.parametrize("word", ["મજામાં", "किताबें", "น้ำดื่ม", "ශ්\u200dරී", "می\u200cروم"])
@pytest.mark.parametrize("recipe", ["bytes", "sentencepiece", "wordpiece", "unigram"])
def test_a_word_of_any_script_can_be_one_piece(word, recipe, tmp_path):
    tokenizer = Tokenizer.train([word] * 5, **RECIPES[recipe])
    ids = tokenizer.encode(word)
    assert (len(ids), tokenizer.decode(ids)) == (1, word)
    assert as_peer(tokenizer, tmp_path).encode(word).ids == list(ids)


@pytest.mark.filterwarnings("ignore:the vocabulary has")
def test_wordpiece_keeps_a_long_clause_without_spaces():
    tokenizer, clause = Tokenizer.train(["ทุกคนมีสิทธิ"], "wordpiece"), "ทุกคนมีสิทธิ" * 20
    assert tokenizer.decode(tokenizer.encode(clause)) == clause


@pytest.mark.filterwarnings("ignore:the vocabulary has")
def test_strip_accents_keeps_vowel_and_voicing_signs(tmp_path):
    text = "café ёж שָׁלוֹם كَتَبَ ≠ किताबें ガス น้ำดื่ม"
    tokenizer = Tokenizer.train([text] * 5, normalize=["strip-accents"])
    ids = tokenizer.encode(text)
    assert tokenizer.decode(ids) == "cafe еж שלום كتب ≠ किताबें ガス น้ำดื่ม"
    assert as_peer(tokenizer, tmp_path).encode(text).ids == list(ids)


def test_the_textbook_example_with_a_glued_mark():
    trainer = TokenizerTrainer("bpe", 21, style="characters").fit(TEXTBOOK)
    assert [merge.uses for merge in trainer.merges_] == [7, 5, 4, 4]
    assert pieces_of(trainer.tokenizer_, "tow a flag") == "t/ow</w>/a</w>/flag</w>"


def test_train_has_a_type_for_each_setting():
    settings = {setting.name for setting in fields(TokenizerTrainer)}
    assert settings == {"model", "vocab_size", *TokenizerKeywords.__optional_keys__}


def test_wordpiece_criteria():
    words = {"ab": 10, "ac": 10, "xy": 2}
    assert merges(words, "wordpiece", 12, criterion="likelihood") == [("xy", 2)]
    assert merges(words, "wordpiece", 12) == [("ab", 10)]
    assert merges(TEXTBOOK, "wordpiece", 18, criterion="likelihood") == [("##ow", 4)]


def test_the_lower_ids_win_a_tie():
    assert merges({"cd": 2, "ab": 2, " ": 1}, "bpe", 258) == [("ab", 2), ("cd", 2)]


def test_byte_level_merges_equal_those_of_tokenizers(texts):
    peer = tokenizers.ByteLevelBPETokenizer()
    peer.train_from_iterator(texts, 1500, min_frequency=1, show_progress=False)
    ours = Tokenizer.train(texts, vocab_size=1500, pattern="gpt2").to_dict()
    theirs = json.loads(peer.to_str())
    assert ours["model"]["merges"] == theirs["model"]["merges"]
    assert ours["model"]["vocab"] == theirs["model"]["vocab"]


@every_recipe
def test_the_file_ignores_order_and_threads(recipe, texts, tmp_path, monkeypatch):
    monkeypatch.setattr("firth.corpus.objects._BATCH_RECORDS", 100)
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 20_000)
    for threads in (1, 3):
        shuffled = random.Random(threads).sample(texts, len(texts))
        tokenizer = Tokenizer.train(shuffled, vocab_size=900, threads=threads, **recipe)
        tokenizer.save(tmp_path / f"{threads}.json")
    assert tokenizer.vocab_size == 900
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()


@every_recipe
def test_other_libraries_give_the_same_ids(recipe, texts, tmp_path):
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer.train(texts[100:], vocab_size=900, **recipe)
    sample = texts[:100] + texts[-1:] + UNSEEN
    ids = tokenizer.encode_batch(sample).tolist()
    assert [row.ids for row in as_peer(tokenizer, tmp_path).encode_batch(sample)] == ids
    wrapped = PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    assert wrapped(sample)["input_ids"] == ids


@pytest.mark.parametrize("recipe", ["bytes", "sentencepiece", "unigram"])
def test_a_tiny_corpus_gives_a_smaller_lossless_tokenizer(recipe, tmp_path):
    with pytest.warns(FirthWarning, match="fewer than asked for"):
        tokenizer = Tokenizer.train(["abc"], vocab_size=8000, **RECIPES[recipe])
    assert tokenizer.vocab_size < 300
    peer = as_peer(tokenizer, tmp_path)
    for text in UNSEEN:
        assert (
            tokenizer.decode(tokenizer.encode(text)) == text == peer.decode(peer.encode(text).ids)
        )


@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_plain_files_show_capitals_blank_lines_and_indentation(model, tmp_path):
    text = "Title\n\n\nif x:\n        pass\n\n\nif y:\n      pass\n" * 5
    (tmp_path / "code.txt").write_text(text, newline="")
    pieces = Tokenizer.train(tmp_path / "code.txt", model, min_count=1).pieces
    assert {"Title", "ĊĊĊ", "ĠĠĠĠĠĠĠ"} <= {*pieces} or {"▁Title", "\n\n\n", "▁" * 7} <= {*pieces}


@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
def test_records_stay_apart(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a\\n"}\n{"text": "\\nb"}\n')
    assert merges(tmp_path / "a.jsonl") == merges(["a\n", "\nb"]) == []


def test_counts_generators_and_token_lists_are_corpora(texts):
    rows = [text.split() for text in texts]
    expected = merges(texts, "wordpiece", 500)
    for corpus in Counter(word for row in rows for word in row), iter(texts), rows:
        assert merges(corpus, "wordpiece", 500) == expected
    with pytest.raises(TypeError, match="a location or a text"):
        Tokenizer.train("some text")


@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_one_very_long_word(model, monkeypatch):
    monkeypatch.setattr(unigram, "_LONGEST_WORD", 1000)
    tokenizer = Tokenizer.train(["字" * 200_000], model, max_length=12)
    assert max(map(len, tokenizer.pieces)) == 12
    assert len(tokenizer.encode("字" * 1200)) <= 301


def test_a_text_longer_than_a_block_is_counted_whole(monkeypatch):
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 100)
    monkeypatch.setattr("firth.corpus.passages.BLOCK_BYTES", 100)
    corpus = Corpus.from_texts(["ab", "ab " * 1000, "ab"])
    assert len(list(corpus.passages())) > 10
    assert merges(corpus, "wordpiece", 6) == [("ab", 1002)]


def test_min_count_stops_the_merges():
    with pytest.warns(FirthWarning):
        assert merges({"ab": 3, "cd": 2}, "wordpiece", min_count=3) == [("ab", 3)]


@pytest.mark.parametrize("model", ["bpe", "unigram"])
@pytest.mark.parametrize(("fallback", "spelled"), [(True, "▁/<0xC3>/<0xA9>"), (False, "▁/<unk>")])
@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
def test_coverage_leaves_rare_characters_out(model, fallback, spelled):
    settings = {"style": "sentencepiece", "coverage": 0.99, "byte_fallback": fallback}
    tokenizer = Tokenizer.train({"ab": 500, "éa": 2}, model, **settings)
    assert "/".join(tokenizer.pieces[id] for id in tokenizer.encode("é")) == spelled


def test_mixing_corpora():
    corpora = [["ab"] * 100, {"cd": 4}]
    assert merges(corpora, "wordpiece", 11, weights=[1, 50]) == [("cd", 200), ("ab", 100)]
    assert merges(corpora, "wordpiece", 11, balance=0.5) == [("ab", 100), ("cd", 20)]


def test_mixing_by_a_field_equals_mixing_its_groups(texts, tmp_path, monkeypatch):
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 20_000)
    labels = random.Random(0).choices(["a", 1, None], [20, 3, 1], k=len(texts))
    records = [{"text": text, "kind": label} for text, label in zip(texts, labels, strict=True)]
    path = tmp_path / "pages.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    expected = merges([*Corpus(path).groups("kind").values()], "bpe", 500, balance=0.3)
    assert expected != merges(path, "bpe", 500)
    path.write_text("\n".join(map(json.dumps, [*records, {"text": "", "kind": "blank"}])))
    assert merges(path, "bpe", 500, balance=0.3, by="kind") == expected


@pytest.mark.filterwarnings("ignore:the vocabulary has")
def test_counted_words_are_learned_as_they_stand_in_running_text():
    tokenizer = Tokenizer.train({"the": 5, "кот": 3, "中文": 2, "!!": 2})
    assert [tokenizer.count(text) for text in (" the кот", "中文", "!!")] == [2, 1, 1]
    assert merges({" a": 2, "bc": 1}) == [("Ġa", 2), ("bc", 1)]


@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram"])
def test_text_never_learns_to_spell_a_special_token(model):
    tokenizer = Tokenizer.train(["SEP\nSEP\nxSEP\nSEPx"] * 3, model, special_tokens=["SEP"])
    assert tokenizer.pieces.count("SEP") == 1
    assert all("SEP" not in merge for merge in tokenizer.to_dict()["model"].get("merges", []))


def test_a_template_serves_single_texts_and_pairs(tmp_path):
    tokenizer = Tokenizer.train(["a b"], "wordpiece", 7, template="[CLS] $A [SEP]")
    pair = as_peer(tokenizer, tmp_path).encode("a", "b")
    assert pair.tokens == ["[CLS]", "a", "[SEP]", "b", "[SEP]"]
    assert pair.type_ids == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ([], {}, "the corpus is empty"),
        (["", ""], {"model": "unigram"}, "the corpus is empty"),
        ([" \n"], {"model": "wordpiece"}, "the corpus is empty"),
        ({"a": 0}, {}, "the corpus is empty"),
        (["abc"], {"vocab_size": 255}, "smaller than the alphabet.*256 or more"),
        (["abc"], {"model": "unigram", "vocab_size": 4}, "smaller than the alphabet.*5 or more"),
        (["abc"], {"model": "wordpiece", "vocab_size": 5}, "smaller than the alphabet.*7 or more"),
        ({"a": 1.5}, {}, "whole numbers"),
        ({"a": 2**60}, {}, "scale them down"),
        (["a"], {"model": "lstm"}, "model must be one of"),
        (["a"], {"model": "unigram", "style": "bytes"}, "the style of unigram"),
        (["a"], {"model": "wordpiece", "byte_fallback": True}, "cannot express byte_fallback"),
        (["a"], {"normalize": "upper"}, "normalize must be one of"),
        (["a"], {"pattern": "("}, "invalid"),
        (["a"], {"pattern": "gtp2"}, "matches only itself"),
        (["a"], {"special_tokens": ["a"]}, "also in the alphabet"),
        (["a"], {"special_tokens": [""]}, "not empty"),
        (["a"], {"template": "[CLS]"}, r"\$A once"),
        (["a"], {"samples": 2}, "samples is for unigram"),
        (["a"], {"add": 2}, "add needs like"),
        ([["a"], ["b"]], {"weights": [1]}, "one number for each"),
        ([["a"], []], {"balance": 0.5}, "corpus 2 is empty"),
        (["a"], {"vocab": 5}, "no setting 'vocab'"),
    ],
)
def test_mistakes_are_named(corpus, settings, message):
    with pytest.raises(InputError, match=message):
        firth.Tokenizer.train(corpus, **settings)
