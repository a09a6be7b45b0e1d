"""The parameters of a request, whether they came in its URL or as JSON."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from firth.errors import InputError, check_choice, check_integer

MAX_K = 1000
MAX_WORDS = 1000
MAX_WORD_LENGTH = 1000
MAX_TEXT_LENGTH = 20_000

Answer = dict[str, Any]
Item = TypeVar("Item")


class ApiQuery:
    """Each name has a list of values, since a URL may repeat it."""

    def __init__(self, values: Mapping[str, list[Any]]) -> None:
        self._values = values

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "ApiQuery":
        given = {name: value for name, value in fields.items() if value is not None}
        return cls({name: v if isinstance(v, list) else [v] for name, v in given.items()})

    def all(self, name: str) -> list[Any]:
        return self._values.get(name, [])

    def word(self, name: str) -> str:
        return self.text(name, MAX_WORD_LENGTH)

    def identifier(self, name: str) -> str:
        """Text, for which a whole number may stand."""
        value = self._one(name, None)
        return str(value) if type(value) is int else self.word(name)

    def words(self, name: str) -> list[str]:
        if len(words := self.all(name)) > MAX_WORDS:
            raise InputError(f"{name} may have at most {MAX_WORDS:,} words, not {len(words):,}")
        return [_checked_text(name, word, MAX_WORD_LENGTH) for word in words]

    def text(self, name: str, longest: int) -> str:
        return _checked_text(name, self._one(name, None), longest)

    def integer(self, name: str, default: int, high: int, low: int = 1) -> int:
        value = self._one(name, default)
        if isinstance(value, str) and value.isdecimal() and len(value) < 20:
            value = int(value)
        check_integer(name, value, low, high)
        return int(value)

    def k(self) -> int:
        return self.integer("k", 10, MAX_K)

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        """By default, the first."""
        value = self._one(name, next(iter(choices)) if default is None else default)
        check_choice(name, value, choices)
        return str(value)

    def named(self, name: str, items: Mapping[str, Item]) -> Item:
        if not items:
            raise InputError(f"the explorer was started with no {name}")
        return items[self.choice(name, items)]

    def _one(self, name: str, default: object) -> Any:
        values = self.all(name)
        if len(values) > 1:
            raise InputError(f"give one {name}, not {len(values):,}")
        if not values and default is None:
            raise InputError(f"the parameter {name} is missing")
        return values[0] if values else default


def _checked_text(name: str, value: object, longest: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
    if len(value) > longest:
        raise InputError(f"{name} may have at most {longest:,} characters, not {len(value):,}")
    return value
