"""Pruned vocabularies, and the embeddings with which a model takes up a changed one."""

import numpy as np
import pytest

from firth import InputError, Tokenizer
from reference_tokenizers import ours, real_texts, trained_sentencepiece


def load(name):
    if name in ("bpe", "unigram"):
        return Tokenizer.load(trained_sentencepiece(model_type=name, byte_fallback=True))
    return ours(name)


def pieces(tokenizer, texts):
    return [tokenizer.pieces[number] for number in tokenizer.encode_batch(texts).values]


@pytest.mark.parametrize("name", ["roberta", "bert", "t5", "bpe", "unigram"])
def test_pruning_keeps_the_pieces_of_the_corpus(name):
    tokenizer, texts = load(name), real_texts()[:20]
    pruned = tokenizer.prune(texts)
    assert pieces(pruned, texts) == pieces(tokenizer, texts)
    assert pruned.vocab_size < 0.9 * tokenizer.vocab_size
    old_ids = pruned.initial_embeddings(tokenizer, np.arange(float(tokenizer.vocab_size)))
    assert [tokenizer.pieces[int(number)] for number in old_ids] == list(pruned.pieces)
    assert (np.diff(old_ids) > 0).all()

    small = tokenizer.prune(texts, 600)
    assert small.vocab_size == 600
    assert small.special_tokens.keys() == tokenizer.special_tokens.keys()
    decoded = [t.decode_batch(t.encode_batch(texts)) for t in (small, tokenizer)]
    assert decoded[0] == decoded[1]


def test_pruned_bpe_can_make_each_of_its_pieces():
    small = ours("gpt2").prune(real_texts()[:20], 700)
    assert len(small.to_dict()["model"]["merges"]) == 700 - 257
    with pytest.raises(InputError, match="vocab_size"):
        small.prune(["a"], 200)
    with pytest.raises(InputError, match="empty"):
        small.prune([""])


@pytest.mark.parametrize("name", ["gpt2", "bert", "t5", "bpe"])
def test_a_new_piece_starts_at_the_mean_of_its_old_ones(name):
    old = load(name)
    new = old.extend(["etxeetan etxeetan"] * 9, 2)
    table = np.random.default_rng(0).normal(size=(old.vocab_size + 3, 4)).astype(np.float32)
    rows = new.initial_embeddings(old, table)
    assert (rows.shape, rows.dtype) == ((new.vocab_size, 4), np.float32)
    assert np.array_equal(rows[: old.vocab_size], table[:-3])
    before, after = (t.tokenize("a etxeetan", False) for t in (old, new))
    assert max(after.ids) >= old.vocab_size
    for number, (start, end) in zip(after.ids, after.offsets, strict=True):
        spans = zip(before.ids, before.offsets, strict=True)
        within = [n for n, span in spans if start <= span[0] and span[1] <= end]
        if number >= old.vocab_size:
            assert np.allclose(rows[number], table[within].mean(axis=0), atol=1e-6)


def test_embeddings_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="50,257 ids"):
        ours("gpt2").initial_embeddings(ours("gpt2"), np.zeros((9, 2)))
    with pytest.raises(InputError, match="spell their pieces differently"):
        ours("bert").initial_embeddings(ours("gpt2"), np.zeros((50257, 2)))
