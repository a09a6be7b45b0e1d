import pytest
import tokenizers

from firth import InputError
from reference_tokenizers import hub_file, ours, real_texts


@pytest.mark.parametrize("name", ["bert", "roberta"])
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize(
    ("paired", "truncate", "stride"),
    [(False, "longest_first", 3), (True, "longest_first", 0), (True, "only_second", 4)],
)
def test_as_tokenizers(name, side, paired, truncate, stride):
    texts = [
        text[: n % 40 if paired and stride else 3 * n] for n, text in enumerate(real_texts()[:80])
    ]
    pairs = [text[:150] for text in real_texts()[80:160]] if paired else None
    tokenizer, peer = ours(name), tokenizers.Tokenizer.from_file(str(hub_file(name)))
    peer.enable_truncation(33, stride=stride, strategy=truncate, direction=side)
    pad_id = tokenizer.special_tokens.get("<pad>", 0)
    peer.enable_padding(direction=side, pad_id=pad_id, pad_to_multiple_of=8)
    encodings = peer.encode_batch(list(zip(texts, pairs, strict=True)) if paired else texts)
    expected = [
        (n, row) for n, e in enumerate(encodings) for row in [e, *e.overflowing * bool(stride)]
    ]

    settings = {"max_length": 33, "truncate": truncate, "stride": stride, "pad_multiple": 8}
    settings |= {"truncate_side": side, "pad_side": side}
    made = tokenizer.prepare(texts, pairs, offsets=True, **settings)
    assert made.sources.tolist() == [source for source, _ in expected]
    for field in ("ids", "attention_mask", "type_ids"):
        assert getattr(made, field).tolist() == [getattr(row, field) for _, row in expected]
    assert made.offsets.tolist() == [list(map(list, row.offsets)) for _, row in expected]
    plain = tokenizer.prepare(texts, pairs, **settings)
    assert plain.ids.tolist() == made.ids.tolist()
    assert plain.offsets is None


def test_truncation_is_visible():
    assert ours("bert").prepare(["cat " * 300, "a"], max_length=128).truncated.tolist() == [174, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no padding token"),
        ({"pad_id": 0, "pad_to": 2}, "more than pad_to"),
        ({"max_length": 2, "stride": 2}, "stride must be under"),
        ({"pairs": ["a"]}, "2 texts but 1 pairs"),
        ({"pairs": ["a", "a"], "max_length": 3, "truncate": "only_second"}, "pair 0 cannot be cut"),
    ],
)
def test_impossible_settings(settings, message):
    with pytest.raises(InputError, match=message):
        ours("gpt2").prepare(["one two three", "one"], **settings)
