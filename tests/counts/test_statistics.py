import numpy as np
import pytest

import firth


def test_a_small_text():
    found = firth.text_statistics(["The cat, the dog.", "", "the cat sat"])
    assert (found.documents, found.tokens, found.types, found.seen_once) == (3, 7, 4, 2)
    assert found.type_token_ratio == 4 / 7
    assert [found.coverage(size) for size in (0, 1, 2, 9)] == [0, 3 / 7, 5 / 7, 1]
    assert found.growth(range(1, 8)).types.tolist() == [1, 2, 2, 3, 3, 3, 4]


def test_growth_across_blocks_and_the_fits(monkeypatch):
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 5000)
    words = [f"w{rank}" for rank in range(1, 201) for _ in range(round(5000 / rank))]
    np.random.default_rng(0).shuffle(words)
    found = firth.text_statistics([" ".join(words)])
    assert (found.documents, found.tokens) == (1, len(words))
    tokens, types = found.growth()
    assert types.tolist() == [len(set(words[:count])) for count in tokens]
    assert found.zipf == pytest.approx((5000, -1, 1), rel=0.01)
    assert firth.text_statistics([" ".join(map(str, range(5000)))]).heaps == pytest.approx(
        (1, 1, 1)
    )


def test_too_little_text():
    assert firth.text_statistics(["one"]).to_dict()["zipf"] is None
    with pytest.raises(firth.InputError, match="no words"):
        firth.text_statistics(["..."])
