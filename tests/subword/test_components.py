"""Each component that tokenizer.json can name does what it does in tokenizers."""

import json
from functools import cache

import pytest
import tokenizers
from tokenizers import AddedToken, Regex, decoders, models, processors, trainers
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

from firth import Tokenizer
from firth.core.strings import Strings
from firth.subword.patterns import PATTERNS, from_oniguruma
from firth.subword.pipeline.split import Split
from firth.subword.splitter import PreTokenizer
from reference_tokenizers import (
    assert_as_tokenizers,
    assert_same,
    hub_file,
    random_texts,
    real_texts,
)
from reference_unicode import EVERYTHING

TEXTS = random_texts(700, seed=1)
BEHAVIOURS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]


def both(peer):
    return Tokenizer.from_dict(json.loads(peer.to_str())), peer


def spelling_out(normalizer=None, pre_tokenizer=None):
    """A token for each byte shows all that the other components do."""
    vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)}
    peer = tokenizers.Tokenizer(models.BPE(vocabulary, [], byte_fallback=True))
    peer.normalizer, peer.pre_tokenizer = normalizer, pre_tokenizer
    peer.decoder = decoders.ByteFallback()
    return peer


NORMALIZERS = {
    **{kind.__name__: kind() for kind in (n.NFC, n.NFD, n.NFKC, n.NFKD, n.Lowercase, n.Nmt)},
    "accents": n.Sequence([n.NFD(), n.StripAccents()]),
    "bert": n.BertNormalizer(),
    "bert-accents": n.BertNormalizer(False, False, True, False),
    "bytes": n.ByteLevel(),
    "strip": n.Strip(),
    "strip-left": n.Strip(right=False),
    "llama": n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")]),
    "replace": n.Sequence(
        [n.Replace("...", "…"), n.Replace("a", "a long text" * 9), n.Replace("e", "")]
    ),
    "collapse": n.Replace(Regex(" {2,}"), " "),
    "look-behind": n.Replace(Regex(r"(?<=\d)\d"), "#"),
}


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizers(name):
    assert_as_tokenizers(*both(spelling_out(NORMALIZERS[name])), TEXTS)


