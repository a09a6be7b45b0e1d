"""Formats that are lists in text: vocab.txt, vocab.json with merges.txt, subword-nmt's codes."""

from collections.abc import Iterator, Mapping
from typing import Any

from firth.errors import InputError
from firth.subword.alphabet import BYTE_PIECES, END_OF_WORD
from firth.subword.description import Description
from firth.subword.formats.components import ROLES, split

_BPE_TOKENS = ["<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>"]


def read_wordpiece(text: str, unknown: str) -> Description:
    """The model of a vocab.txt.

    A line's number is its id, so a blank line inside counts, as it does in BERT.
    """
    lines = [line.rstrip() for line in _lines(text.rstrip("\r\n"))]
    vocabulary = {piece: number for number, piece in enumerate(lines)}
    if unknown not in vocabulary:
        raise InputError(
            f"this is no tokenizer that firth knows: as a vocab.txt, it would have a line {unknown}"
        )
    return {"model": {"type": "WordPiece", "vocab": vocabulary}}


def read_byte_level(vocabulary: dict[str, Any], merges: str) -> Description:
    """The model of a vocab.json and its merges.txt."""
    pairs = list(_pairs(merges, "merges.txt, line"))
    if "Ġ" not in vocabulary or f"a{END_OF_WORD}" in vocabulary:
        raise InputError(
            "this vocab.json is not GPT-2's kind of byte-level BPE; load the model's tokenizer.json"
        )
    for number, (left, right) in pairs:
        for piece in (left, right, left + right):
            if piece not in vocabulary:
                raise InputError(f"merges.txt, line {number}: {piece!r} is not in vocab.json")
    _check_whole(vocabulary, {left + right for _, (left, right) in pairs})
    return {"model": {"type": "BPE", "vocab": vocabulary, "merges": [pair for _, pair in pairs]}}


def implied_config(model: Description) -> dict[str, Any]:
    """The tokenizer_config.json that a vocabulary suggests, for one whose class nothing names."""
    vocabulary = model["vocab"]
    if model["type"] == "WordPiece":
        has_capitals = any(p.isascii() and p.isalpha() and not p.islower() for p in vocabulary)
        config: dict[str, Any] = {"tokenizer_class": "Bert", "do_lower_case": not has_capitals}
        return config | {f"{r}_token": None for r in ROLES if f"[{r.upper()}]" not in vocabulary}
    config = {"extra_special_tokens": [token for token in _BPE_TOKENS if token in vocabulary]}
    if {"<s>", "</s>", "<mask>"} <= vocabulary.keys():
        config |= {
            "tokenizer_class": "Roberta",
            "mask_token": {"content": "<mask>", "lstrip": True},
        }
        return config | {f"{r}_token": None for r in ("pad", "unk") if f"<{r}>" not in vocabulary}
    lacking = [] if _BPE_TOKENS[0] in vocabulary else ROLES
    return config | {"tokenizer_class": "GPT2"} | {f"{role}_token": None for role in lacking}


def _check_whole(vocabulary: Mapping[str, int], results: set[str]) -> None:
    """Refuse a list of merges that was cut short.

    Lost merges would give other ids and no error, but they leave their results behind.
    """
    for piece in vocabulary.keys() - results:
        if piece.startswith("Ġ") and piece[1:].isalpha() and piece.strip("Ġ"):
            raise InputError(
                f"merges.txt is cut off after {len(results):,} merges: none makes {piece!r}"
            )


def read_codes(text: str) -> Description:
    """Describe a codes file of subword-nmt.

    The file has no ids, so they are: bytes, for characters that it lacks; then its symbols.
    """
    header = _lines(text[:100])[0].split()
    version = " ".join(header[1:]) if header[:1] == ["#version:"] else "0.1"
    if version not in ("0.1", "0.2"):
        raise InputError(f"line 1: subword-nmt's codes of version {version!r} are not supported")
    pairs = list(dict.fromkeys((left, right) for _, (left, right) in _pairs(text, "line")))
    parts = [part for pair in pairs for part in pair]
    characters = sorted({c for part in parts for c in part.removesuffix(END_OF_WORD)})
    finals = [END_OF_WORD] if version == "0.1" else [c + END_OF_WORD for c in characters]
    pieces = dict.fromkeys([*BYTE_PIECES, *characters, *finals, *map("".join, pairs), *parts])
    return {
        "pre_tokenizer": split(r"[ \r\n]", "Removed"),
        "decoder": {
            "type": "Sequence",
            "decoders": [{"type": "ByteFallback"}, {"type": "BPEDecoder", "suffix": END_OF_WORD}],
        },
        "model": {
            "type": "BPE",
            "end_of_word_suffix": END_OF_WORD,
            "detached_suffix": version == "0.1",
            "byte_fallback": True,
            "vocab": {piece: number for number, piece in enumerate(pieces)},
            "merges": list(map(list, pairs)),
        },
    }


def _lines(text: str) -> list[str]:
    """The lines of a list.

    Not `splitlines`, which also ends lines at characters that pieces hold.
    """
    return text.split("\n" if "\n" in text else "\r")


def _pairs(text: str, label: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(_lines(text), 1):
        if (line := line.strip("\r ")) and not (number == 1 and line.startswith("#version")):
            if len(pair := line.split(" ")) != 2:
                raise InputError(
                    f"{label} {number}: expected two pieces and a space, not {line[:40]!r}"
                )
            yield number, pair
