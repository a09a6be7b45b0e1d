"""Pieces of descriptions that several formats need."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from firth.errors import InputError, check_choice
from firth.subword.alphabet import ALPHABET, SPACE
from firth.subword.description import STAGES, Description

Unit = Literal["bytes", "characters", "words"]

UNKNOWN = "<unk>"
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
"""What transformers calls the special tokens, as in `bos_token`."""


class LoadOptions(NamedTuple):
    """What some formats leave for the user to say."""

    pattern: str | None = None
    special_tokens: Mapping[str, int] | None = None
    lowercase: bool | None = None


def added_token(number: int, content: str, **flags: bool) -> Description:
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": number, "content": content, **plain, "special": True, **flags}


def byte_level(use_regex: bool = True, add_prefix_space: bool = False) -> Description:
    flags = {"add_prefix_space": add_prefix_space, "trim_offsets": False, "use_regex": use_regex}
    return {"type": "ByteLevel", **flags}


def split(pattern: str, behaviour: str = "Isolated", invert: bool = False) -> Description:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behaviour, "invert": invert}


def replace(old: str, new: str, kind: Literal["String", "Regex"] = "String") -> Description:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def strip_spaces(leading: int) -> Description:
    """The decoder that takes off the spaces which a normalizer has prepended."""
    return {"type": "Strip", "content": " ", "start": leading, "stop": 0}


def unmark_spaces(byte_fallback: bool = True) -> list[Description]:
    """The decoders of SentencePiece's style."""
    return [replace(SPACE, " "), *[{"type": "ByteFallback"}] * byte_fallback, {"type": "Fuse"}]


def metaspace(scheme: str, split: bool = True, mark: str = SPACE) -> Description:
    return {"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme, "split": split}


def sequence(stage: str, steps: list[Description]) -> Description | None:
    """Any number of steps as one stage."""
    return {"type": "Sequence", STAGES[stage]: steps} if steps[1:] else next(iter(steps), None)


def template(
    single: list[tuple[str, int]], pair: list[tuple[str, int]], ids: Mapping[str, int]
) -> Description:
    """Each item is `$A`, `$B` or a token, with its type id."""
    tokens = {}

    def item(name: str, type_id: int) -> Description:
        if name in ("$A", "$B"):
            return {"Sequence": {"id": name[1], "type_id": type_id}}
        tokens[name] = {"id": name, "ids": [ids[name]], "tokens": [name]}
        return {"SpecialToken": {"id": name, "type_id": type_id}}

    forms = {"single": [item(*i) for i in single], "pair": [item(*i) for i in pair]}
    return {"type": "TemplateProcessing", **forms, "special_tokens": tokens}


def describe_plain(unit: Unit, pieces: Iterable[str]) -> Description:
    check_choice("unit", unit, ["bytes", "characters", "words"])
    given = list(pieces)
    if unit == "bytes":
        if given:
            raise InputError("a tokenizer of bytes takes no pieces")
        model = {"type": "BPE", "vocab": {c: byte for byte, c in enumerate(ALPHABET)}, "merges": []}
        return {"pre_tokenizer": byte_level(False), "decoder": byte_level(), "model": model}
    vocabulary = {piece: n for n, piece in enumerate(dict.fromkeys([UNKNOWN, *given]))}
    model = {"vocab": vocabulary, "unk_token": UNKNOWN}
    if unit == "words":
        return {
            "pre_tokenizer": {"type": "WhitespaceSplit"},
            "model": {"type": "WordLevel", **model},
        }
    if long := [piece for piece in given if len(piece) != 1]:
        raise InputError(f"{long[0]!r} is not one character")
    return {"decoder": {"type": "Fuse"}, "model": {"type": "BPE", **model, "merges": []}}
