"""Sets of characters, as the libraries that own tokenizer files see them.

Their tables come from Unicode versions 8 to 17, and Python's and the regex library's move with each
release. A text must get the same ids everywhere, so the sets are kept in repertoire.json, which
tests/reference_unicode.py writes.
"""

import json
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.core.unicode import character_classes

NEVER_ASSIGNED = 0x10FFFF


@cache
def _stored() -> Any:
    return json.loads(resources.files(__package__).joinpath("repertoire.json").read_bytes())


def _ranges(listed: str) -> list[list[int]]:
    return [[int(end, 16) for end in pair.split("-")] for pair in listed.split()]


def listed_points(listed: str) -> Array:
    """The code points of ranges in hexadecimal, such as `30-39 41-46`."""
    return np.concatenate([np.arange(first, last + 1) for first, last in _ranges(listed)])


@cache
def points(name: str) -> Array:
    return listed_points(_stored()[name])


def character_set(name: str) -> str:
    """The set as part of a pattern."""
    return f"[{''.join(map(_escaped, _ranges(_stored()[name])))}]"


def _escaped(pair: list[int]) -> str:
    return "\\U{:08x}-\\U{:08x}".format(*pair)


@cache
def lowercase() -> dict[int, str]:
    return dict(zip(points("cased").tolist(), _stored()["lowercase"].split(), strict=True))


@cache
def scripts() -> dict[str, int]:
    """A number for the script of each character that has one."""
    numbered = enumerate(map(listed_points, _stored()["scripts"]))
    return {chr(point): number for number, members in numbered for point in members.tolist()}


@cache
def newer_points() -> Array:
    """What the regex library knows, and the patterns of tokenizers and tiktoken do not."""
    classes, members = character_classes([character_set("assigned"), r"[\p{Cn}\p{Cs}]"])
    return np.flatnonzero(~(members[0] | members[1])[classes])


def hide_newer(text: str) -> str:
    return text if text.isascii() else text.translate(_hidden())


@cache
def _hidden() -> dict[int, int]:
    return dict.fromkeys(newer_points().tolist(), NEVER_ASSIGNED)
