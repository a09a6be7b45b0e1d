"""The decoders of tokenizer.json, as plain functions from pieces to pieces.

These define what decoding gives. `firth.subword.decoding` turns them into tables where it can.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from firth.subword.alphabet import END_OF_WORD, SPACE, fallback_byte, raw
from firth.subword.description import JsonObject
from firth.subword.normalizers import pattern_of
from firth.subword.pipeline.split import Split
from firth.subword.pretokenizers import prepend_scheme

Decoder = Callable[[list[str]], list[str]]

FIRST, LAST = 1, 2

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_TIDY = [" .", " ?", " !", " ,", " ' ", " n't", " 'm", " do not", " 's", " 've", " 're"]
_TIDIED = [(old, " don't" if old == " do not" else old.strip()) for old in _TIDY]


@dataclass(frozen=True)
class PieceWise:
    """Rewrites each piece alone. `cares` says for which of FIRST and LAST it does so otherwise."""

    rewrite: Callable[[str, int], str]
    cares: int = 0

    def __call__(self, pieces: list[str]) -> list[str]:
        last = len(pieces) - 1
        return [
            self.rewrite(p, FIRST * (n == 0) + LAST * (n == last)) for n, p in enumerate(pieces)
        ]


SPACED = PieceWise(lambda piece, position: piece if position & FIRST else f" {piece}", FIRST)


def fuse(pieces: list[str]) -> list[str]:
    return ["".join(pieces)]


def join_bytes(pieces: list[str]) -> list[str]:
    return [b"".join(map(raw, pieces)).decode(errors="replace")]


def read_fallback(pieces: list[str]) -> list[str]:
    """Turn byte pieces into text.

    A run of bytes that is not all valid becomes a U+FFFD for each.
    """
    decoded: list[str] = []
    for is_bytes, run in groupby(pieces, lambda piece: bool(fallback_byte(piece))):
        if not is_bytes:
            decoded += run
            continue
        data = b"".join(map(fallback_byte, run))
        try:
            decoded.append(data.decode())
        except UnicodeDecodeError:
            decoded += "\ufffd" * len(data)
    return decoded


@dataclass(frozen=True)
class SentencePiece:
    """Decodes as SentencePiece does, which no sequence of the other decoders quite matches."""

    unknown: str
    unknown_text: str
    strips_one: bool
    strips_all: bool

    def rewrite(self, piece: str, position: int) -> str:
        if piece == self.unknown:
            return self.unknown_text
        if position & FIRST and (self.strips_one or self.strips_all):
            piece = piece.removeprefix(SPACE)
        return piece.replace(SPACE, " ")

    def __call__(self, pieces: list[str]) -> list[str]:
        parts, position = [], FIRST
        for piece in pieces:
            parts.append(fallback_byte(piece) or self.rewrite(piece, position).encode())
            position *= self.strips_all and not parts[-1]
        return [_STRAY_BYTE.sub("\ufffd", b"".join(parts).decode(errors="surrogateescape"))]


def read_decoders(description: JsonObject) -> list[Decoder]:
    if description.fields.get("decoder") is None:
        return [SPACED]
    if "sentencepiece" in description.child("decoder").fields:
        node = description.child("decoder").child("sentencepiece")
        texts = node.get("unknown", str), node.get("unknown_text", str)
        return [SentencePiece(*texts, node.get("strips_one", bool), node.get("strips_all", bool))]
    return [node.build(_DECODERS) for node in description.components("decoder")]


def _tidy(text: str) -> str:
    if " " in text[1:] or text[1:2] in ".?!,'n":
        for old, new in _TIDIED:
            text = text.replace(old, new)
    return text


def _word_piece(node: JsonObject) -> Decoder:
    prefix, tidy = node.get("prefix", str, "##"), node.get("cleanup", bool, True)

    def rewrite(piece: str, position: int) -> str:
        if not position & FIRST:
            piece = piece[len(prefix) :] if piece.startswith(prefix) else f" {piece}"
        return _tidy(piece) if tidy else piece

    return PieceWise(rewrite, FIRST)


def _metaspace(node: JsonObject) -> Decoder:
    mark, first = node.character("replacement"), " " * (prepend_scheme(node) == "never")
    return PieceWise(
        lambda piece, position: piece.replace(mark, first if position & FIRST else " "), FIRST
    )


def _end_of_word(node: JsonObject) -> Decoder:
    suffix = node.get("suffix", str, END_OF_WORD)
    return PieceWise(
        lambda piece, position: piece.replace(suffix, "" if position & LAST else " "), LAST
    )


def _replace(node: JsonObject) -> Decoder:
    old, new = node.child("pattern").get("String", str, ""), node.get("content", str)
    if old:
        return PieceWise(lambda piece, _: piece.replace(old, new))
    matches = Split(pattern_of(node), keep_empty=True)

    def rewrite(piece: str, _: int) -> str:
        edges = [0, *(edge for span in matches.divide(piece) for edge in span), len(piece)]
        return (
            new.join(piece[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
            if piece
            else ""
        )

    return PieceWise(rewrite)


def _strip(node: JsonObject) -> Decoder:
    sign, start, stop = node.character("content"), node.integer("start"), node.integer("stop")

    def rewrite(piece: str, _: int) -> str:
        piece = piece[:start].lstrip(sign) + piece[start:]
        return piece[:-stop] + piece[-stop:].rstrip(sign) if stop else piece

    return PieceWise(rewrite)


def _ctc(node: JsonObject) -> Decoder:
    pad, gap = node.get("pad_token", str, "<pad>"), node.get("word_delimiter_token", str, "|")
    tidy = node.get("cleanup", bool, True)

    def decode(pieces: list[str]) -> list[str]:
        kept = (piece.replace(pad, "") for piece, _ in groupby(pieces))
        return list(
            filter(None, (_tidy(piece).replace(gap, " ") for piece in kept) if tidy else kept)
        )

    return decode


_DECODERS: dict[str, Callable[[JsonObject], Decoder]] = {
    "BPEDecoder": _end_of_word,
    "ByteFallback": lambda _: read_fallback,
    "ByteLevel": lambda _: join_bytes,
    "CTC": _ctc,
    "Fuse": lambda _: fuse,
    "Metaspace": _metaspace,
    "Replace": _replace,
    "Strip": _strip,
    "WordPiece": _word_piece,
}
