"""SentencePiece's .model files, which are protocol buffers."""

import base64
from collections.abc import Callable
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from firth.core.strings import Strings
from firth.errors import InputError
from firth.subword.alphabet import SPACE
from firth.subword.description import Description
from firth.subword.formats.components import added_token, replace, strip_spaces, unmark_spaces
from firth.subword.formats.splits import all_splits

_NORMAL, _UNKNOWN, _CONTROL, _USER, _UNUSED, _BYTE = range(1, 7)
_UNIGRAM, _BPE, _WORD, _CHARACTER = range(1, 5)

# For each message, the fields that matter here: number, name, type and default.
_SCHEMA = {
    "Piece": [(1, "text", "bytes", ""), (2, "score", "float", ""), (3, "kind", "int32", "1")],
    "Trainer": [
        (3, "model", "int32", "1"),
        (24, "space_last", "bool", ""),
        (35, "byte_fallback", "bool", ""),
        (44, "unknown_text", "string", " \u2047 "),
    ],
    "Normalizer": [
        (2, "charsmap", "bytes", ""),
        (3, "dummy_prefix", "bool", "true"),
        (4, "collapse", "bool", "true"),
        (5, "escape", "bool", "true"),
    ],
    "Model": [
        (1, "pieces", "Piece", ""),
        (2, "trainer", "Trainer", ""),
        (3, "normalizer", "Normalizer", ""),
        (5, "denormalizer", "Normalizer", ""),
    ],
}


@cache
def _model_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="sentencepiece.proto")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for number, label, kind, default in fields:
            field = message.field.add(name=label, number=number, default_value=default or None)
            field.label = field.LABEL_REPEATED if label == "pieces" else field.LABEL_OPTIONAL
            if kind in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


def _parse(data: bytes) -> tuple[Any, list[tuple[str, float, int]]]:
    """The message, and the text, score and kind of each piece."""
    from google.protobuf.message import DecodeError

    try:
        message = _model_class().FromString(data)
        entries = [(piece.text.decode(), piece.score, piece.kind) for piece in message.pieces]
    except (DecodeError, UnicodeDecodeError):
        raise InputError(
            f"this SentencePiece model is damaged, or cut off at byte {len(data):,}"
        ) from None
    if not message.HasField("trainer") or not message.HasField("normalizer"):
        raise InputError(f"this SentencePiece model is cut off after piece {len(entries):,}")
    return message, entries


def read_vocabulary(
    data: bytes, arrange: Callable[[list[list[Any]]], list[list[Any]]]
) -> Description:
    """What transformers takes from a model, whose pieces `arrange` may add to and renumber."""
    message, entries = _parse(data)
    scored = arrange([[piece, score] for piece, score, _ in entries])
    ids = {piece: number for number, (piece, _) in enumerate(scored)}
    model: Description = {"type": "Unigram", "vocab": scored}
    charsmap, kept_whole = message.normalizer.charsmap, [_CONTROL]
    if message.trainer.model != _UNIGRAM:
        pieces = list(ids)
        _, lefts, rights = all_splits(Strings.encode(pieces))
        merges = [[pieces[a], pieces[b]] for a, b in zip(lefts, rights, strict=True)]
        model, charsmap = {"type": "BPE", "vocab": ids, "merges": merges}, b""
        kept_whole.append(_USER)
    added = [
        added_token(ids[piece], piece, special=kind == _CONTROL)
        for piece, _, kind in entries
        if kind in kept_whole and piece in ids
    ]
    normalizer = _precompiled(charsmap) if charsmap else None
    return {"added_tokens": added, "normalizer": normalizer, "model": model}


