"""SentencePiece's precompiled character map: a Darts double array, then its replacements.

SentencePiece replaces the longest key at each byte. tokenizers goes by grapheme: one of under six
bytes is replaced whole by the value of its shortest key, and any other a character at a time.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
import regex

from firth.arrays import Array, offsets_from
from firth.core.ragged import Ragged
from firth.core.unicode import character_classes
from firth.errors import InputError
from firth.subword.forms import Changes, follow
from firth.subword.pipeline.translate import (
    ATTACHED,
    HARD,
    HARD_IF_SHORT,
    LEADS,
    Rewritten,
    Translate,
)
from firth.subword.repertoire import hide_newer

MAX_KEY_BYTES = 256
MAX_PREFIXES = 1 << 24

_IS_VALUE, _HAS_VALUE = 1 << 31, 1 << 8
_DAMAGED = "is cut off or damaged"


class CharsMap:
    def __init__(self, blob: bytes) -> None:
        size = int.from_bytes(blob[:4], "little")
        if blob and (size % 4 or not 0 < size <= len(blob) - 4):
            raise InputError(_DAMAGED)
        units = np.frombuffer(blob[4 : 4 + size] or bytes(4), "<u4").astype(np.int64)
        self._pool = blob[4 + size :]
        self._labels = units & (_IS_VALUE | 0xFF)
        self._bases = np.arange(len(units)) ^ (units >> 10) << ((units & 1 << 9) >> 6)
        self._units = units

        self.singles: dict[int, str] = {}
        joining = [np.empty(0, np.int64)]
        for nodes, points, counts in self._characters():
            joining.append(points[counts > 1])
            ending = (counts == 1) & (units[nodes] & _HAS_VALUE != 0)
            self.singles.update(
                zip(points[ending].tolist(), map(self._value, nodes[ending]), strict=True)
            )
        self.joining = np.unique(np.concatenate(joining))
        """The characters that follow another in some key."""

    def matches(self, text: str) -> Iterator[tuple[int, str]]:
        """The length and value of each key that the text starts with, shortest first."""
        node = 0
        for length, character in enumerate(text, 1):
            for byte in character.encode():
                node = self._bases.item(node) ^ byte
                if not byte or node >= len(self._units) or self._labels.item(node) != byte:
                    return
            if self._units.item(node) & _HAS_VALUE:
                yield length, self._value(node)

    def _value(self, node: int) -> str:
        start = self._units[self._bases[node]] & ~_IS_VALUE
        return self._pool[start : self._pool.find(b"\0", start)].decode(errors="replace")

    def _characters(self) -> Iterator[tuple[Array, Array, Array]]:
        """For the prefixes of keys that end with a character: node, character, how many so far."""
        size, labels = len(self._units), self._labels
        children = np.flatnonzero((labels > 0) & (labels < 256))
        parents = children ^ labels[children]
        counts = np.bincount(parents, minlength=size + 256)
        families = Ragged(children[np.argsort(parents, kind="stable")], offsets_from(counts))
        nodes, points, missing, lengths = np.zeros((4, 1), np.int64)
        for _ in range(MAX_KEY_BYTES):
            bases = self._bases[nodes]
            if (bases >= size).any() or counts[bases].sum() > MAX_PREFIXES:
                break
            offsets = self._units[bases[self._units[nodes] & _HAS_VALUE != 0]] & ~_IS_VALUE
            if (offsets > self._pool.rfind(b"\0")).any():
                break
            if not len(nodes):
                return
            nodes, times = families.take(bases).values, counts[bases]
            points, missing, lengths = (np.repeat(old, times) for old in (points, missing, lengths))
            byte, starts = labels[nodes], missing == 0
            more = np.searchsorted([0xC0, 0xE0, 0xF0], byte, "right")
            points = np.where(starts, byte & 0x7F >> more, points << 6 | byte & 0x3F)
            missing, lengths = np.where(starts, more, missing - 1), lengths + starts
            whole = (missing == 0) & (points < 0x110000)
            if (self._bases[nodes] < size).all():
                yield nodes[whole], points[whole], lengths[whole]
        raise InputError(_DAMAGED)


@lru_cache(maxsize=4)
def by_grapheme(blob: bytes) -> Translate:
    chars = CharsMap(blob)

    def rewrite(text: str) -> Rewritten:
        changes: Changes = []
        for match in regex.finditer(r"\X", hide_newer(text)):
            grapheme = text[match.start() : match.end()]
            whole = next(chars.matches(grapheme), None) if len(grapheme.encode()) < 6 else None
            parts = ((c, chars.singles.get(ord(c), c)) for c in grapheme)
            for old, new in [(grapheme, whole[1])] if whole else parts:
                changes += [(c, int(index >= len(old))) for index, c in enumerate(new)]
                if len(new) < len(old) and changes:
                    changes[-1] = changes[-1][0], changes[-1][1] + len(new) - len(old)
        return follow(changes)

    extending, leading, continuing = _grapheme_classes()
    dropped = [point for point, new in chars.singles.items() if not new]
    flags: list[tuple[Array | list[int], Array | int]] = [
        (extending, ATTACHED | HARD_IF_SHORT),
        (leading, LEADS | HARD),
        (continuing, ATTACHED),
        (dropped, ATTACHED | HARD),
    ]
    return Translate.build(chars.singles, flags, rewrite, drifts=True)


@cache
def _grapheme_classes() -> list[Array]:
    """What joins the character before, what joins the next, and what may do so in some contexts."""
    classes, members = character_classes(
        [
            r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]",
            r"[\r\p{GCB=Prepend}]",
            r"[\p{Hangul}\p{GCB=RI}\p{ExtPict}\p{InCB=Consonant}]",
        ]
    )
    return [np.flatnonzero(row[classes]) for row in members]


@lru_cache(maxsize=4)
def by_longest_match(blob: bytes, protected: tuple[str, ...]) -> Translate:
    """The step that normalizes as SentencePiece does. `protected` strings stay as they are."""
    chars = CharsMap(blob)
    joining = set(chars.joining.tolist())
    at_risk = [s for s in protected if any(p in chars.singles or p in joining for p in map(ord, s))]
    longest_first = sorted(protected, key=len, reverse=True)
    symbols = regex.compile("|".join(map(regex.escape, longest_first)) or "(?!)")

    def rewrite(text: str) -> Rewritten:
        found: Rewritten = []
        at = 0
        while at < len(text):
            kept = symbols.match(text, at)
            keys = [(1, text[at]), *chars.matches(text[at : at + MAX_KEY_BYTES])]
            length, new = (len(kept[0]), kept[0]) if kept else keys[-1]
            found += [(character, at) for character in new]
            at += length
        return found

    joining.update(ord(c) for symbol in at_risk for c in symbol)
    inner = [ord(character) for symbol in protected for character in symbol[1:]]
    flags = [(list(joining), ATTACHED | HARD), (inner, ATTACHED)]
    return Translate.build(chars.singles, flags, rewrite)
