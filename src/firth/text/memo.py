"""Working something out once for each distinct word of running text."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from firth.core.arguments import as_list, as_strings, as_unicode

Value = TypeVar("Value")

_MOST_WORDS = 1 << 17
_LONGEST_WORD = 64


class Memo(dict[str, Value]):
    """`memo[word]` is `function(word)`. A known word takes half the time of an `lru_cache`."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Value:
        if type(word) is not str or not word.isascii():
            as_unicode([word])
        value = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = value
        return value

    def of_all(self, words: Iterable[str]) -> list[Value]:
        words = words if type(words) is list else as_list(words)
        try:
            return list(map(self.__getitem__, words))
        except TypeError:
            as_strings(words)  # Says what was found in place of a word.
            raise
