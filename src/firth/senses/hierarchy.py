"""WordNet's hierarchy of hypernyms, and the similarities that are measured along it.

Verbs have many roots, so, as in NLTK, one more is imagined above them. None stands for it.
"""

import math
import re
from functools import cache

from firth.errors import InputError
from firth.senses.database import Synset, WordNetDatabase

_HYPERNYM = re.compile(rb" @i? (\d{8}) ")
_MAX_DEPTH = 200


def hypernyms(database: WordNetDatabase, synset: Synset) -> list[Synset]:
    return database.related(synset, "@", "@i")


@cache
def paths_to_roots(database: WordNetDatabase, synset: Synset) -> list[tuple[Synset, ...]]:
    """Every path from a synset up to a root, without the steps that would close a circle."""
    paths = []
    unfinished: list[tuple[Synset, ...]] = [(synset,)]
    while unfinished:
        path = unfinished.pop()
        if above := [parent for parent in hypernyms(database, path[-1]) if parent not in path]:
            unfinished += [(*path, parent) for parent in above]
        else:
            paths.append(path)
    return paths


def similarity(database: WordNetDatabase, one: Synset, other: Synset, measure: str) -> float | None:
    """`path`, `wup` or `lch` for two synsets of one part of speech, if they have an ancestor."""
    if measure == "wup":
        return _wu_palmer(database, one, other)
    if (steps := _distance(database, one, other)) is None:
        return None
    if measure == "path":
        return 1 / (steps + 1)
    return math.log(2 * _hierarchy_depth(database, one.type) / (steps + 1))


@cache
def _ancestors(database: WordNetDatabase, synset: Synset | None) -> dict[Synset | None, int]:
    """The fewest steps up to each of a synset's ancestors, itself included."""
    if synset is None:
        return {None: 0}
    steps: dict[Synset | None, int] = {}
    for path in paths_to_roots(database, synset):
        for step, ancestor in enumerate(path):
            steps[ancestor] = min(step, steps.get(ancestor, step))
    if synset.type != "n":
        steps[None] = max(steps.values()) + 1
    return steps


def _distance(database: WordNetDatabase, one: Synset, other: Synset | None) -> int | None:
    first, second = _ancestors(database, one), _ancestors(database, other)
    return min((first[both] + second[both] for both in first.keys() & second), default=None)


def _wu_palmer(database: WordNetDatabase, one: Synset, other: Synset) -> float | None:
    def depths(synset: Synset | None) -> list[int]:
        return list(map(len, paths_to_roots(database, synset))) if synset else [1]

    common = _ancestors(database, one).keys() & _ancestors(database, other)
    if not common:
        return None
    lowest = min(
        common, key=lambda s: (-min(depths(s)), s is not one, database.name(s) if s else "*ROOT*")
    )
    depth = max(depths(lowest))
    steps = sum(_distance(database, synset, lowest) or 0 for synset in (one, other))
    return 2 * depth / (steps + 2 * depth)


@cache
def _hierarchy_depth(database: WordNetDatabase, tag: str) -> int:
    """The most steps from a noun or a verb up to its root."""
    above = {line[:8]: _HYPERNYM.findall(line) for line in database.data(tag).splitlines()}
    depth, level = 1 if tag == "v" else 0, set(above)
    while level := {parent for synset in level for parent in above.get(synset, ())}:
        if (depth := depth + 1) > _MAX_DEPTH:
            raise InputError("this WordNet has synsets that are their own hypernyms")
    return depth
