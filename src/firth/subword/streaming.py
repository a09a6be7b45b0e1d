"""Decoding ids as a model produces them."""

from collections.abc import Callable, Iterable
from operator import index

# Text that keeps ending in U+FFFD is given out after this many ids, so that time stays linear.
_MOST_PENDING = 256


class DecodeStream:
    """Decodes ids as they come. What `add` and `finish` return, joined, is the whole text."""

    def __init__(self, decode: Callable[[list[int]], str]) -> None:
        self._decode = decode
        self._context: list[int] = []
        self._pending: list[int] = []

    def add(self, ids: int | Iterable[int]) -> str:
        """The text that these ids complete. Part of a character waits for its rest."""
        new = list(map(index, ids)) if isinstance(ids, Iterable) else [index(ids)]
        text = self._news(self._pending + new)
        self._pending += new
        if text.endswith("\ufffd") and len(self._pending) < _MOST_PENDING:
            return ""
        if self._decode(self._pending):
            self._context = self._pending
        elif text or not self._context:
            self._context = (self._context + self._pending)[-_MOST_PENDING:]
        self._pending = []
        return text

    def finish(self) -> str:
        """What was still waiting, with U+FFFD for the incomplete character."""
        text = self._news(self._pending)
        self._context, self._pending = [], []
        return text

    def _news(self, ids: list[int]) -> str:
        """A piece's text may depend on there being one before it."""
        return self._decode(self._context + ids)[len(self._decode(self._context)) :]
