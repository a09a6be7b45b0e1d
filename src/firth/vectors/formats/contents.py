"""What a reader returns."""

from typing import Any, NamedTuple

from firth.core.arrays import Array, Floats


class Contents(NamedTuple):
    """The arguments of `Vectors`."""

    words: list[str]
    matrix: Floats
    counts: Array | None = None
    rule: dict[str, Any] | None = None
    info: dict[str, Any] | None = None
