import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from firth import ContextualVectors, InputError, Vectors

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "bank", "river", "##s", "money", "."]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A folder, and the hidden states of a text by transformers alone."""
    folder = tmp_path_factory.mktemp("bert")
    tokenizer = BertTokenizer(vocab={piece: i for i, piece in enumerate(PIECES)})
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 12}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=12, num_hidden_layers=2, num_attention_heads=2, initializer_range=0.5, **sizes
    )
    model = BertModel(config).eval()
    for part in (tokenizer, model):
        part.save_pretrained(folder)

    def states(text):
        hidden = model(
            **tokenizer(text, return_tensors="pt"), output_hidden_states=True
        ).hidden_states
        return torch.cat(hidden).detach().numpy()

    return folder, model, states


def test_a_words_vector_is_the_mean_of_its_tokens(bert, capfd):
    folder, _, states = bert
    text, model = "Thé river banks. The bank", ContextualVectors(folder, layers=[1, -1], threads=1)
    expected = states(text)[1:].mean(0)
    assert model.word(text, "banks") == pytest.approx(expected[3:5].mean(0), abs=1e-5)
    assert model.word(text, "bank") == pytest.approx(expected[7], abs=1e-5)
    found, empty, other = model.words([text, "", "bank"])
    assert [span[0] for span in found.words] == ["Thé", "river", "banks", "The", "bank"]
    assert found.matrix[-1] == pytest.approx(expected[7], abs=1e-5)
    assert other.matrix[0] == pytest.approx(states("bank")[1:, 1].mean(0), abs=1e-5)
    assert empty.matrix.shape == (0, 8)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(InputError, match="no occurrence 1"):
        model.word(text, "bank", 1)


def test_a_long_text_loses_no_word(bert):
    folder, _, states = bert
    (found,) = ContextualVectors(folder, threads=1).words(["the " * 200 + "river bank"])
    assert len(found.words) == 202
    assert found.matrix[-1] == pytest.approx(states("river bank")[-1, 2], abs=1e-5)


def test_static_vectors_are_means_over_the_corpus(bert):
    folder, _, states = bert
    texts = ["The bank.", "river bank", "money", "bank"]
    vectors = (
        ContextualVectors(folder, min_count=2, max_uses=2, threads=1).fit(iter(texts)).vectors_
    )
    assert (vectors.words, vectors.counts.tolist()) == (["bank"], [3])
    assert vectors["Bank"] == pytest.approx(
        np.mean([states(t)[-1, 2] for t in texts[:2]], 0), abs=1e-5
    )


def test_the_embedding_table_becomes_vectors(bert, tmp_path):
    folder, model, _ = bert
    vectors = Vectors.from_transformer(folder)
    assert vectors.words == PIECES
    assert np.array_equal(vectors.matrix, model.get_input_embeddings().weight.detach()[:11])
    assert Vectors.from_transformer(folder, whole_words=True).words == [
        "the",
        "bank",
        "river",
        "money",
        ".",
    ]
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES))
    with pytest.raises(InputError, match="cannot load the transformer"):
        Vectors.from_transformer(tmp_path)
