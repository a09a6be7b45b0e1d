"""tiktoken's files: a line of base64 and a rank for each token, and nothing else."""

import base64
import binascii
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from firth.core.strings import Strings
from firth.errors import InputError
from firth.subword.alphabet import ALPHABET, raw_strings, visible
from firth.subword.compiled import CompiledTokenizer
from firth.subword.description import MAX_ID, Description, JsonObject, steps
from firth.subword.formats.components import LoadOptions, added_token, byte_level, split
from firth.subword.formats.splits import all_splits
from firth.subword.models.bpe import BPE
from firth.subword.models.merging import Merges, merge_words
from firth.subword.models.spelling import Symbols
from firth.subword.patterns import PATTERNS, to_oniguruma

_END, _PROMPT = "<|endoftext|>", "<|endofprompt|>"
_GPT2 = "gpt2", {_END: 50256}
_INFILL = {f"<|fim_{name}|>": 100258 + n for n, name in enumerate(["prefix", "middle", "suffix"])}

# By the start of the SHA-256 of the file, as OpenAI writes it: r50k, p50k, cl100k and o200k.
_KNOWN = {
    "306cd27f03c1a714": _GPT2,
    "94b5ca7dff4d0076": _GPT2,
    "223921b76ee99bde": ("cl100k", {_END: 100257, **_INFILL, _PROMPT: 100276}),
    "446a9538cb6c348e": ("o200k", {_END: 199999, _PROMPT: 200018}),
}


def read(data: bytes, options: LoadOptions) -> Description:
    tokens, ranks = _parse(data)
    known = _KNOWN.get(_digest(data)) or _KNOWN.get(_digest(_lines(tokens, ranks)))
    pattern, special = known or (None, {})
    if options.pattern is not None:
        pattern = options.pattern
    if pattern is None:
        raise InputError(
            f"a tiktoken file holds no split pattern, and this one of {len(tokens):,} tokens is "
            "not well known, or is cut off; set pattern to a regular expression or to one of "
            + ", ".join(PATTERNS)
        )
    special = special if options.special_tokens is None else dict(options.special_tokens)
    return describe(tokens, ranks, pattern, special)


def describe(
    tokens: list[bytes], ranks: list[int], pattern: str, special: Mapping[str, int]
) -> Description:
    """A tokenizer that encodes as tiktoken does, given its tokens in the order of their ranks."""
    pieces = list(map(visible, tokens))
    vocabulary = dict(zip(pieces, ranks, strict=True))
    if len(vocabulary) < len(pieces):
        twice = next(n for n, piece in enumerate(pieces) if vocabulary[piece] != ranks[n])
        raise InputError(f"the token {tokens[twice]!r} of rank {ranks[twice]} is listed twice")
    if lacking := [byte for byte, piece in enumerate(ALPHABET) if piece not in vocabulary]:
        raise InputError(
            f"there is no token for the byte 0x{lacking[0]:02X}; the file may be cut off"
        )
    if clashing := special.keys() & vocabulary.keys():
        raise InputError(f"the special token {min(clashing)!r} is also an ordinary token")
    lefts, rights = _merges(Strings.from_bytes(tokens))
    # tiktoken drops what the pattern does not match. The named patterns match everything.
    splitter = (
        split(PATTERNS[pattern])
        if pattern in PATTERNS
        else split(to_oniguruma(pattern), "Removed", True)
    )
    return {
        "added_tokens": [added_token(number, content) for content, number in special.items()],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [splitter, byte_level(False)]},
        "decoder": byte_level(),
        "model": {
            "type": "BPE",
            "dialect": "tiktoken",
            "ignore_merges": len(lefts) + 256 + (b"" in tokens) < len(tokens),
            "vocab": vocabulary | dict(special),
            "merges": [f"{pieces[a]} {pieces[b]}" for a, b in zip(lefts, rights, strict=True)],
        },
    }


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _lines(tokens: list[bytes], ranks: list[int]) -> bytes:
    pairs = zip((base64.b64encode(token) or b"=" for token in tokens), ranks, strict=True)
    return b"".join(b"%s %d\n" % pair for pair in pairs)