def read(data: bytes) -> Description:
    """A tokenizer that encodes as SentencePiece does."""
    message, entries = _parse(data)
    kinds = np.array([entry[2] for entry in entries], int)
    of_kind = {kind: np.flatnonzero(kinds == kind).tolist() for kind in range(1, 7)}
    if len(of_kind[_UNKNOWN]) != 1:
        raise InputError(
            f"a SentencePiece model has one unknown piece, not {len(of_kind[_UNKNOWN])}"
        )
    pieces, trainer = [entry[0] for entry in entries], message.trainer
    unknown = of_kind[_UNKNOWN][0]

    added = [added_token(number, pieces[number]) for number in of_kind[_CONTROL]]
    model: Description = {"dialect": "sentencepiece", "byte_fallback": trainer.byte_fallback}
    if trainer.model == _UNIGRAM:
        hidden = np.flatnonzero((kinds != _NORMAL) & (kinds != _USER)).tolist()
        model |= {
            "type": "Unigram",
            "unk_id": unknown,
            "hidden": hidden,
            "favoured": of_kind[_USER],
        }
        model["vocab"] = [[piece, score] for piece, score, _ in entries]
    elif trainer.model in (_BPE, _CHARACTER) and not of_kind[_UNUSED]:
        model |= {"type": "BPE", "unk_token": pieces[unknown], "fuse_unk": True}
        model["vocab"] = {piece: number for number, piece in enumerate(pieces)}
        if len(model["vocab"]) < len(pieces):
            twice = next(n for n, piece in enumerate(pieces) if model["vocab"][piece] != n)
            raise InputError(f"piece {twice}, {pieces[twice]!r}, is listed twice")
        scores = np.array([entry[1] for entry in entries])
        model |= _merges(pieces, scores, (kinds == _NORMAL) & (trainer.model == _BPE))
        flags = {"special": False, "normalized": True, "verbatim": True}
        added += [added_token(number, pieces[number], **flags) for number in of_kind[_USER]]
    else:
        kind = "word models" if trainer.model == _WORD else "BPE models with unused pieces"
        raise InputError(f"SentencePiece's {kind} are not supported")

    protected = [pieces[number] for number in of_kind[_USER]]
    return {
        "added_tokens": sorted(added, key=lambda token: token["id"]),
        "normalizer": _normalizer(message.normalizer, protected, trainer.space_last),
        "decoder": _decoder(message, pieces[unknown]),
        "model": model,
    }


def _merges(pieces: list[str], scores: Any, usable: Any) -> Description:
    """The merges that a BPE model implies.

    Any two pieces or characters merge if their result is a piece, and its score gives their rank.
    """
    characters = set("".join(compress(pieces, usable)))
    unlisted = sorted(characters.difference(pieces))
    pieces, usable = pieces + unlisted, np.r_[usable, np.ones(len(unlisted), bool)]
    wholes, lefts, rights = all_splits(Strings.encode(pieces))
    kept = np.flatnonzero(usable[wholes] & usable[lefts] & usable[rights])
    kept = kept[np.argsort(-scores[wholes[kept]], kind="stable")]
    pairs = zip(lefts[kept].tolist(), rights[kept].tolist(), strict=True)
    ranks = np.unique(-scores[wholes[kept]], return_inverse=True)[1]
    model = {"merges": [[pieces[a], pieces[b]] for a, b in pairs], "merge_ranks": ranks.tolist()}
    return model | {"unlisted": unlisted} if unlisted else model


def _precompiled(charsmap: bytes) -> Description:
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}


def _normalizer(rules: Any, protected: list[str], space_last: bool) -> Description:
    mark = SPACE if rules.escape else " "
    steps: list[Description] = []
    if rules.charsmap:
        steps.append(_precompiled(rules.charsmap) | {"longest_match": True, "protected": protected})
    if rules.collapse:
        steps.append(replace(rf"\A +|[ {mark}]+\z", "", "Regex"))
        steps.append(replace(" {2,}", " ", "Regex") | {"from_first": True})
    if rules.dummy_prefix:
        steps.append(
            {"type": "Append", "append": mark}
            if space_last
            else {"type": "Prepend", "prepend": mark}
        )
    if rules.escape:
        steps.append(replace(" ", SPACE))
    return {"type": "Sequence", "normalizers": steps}


def _decoder(message: Any, unknown: str) -> Description:
    """The description of the decoder.

    The nearest that tokenizers can come, and beside it what firth needs to be exact.
    """
    rules = message.normalizer
    decoder: Description = {
        "type": "Sequence",
        "decoders": [*unmark_spaces(), strip_spaces(int(rules.dummy_prefix))],
        "sentencepiece": {
            "unknown": unknown,
            "unknown_text": message.trainer.unknown_text,
            "strips_one": rules.dummy_prefix,
            "strips_all": rules.collapse,
        },
    }
    if message.denormalizer.charsmap:
        decoder["normalizer"] = _normalizer(message.denormalizer, [], False)
    return decoder