def pieces(description, texts):
    data, starts, ends, offsets = PreTokenizer(description).split(Strings.encode(texts))
    content = data.tobytes()
    found = [content[a:b].decode() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    return [found[offsets[row] : offsets[row + 1]] for row in range(len(texts))]


@pytest.mark.parametrize("name", ["NFKC", "NFD", "Lowercase", "accents", "bert", "precompiled"])
def test_normalizers_on_every_character(name):
    normalizer = (
        NORMALIZERS.get(name) or tokenizers.Tokenizer.from_file(str(hub_file("t5"))).normalizer
    )
    texts = [
        EVERYTHING[at : at + 64] for at in [*range(0, 0x32000, 64), *range(0xDF800, 0xDFA00, 64)]
    ]
    found = pieces({"normalizer": json.loads(normalizer.__getstate__())}, texts)
    assert_same(texts, map("".join, found), map(normalizer.normalize_str, texts))


PRETOKENIZERS = {
    "bert": p.BertPreTokenizer(),
    "whitespace": p.Whitespace(),
    "whitespace-split": p.WhitespaceSplit(),
    "delimiter": p.CharDelimiterSplit("."),
    "digits": p.Digits(),
    "fixed": p.FixedLength(3),
    "scripts": p.UnicodeScripts(),
    "byte-level": p.ByteLevel(),
    "byte-level-twice": p.Sequence([p.Digits(True), p.ByteLevel(), p.Punctuation()]),
    "metaspace": p.Metaspace(),
    "metaspace-first": p.Metaspace(prepend_scheme="first", split=False),
    "metaspace-never": p.Metaspace("_", "never"),
    "words-first": p.Sequence([p.WhitespaceSplit(), p.Metaspace(prepend_scheme="first")]),
    **{f"punctuation-{how}": p.Punctuation(how) for how in BEHAVIOURS},
    **{f"inverted-{how}": p.Split(Regex(r"\w|\.+"), how, invert=True) for how in BEHAVIOURS},
    **{f"backtracking-{how}": p.Split(Regex(r"(.)\1|\b\d"), how) for how in BEHAVIOURS},
    **{name: p.Split(Regex(pattern), "isolated") for name, pattern in PATTERNS.items()},
    "literal": p.Split("...", "isolated"),
    "empty-matches": p.Split(Regex(r"(?=(\d{3})+(?!\d))"), "isolated"),
    "dialect": p.Split(Regex(r"\d{2}+|^\h|[\x{4e00}-\x{9fff}||]$|\p{^L}\z|(?m:a.)"), "isolated"),
}


@pytest.mark.parametrize("name", PRETOKENIZERS)
def test_pretokenizers(name):
    assert_as_tokenizers(*both(spelling_out(None, PRETOKENIZERS[name])), TEXTS)


@pytest.mark.parametrize("name", ["bert", "whitespace", "digits", "llama3"])
def test_pretokenizers_on_every_character(name):
    splitter = PRETOKENIZERS[name]
    texts = ["a".join(EVERYTHING[at : at + 64]) for at in range(0, 0x1F800, 64)]
    expected = [[piece for piece, _ in splitter.pre_tokenize_str(text)] for text in texts]
    assert_same(
        texts, pieces({"pre_tokenizer": json.loads(splitter.__getstate__())}, texts), expected
    )


@pytest.mark.parametrize("name", PATTERNS)
def test_well_known_patterns_are_compiled(name):
    assert Split(from_oniguruma(PATTERNS[name])).automaton


@cache
def trained(kind):
    fallback = [f"<0x{byte:02X}>" for byte in range(256)]
    settings = {"vocab_size": 900, "show_progress": False, "special_tokens": ["<unk>", "<pad>"]}
    marks = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
    bpe = trainers.BpeTrainer(limit_alphabet=80, **settings)
    model, trainer = {
        "bpe": (models.BPE(unk_token="<unk>", fuse_unk=True), bpe),
        "bpe-dropping": (models.BPE(), bpe),
        "bpe-marks": (
            models.BPE(unk_token="<unk>", **marks),
            trainers.BpeTrainer(limit_alphabet=80, **settings, **marks),
        ),
        "wordpiece": (
            models.WordPiece(unk_token="<unk>", max_input_chars_per_word=7),
            trainers.WordPieceTrainer(limit_alphabet=80, **settings),
        ),
        "words": (models.WordLevel(unk_token="<unk>"), trainers.WordLevelTrainer(**settings)),
        "unigram": (models.Unigram(), trainers.UnigramTrainer(unk_token="<unk>", **settings)),
    }[kind.removesuffix("-fallback")]
    peer = tokenizers.Tokenizer(model)
    peer.pre_tokenizer = p.Metaspace()
    peer.train_from_iterator(real_texts()[:60] + real_texts()[500:520], trainer)
    description = json.loads(peer.to_str())
    if kind.endswith("-fallback"):
        vocabulary, description["model"]["byte_fallback"] = description["model"]["vocab"], True
        if isinstance(vocabulary, list):
            vocabulary += [[piece, 0.0] for piece in fallback]
        else:
            vocabulary |= {piece: len(vocabulary) + byte for byte, piece in enumerate(fallback)}
    return json.dumps(description)


MODELS = [
    "bpe",
    "bpe-dropping",
    "bpe-marks",
    "bpe-fallback",
    "wordpiece",
    "words",
    "unigram",
    "unigram-fallback",
]


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("splitter", [p.Metaspace(), p.Metaspace(split=False), p.ByteLevel()])
def test_models(kind, splitter):
    peer = tokenizers.Tokenizer.from_str(trained(kind))
    peer.pre_tokenizer = splitter
    assert_as_tokenizers(*both(peer), TEXTS[:300] + real_texts()[:40] + real_texts()[500:510])


def test_a_whole_word_that_merges_do_not_reach():
    description = json.loads(hub_file("gpt2").read_bytes())
    description["added_tokens"] = []
    word = p.ByteLevel(False).pre_tokenize_str("机器")[0][0]
    description["model"] |= {"ignore_merges": True, "type": "BPE"}
    description["model"]["vocab"] |= {"Ġfirthly": 50257, word: 50258, word[:3]: 50259}
    texts = [" firthly firthlyx", "机器", "机", "机器翻译机", "是机器"]
    assert_as_tokenizers(*both(tokenizers.Tokenizer.from_str(json.dumps(description))), texts)


DECODERS = {
    "word-piece": decoders.WordPiece("e"),
    "metaspace": decoders.Metaspace(),
    "metaspace-never": decoders.Metaspace(prepend_scheme="never"),
    "end-of-word": decoders.Sequence([decoders.ByteFallback(), decoders.BPEDecoder("e")]),
    "ctc": decoders.CTC("t", "▁"),
    "strip": decoders.Strip("▁", 1, 0),
    "regex": decoders.Replace(Regex("[aeiou]+"), r"\1"),
    "byte-level": decoders.ByteLevel(),
    "llama": decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1, 0),
        ]
    ),
}


@pytest.mark.parametrize("name", DECODERS)
def test_decoders(name):
    peer = tokenizers.Tokenizer.from_str(trained("bpe-fallback"))
    peer.decoder = DECODERS[name]
    tokenizer, _ = both(peer)
    rows = [row for row in tokenizer.encode_batch(TEXTS + real_texts()[:20]).tolist() if row]
    rows += [[0, *row[::-1], 1] for row in rows]
    assert_same(rows, tokenizer.decode_batch(rows), peer.decode_batch(rows))


@pytest.mark.parametrize("allow_special", [False, True])
def test_added_tokens(allow_special):
    peer = spelling_out(n.Lowercase(), p.Metaspace(prepend_scheme="first"))
    peer.add_tokens(
        [
            AddedToken("HELLO"),
            AddedToken("ing", single_word=True),
            AddedToken("..", lstrip=True, normalized=False),
            AddedToken("123", rstrip=True),
            AddedToken("中"),
        ]
    )
    peer.add_special_tokens(["1234", AddedToken("'ll", lstrip=True, rstrip=True)])
    assert_as_tokenizers(*both(peer), random_texts(), allow_special)


@pytest.mark.parametrize("spares_first", [False, True])
def test_offsets_are_trimmed(spares_first):
    peer = tokenizers.Tokenizer.from_file(str(hub_file("gpt2")))
    trimming = processors.ByteLevel(trim_offsets=True, add_prefix_space=spares_first)
    template = processors.TemplateProcessing("E $A E", special_tokens=[("E", 50256)])
    peer.pre_tokenizer, peer.post_processor = (
        p.ByteLevel(),
        processors.Sequence([trimming, template]),
    )
    assert_as_tokenizers(*both(peer), TEXTS)