def _parse(data: bytes) -> tuple[list[bytes], list[int]]:
    """The tokens and their ranks, by rank."""
    tokens, ranks = [], []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            token, rank = line.split()
            # Whisper's last token is empty, and is written as padding alone.
            tokens.append(b"" if token == b"=" else binascii.a2b_base64(token, strict_mode=True))
            ranks.append(int(rank))
        except ValueError:
            if line.strip():
                raise InputError(f"line {number} is not base64 and a rank: {line[:40]!r}") from None
    order = np.argsort(
        np.array([min(max(rank, -1), MAX_ID + 1) for rank in ranks]), kind="stable"
    ).tolist()
    tokens, ranks = [tokens[n] for n in order], [ranks[n] for n in order]
    if ranks and not 0 <= ranks[0] <= ranks[-1] <= MAX_ID:
        raise InputError(
            f"the rank {ranks[0] if ranks[0] < 0 else ranks[-1]} is not from 0 to {MAX_ID:,}"
        )
    if len(set(ranks)) < len(ranks):
        raise InputError(f"two tokens have the rank {ranks[int(np.argmin(np.diff(ranks)))]}")
    return tokens, ranks


def _merges(tokens: Strings) -> tuple[list[int], list[int]]:
    """The merges that tiktoken can make with tokens in order of rank, as their positions.

    It merges any two parts whose result is a token. But the bytes of a token merge in the same
    order wherever they stand, so only one split of each is ever used: the last in its own encoding.
    """
    wholes, lefts, rights = all_splits(tokens)
    singles = np.flatnonzero(np.diff(tokens.offsets) == 1)
    by_byte = np.empty(256, np.int32)
    by_byte[tokens.data[tokens.offsets[singles]]] = singles
    halves = merge_words(
        Merges.of(lefts, rights, wholes, wholes), Symbols.of_bytes(by_byte), tokens, 2
    )
    firsts = halves.offsets[:-1][halves.lengths == 2]
    return halves.values[firsts].tolist(), halves.values[firsts + 1].tolist()


def write(compiled: CompiledTokenizer) -> tuple[bytes, list[str]]:
    """The file, and what it leaves out."""
    model, root = compiled.model, JsonObject(compiled.description)
    splits = steps(compiled.description, "pre_tokenizer")
    if not isinstance(model, BPE) or not model.reads_bytes or not model.has_all_bytes:
        raise InputError("a tiktoken file holds only a byte-level BPE with a token for every byte")
    if compiled.words.normalizers or splits[-1].get("add_prefix_space", True):
        raise InputError("a tiktoken file cannot express a normalizer or an added space")
    if len(compiled.words.pretokenizers) > 1 or (len(splits) > 1 and "pattern" not in splits[0]):
        raise InputError("a tiktoken file cannot express more than one split pattern")
    if any(not t.special for t in compiled.added):
        raise InputError("a tiktoken file cannot express added tokens that are not special")

    pieces = {n: p for n, p in sorted(model.pieces().items()) if p not in compiled.special}
    strings, valid = raw_strings(Strings.encode(list(pieces.values())))
    ids = np.array(list(pieces))
    reached = model.reaches(strings, True, ids) & valid
    if (lacking := np.flatnonzero(~reached)).size and not root.child("model").get(
        "ignore_merges", bool, False
    ):
        raise InputError(
            f"a tiktoken file cannot express {pieces[ids[lacking[0]]]!r}, "
            "a token that no merge arrives at"
        )
    lefts, rights = (ids[half] for half in _merges(strings))
    if not model.merges_as(lefts, rights):
        raise InputError(
            "a tiktoken file cannot express these merges, as their order is not that of their ids"
        )
    data = _lines(strings.to_bytes(), list(pieces))
    return data, _left_out(compiled, splits, _KNOWN.get(_digest(data)))


def _left_out(compiled: CompiledTokenizer, splits: list[Description], known: Any) -> list[str]:
    pattern = PATTERNS["gpt2"] if compiled.words.pretokenizers else r"[\s\S]+"
    if len(splits) > 1:
        pattern = splits[0]["pattern"].get("Regex") or splits[0]["pattern"]["String"]
    left_out = ["the template's tokens"] * any(compiled.template.edges())
    if not known or pattern != PATTERNS[known[0]]:
        name = next((name for name, value in PATTERNS.items() if value == pattern), pattern)
        left_out.append(f"the split pattern (load it with pattern={name!r})")
    if compiled.special != (known[1] if known else {}):
        left_out.append("the special tokens")
    return left_out
