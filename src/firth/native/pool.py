"""Scratch memory that threads borrow, since memory that has been touched is cheaper than new."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")


class ScratchPool(Generic[Item]):
    """Holds as many items as were ever in use at once. One whose user raised is not kept.

    A list's `pop` and `append` are atomic, so there is no lock for a fork to copy.
    """

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._idle: list[Item] = []
        self.give_back = self._idle.append

    def take(self) -> Item:
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()

    @contextmanager
    def borrowed(self) -> Iterator[Item]:
        item = self.take()
        yield item
        self.give_back(item)
