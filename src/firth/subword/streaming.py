"""Decoding ids as a model produces them."""

from collections.abc import Callable, Iterable, Mapping
from operator import index

# Text that keeps ending in U+FFFD is given out after this many ids, so that time stays linear.
_MOST_PENDING = 256


class DecodeStream:
    """Decodes ids as they come. What `add` and `finish` return, joined, is the whole text."""

    def __init__(self, decode: Callable[[list[int]], str], inner: Mapping[int, str]) -> None:
        self._decode, self._inner = decode, inner
        self._follows_text = False
        self._context: list[int] = []
        self._pending: list[int] = []

    def add(self, ids: int | Iterable[int]) -> str:
        """The text that these ids complete. Part of a character waits for its rest."""
        if self._follows_text and type(ids) is int and (text := self._inner.get(ids)):
            self._context = [ids]
            return text
        self._follows_text = False
        new = list(map(index, ids)) if isinstance(ids, Iterable) else [index(ids)]
        text = self._news(self._pending + new)
        self._pending += new
        if text.endswith("\ufffd") and len(self._pending) < _MOST_PENDING:
            return ""
        if self._decode(self._pending):
            self._context, self._follows_text = self._pending, not text.endswith("\ufffd")
        elif text or not self._context or self._decode(self._pending * 2):  # A stripped space.
            self._context = (self._context + self._pending)[-_MOST_PENDING:]
        self._pending = []
        return text

    def finish(self) -> str:
        """What was still waiting, with U+FFFD for the incomplete character."""
        text = self._news(self._pending)
        self._context, self._pending, self._follows_text = [], [], False
        return text

    def _news(self, ids: list[int]) -> str:
        """The text that the waiting ids add.

        A piece's text may depend on there being one before it.
        """
        return self._decode(self._context + ids)[len(self._decode(self._context)) :]
