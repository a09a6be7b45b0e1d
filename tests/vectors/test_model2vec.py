import gzip

import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

import firth
from firth import InputError, Model2Vec, VectorSearch
from resources import shared_data


@pytest.fixture(scope="module")
def texts():
    lines = gzip.decompress(shared_data("formats/sentencepiece/botchan.txt.gz").read_bytes())
    return lines.decode().splitlines()[100:400]


def tokenizer_of(kind, texts):
    options = {"vocab_size": 300, "special_tokens": ["[PAD]", "[UNK]"], "show_progress": False}
    if kind == "wordpiece":
        tokenizer, trainer = (
            Tokenizer(models.WordPiece(unk_token="[UNK]")),
            trainers.WordPieceTrainer(**options),
        )
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        tokenizer, trainer = (
            Tokenizer(models.Unigram()),
            trainers.UnigramTrainer(unk_token="[UNK]", **options),
        )
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


@pytest.mark.parametrize("kind", ["wordpiece", "unigram"])
@pytest.mark.parametrize("variant", ["plain", "short", "quantized", "int8"])
def test_sentence_vectors_equal_model2vecs(tmp_path, texts, kind, variant):
    tokenizer, random = tokenizer_of(kind, texts), np.random.default_rng(0)
    size = tokenizer.get_vocab_size()
    table = random.normal(0, 30, (size, 10)).astype(np.int8 if variant == "int8" else np.float32)
    options = {
        "short": {"max_length": 8, "normalize": True},
        "quantized": {
            "token_mapping": random.integers(20, size=size),
            "weights": random.random(size),
        },
    }.get(variant, {})
    table = table[:20] if variant == "quantized" else table
    StaticModel(table, tokenizer, **options).save_pretrained(tmp_path)
    asked = [
        *texts,
        "",
        "猫",
        "a 猫 a [PAD] a 猫 a a a a a a a",
        "a " * 2000 + "the end",
        " ".join(texts),
    ]
    expected = StaticModel.from_pretrained(tmp_path).encode(asked)
    ours = Model2Vec.load(tmp_path)
    assert ours.transform(asked) == pytest.approx(expected, abs=1e-3)
    assert ours.transform(asked[-9:]) == pytest.approx(expected[-9:], abs=1e-3)
    assert ours.to_vectors()["a"] == pytest.approx(ours.table[tokenizer.token_to_id("a")])
    assert VectorSearch(ours).fit(texts).search([texts[5]], 1)[1][0] == pytest.approx([1])


def test_a_folder_with_no_table_is_refused(tmp_path, texts):
    tokenizer_of("wordpiece", texts).save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(InputError, match="no model2vec model"):
        Model2Vec.load(tmp_path)


@pytest.mark.parametrize("normalize", [False, True])
def test_a_saved_model_opens_here_and_in_model2vec(texts, normalize, tmp_path):
    tokenizer = firth.Tokenizer.train(texts, "wordpiece", 300)
    table = np.random.default_rng(0).normal(size=(tokenizer.vocab_size, 20)).astype(np.float32)
    model = Model2Vec(tokenizer, table, normalize)
    model.save(tmp_path / "model")
    expected = model.transform(texts)
    np.testing.assert_array_equal(Model2Vec.load(tmp_path / "model").transform(texts), expected)
    theirs = StaticModel.from_pretrained(tmp_path / "model").encode(texts)
    np.testing.assert_allclose(theirs, expected, atol=1e-5)

    index = VectorSearch(model).fit(texts)
    index.save(tmp_path / "index")
    found, _ = VectorSearch.load(tmp_path / "index").search(texts[:9])
    assert found.tolist() == index.search(texts[:9])[0].tolist()
