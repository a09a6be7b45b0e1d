"""Short names for the models and tokenizers that a user gives."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any, TypeVar

from firth.io.streams import display_name

Item = TypeVar("Item")


def named(given: Any, kind: str, load: Callable[[Any], Item]) -> dict[str, Item]:
    """One object or location, a list of them, or a dict, as a dict of objects."""
    if not isinstance(given, Mapping):
        items = list(given) if isinstance(given, list | tuple) else [given]
        given = dict(zip(_names(items, kind), items, strict=True))
    return {str(name): load(item) if _is_location(item) else item for name, item in given.items()}


def _is_location(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _names(items: Iterable[Any], kind: str) -> list[str]:
    """Only as much of a path as tells it from the others, because exports carry these names."""
    paths = [PurePath(display_name(item) if _is_location(item) else kind).parts for item in items]
    names = []
    for parts in paths:
        others = [other for other in paths if other != parts]
        depth = 1
        while depth < len(parts) and any(other[-depth:] == parts[-depth:] for other in others):
            depth += 1
        names.append("/".join(parts[-depth:]))
    return [
        f"{name} {names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]
