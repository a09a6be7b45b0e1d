"""Formats that are lists in text: vocab.txt, vocab.json with merges.txt, subword-nmt's codes."""

from collections.abc import Iterator, Mapping
from typing import Any

from firth.errors import InputError
from firth.subword.description import JsonObject
from firth.subword.formats.components import Description, added_token, byte_level, split
from firth.subword.models.base import BYTE_PIECES

END_OF_WORD = "</w>"

_BERT_TOKENS = {name: f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
_BPE_TOKENS = ["<|endoftext|>", "<s>", "</s>", "<pad>", "<unk>", "<mask>"]
_CONFIGURED = ["bos", "eos", *_BERT_TOKENS]


def read_wordpiece(text: str, config: JsonObject, lowercase: bool | None) -> Description:
    """Describe a vocab.txt.

    A line's number is its id, so a blank line inside counts, as it does in BERT.
    """
    lines = [line.rstrip() for line in _lines(text.rstrip("\r\n"))]
    vocabulary = {piece: number for number, piece in enumerate(lines)}
    names = {role: _configured(config, role) or token for role, token in _BERT_TOKENS.items()}
    if names["unk"] not in vocabulary:
        raise InputError(
            f"this is no tokenizer that firth knows: as a vocab.txt, "
            f"it would have a line {names['unk']}"
        )
    if lowercase is None:
        has_capitals = any(p.isascii() and p.isalpha() and not p.islower() for p in lines)
        lowercase = config.get("do_lower_case", bool, not has_capitals)
    template = None
    if names["cls"] in vocabulary and names["sep"] in vocabulary:
        edges = {role: [names[role], vocabulary[names[role]]] for role in ("cls", "sep")}
        template = {"type": "BertProcessing", **edges}
    return {
        "added_tokens": _added(vocabulary, list(names.values()), config),
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", bool, True),
            "strip_accents": config.fields.get("strip_accents"),
            "lowercase": lowercase,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": template,
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": names["unk"],
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocabulary,
        },
    }


def read_byte_level(vocabulary: dict[str, Any], merges: str, config: JsonObject) -> Description:
    """GPT-2's pair of files, or RoBERTa's if the vocabulary has its tokens."""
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
    prefix_space = config.get("add_prefix_space", bool, False)
    names = [*_BPE_TOKENS, *(_configured(config, role) for role in _CONFIGURED)]
    added, template = _added(vocabulary, names, config), None
    if {"<s>", "</s>", "<mask>"} <= vocabulary.keys():
        edges = {"cls": ["<s>", vocabulary["<s>"]], "sep": ["</s>", vocabulary["</s>"]]}
        template = {
            "type": "RobertaProcessing",
            **edges,
            "trim_offsets": True,
            "add_prefix_space": prefix_space,
        }
        added = [
            token | {"lstrip": token["lstrip"] or token["content"] == "<mask>"} for token in added
        ]
    return {
        "added_tokens": added,
        "pre_tokenizer": byte_level(add_prefix_space=prefix_space),
        "post_processor": template,
        "decoder": byte_level(),
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [pair for _, pair in pairs]},
    }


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


def _configured(config: JsonObject, role: str) -> str:
    name = f"{role}_token"
    if isinstance(config.fields.get(name), dict):
        return config.child(name).get("content", str)
    return config.get(name, str, "")


def _added(
    vocabulary: Mapping[str, int], names: list[str], config: JsonObject
) -> list[Description]:
    tokens = {
        name: added_token(vocabulary[name], name) for name in names if name and name in vocabulary
    }
    for number in config.get("added_tokens_decoder", dict, {}):
        entry = config.child("added_tokens_decoder").child(number)
        if not number.isdecimal():
            raise entry.error("", "is not named by an id")
        content = entry.get("content", str)
        tokens[content] = added_token(int(number), content) | dict(entry.fields)
    return sorted(tokens.values(), key=lambda token: (len(str(token["id"])), str(token["id"])))
