"""Sorting code points into the classes that a set of expressions can tell apart."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from firth.arrays import Array
from firth.native.cache import cached
from firth.native.fingerprint import fingerprint, module_code

CODE_POINTS = 0x110000

# A long list of ranges would be slow to match against every code point.
_PLAIN_RANGES = regex.compile(r"\[(?:\\U\w{8}-\\U\w{8})+\]")


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compile with nested sets and set operations, and with one-to-one case folding."""
    return regex.compile(f"(?V1)(?-f){pattern}")


def character_classes(expressions: Sequence[str]) -> tuple[Array, Array]:
    """The class of each code point, and a matrix that says which expression holds which class."""
    found = cached((code_version(), *expressions), lambda: _classes(expressions))
    return np.repeat(found["classes"], found["sizes"]), found["members"]


@cache
def code_version(*modules: str) -> tuple[str, str]:
    """The part of a cache key that stands for Unicode's data, this module and these others."""
    return regex.__version__, fingerprint(*map(module_code, (__name__, *modules)))


def _classes(expressions: Sequence[str]) -> dict[str, Array]:
    """The classes are those of consecutive ranges of these sizes."""
    edges = [_edges(expression) for expression in expressions]
    starts = np.unique(np.concatenate([[0, CODE_POINTS], *edges]))
    inside = np.array([np.searchsorted(row, starts[:-1], "right") % 2 for row in edges], bool)
    members, range_classes = np.unique(inside, axis=1, return_inverse=True)
    classes = range_classes.ravel().astype(np.min_scalar_type(members.shape[1]))
    return {"classes": classes, "sizes": np.diff(starts), "members": members}


@cache
def _edges(expression: str) -> Array:
    """The starts and ends, in turn, of the ranges of code points that an expression matches."""
    if len(expression) == 1 and expression != ".":
        return np.array([ord(expression), ord(expression) + 1])
    if _PLAIN_RANGES.fullmatch(expression):
        edges = np.array([int(digits, 16) for digits in regex.findall(r"U(\w{8})", expression)])
        edges[1::2] += 1
        if (np.diff(edges) > 0).all():
            return edges
    ranges = compile_pattern(f"{expression}+").finditer(_every_character())
    return np.array([match.span() for match in ranges], np.int64).ravel()


@cache
def _every_character() -> str:
    return str(np.arange(CODE_POINTS, dtype="<u4").data, "utf-32-le", "surrogatepass")
