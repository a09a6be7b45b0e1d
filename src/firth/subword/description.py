"""Reading a description in the schema of tokenizer.json, with errors that name the field."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from firth.errors import InputError

Value = TypeVar("Value")
Description = dict[str, Any]

MAX_ID = (1 << 21) - 2
MAX_DEPTH = 32
STAGES = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
"""Each stage of a pipeline, and the field in which a Sequence lists its steps."""

_REQUIRED: Any = object()
_KIND_NAMES = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "a whole number",
    list: "a list",
    str: "a string",
}


@dataclass(frozen=True)
class JsonObject:
    """An object in a description, and its path, such as `normalizer.normalizers[2]`."""

    fields: Mapping[str, Any]
    path: str = ""

    def at(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path and name else self.path or name

    def error(self, name: str, problem: str) -> InputError:
        return InputError(f"{self.at(name)} {problem}")

    def get(self, name: str, kind: type[Value], default: Value = _REQUIRED) -> Value:
        """A field of this type. Null counts as missing."""
        value: Any = self.fields.get(name)
        if value is None:
            if default is _REQUIRED:
                raise self.error(name, "is missing")
            return default
        if not isinstance(value, int | float if kind is float else kind) or (
            isinstance(value, bool) and kind is not bool
        ):
            raise self.error(name, f"must be {_KIND_NAMES[kind]}, not {reprlib.repr(value)}")
        if isinstance(value, str) and not value.isascii():
            self.check_text(name, value)
        return value  # type: ignore[no-any-return]

    def check_text(self, name: str, text: str) -> None:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.error(name, "has a lone surrogate") from None

    def integer(self, name: str, default: int = _REQUIRED, low: int = 0, high: int = MAX_ID) -> int:
        if not low <= (value := self.get(name, int, default)) <= high:
            raise self.error(name, f"must be from {low:,} to {high:,}, not {value}")
        return value

    def character(self, name: str, default: str = _REQUIRED) -> str:
        if len(value := self.get(name, str, default)) != 1:
            raise self.error(name, f"must be one character, not {reprlib.repr(value)}")
        return value

    def choice(self, name: str, options: Mapping[str, Value], default: str = _REQUIRED) -> Value:
        if (value := self.get(name, str, default)) not in options:
            raise self.error(
                name, f"is {reprlib.repr(value)}, which is none of {', '.join(options)}"
            )
        return options[value]

    def child(self, name: str) -> "JsonObject":
        return JsonObject(self.get(name, dict), self.at(name))

    def children(self, name: str, default: list[Any] = _REQUIRED) -> list["JsonObject"]:
        items = {f"{name}[{n}]": item for n, item in enumerate(self.get(name, list, default))}
        return list(map(JsonObject(items, self.path).child, items))

    def components(self, name: str, stage: str = "") -> list["JsonObject"]:
        """The steps of a stage, out of any Sequences. The field's name is by default the stage."""
        members = STAGES[stage or name]
        return [] if self.fields.get(name) is None else self.child(name)._flat(members, 0)

    def build(self, builders: Mapping[str, Callable[["JsonObject"], Value]]) -> Value:
        return self.choice("type", builders)(self)

    def _flat(self, members: str, depth: int) -> list["JsonObject"]:
        if self.fields.get("type") != "Sequence":
            return [self]
        if depth == MAX_DEPTH:
            raise self.error("", f"is inside more than {MAX_DEPTH} sequences")
        return [leaf for part in self.children(members) for leaf in part._flat(members, depth + 1)]


def steps(description: Mapping[str, Any], stage: str) -> list[Description]:
    """A stage's steps. They are the description's own objects, so a change to one changes it."""
    return [cast(Description, step.fields) for step in JsonObject(description).components(stage)]
