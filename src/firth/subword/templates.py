"""The post-processors of tokenizer.json: tokens around texts, and the trimming of offsets."""

import reprlib
from collections.abc import Callable
from typing import Literal, NamedTuple

from firth.subword.description import Part

Side = Literal["A", "B"]


class Item(NamedTuple):
    """One of the two texts, or a token's id."""

    content: Side | int
    type_id: int = 0


class Template(NamedTuple):
    single: tuple[Item, ...] = (Item("A"),)
    pair: tuple[Item, ...] = (Item("A"), Item("B", 1))

    def edges(self) -> tuple[list[int], list[int]]:
        """The ids before a single text, and those after it."""
        contents = [item.content for item in self.single]
        at = contents.index("A")
        return list(map(int, contents[:at])), list(map(int, contents[at + 1 :]))

    def bare(self) -> "Template":
        return Template(*(tuple(i for i in items if isinstance(i.content, str)) for items in self))


def read_template(description: Part, has_id: Callable[[int], bool]) -> Template:
    found: Template | None = None
    for part in description.components("post_processor", "processors"):
        if (template := part.build(_TEMPLATES)) is None:
            continue
        if found:
            raise part.error("", "is a second template; a tokenizer can have only one")
        for content, _ in template.single + template.pair:
            if isinstance(content, int) and not has_id(content):
                raise part.error("", f"adds the id {content}, which is not in the vocabulary")
        found = template
    return found or Template()


def read_trims(description: Part) -> list[bool]:
    """For each trimming of offsets, whether it spares one space at the start of a text."""
    return [
        part.get("add_prefix_space", bool, True)
        for part in description.components("post_processor", "processors")
        if part.fields["type"] in ("ByteLevel", "RobertaProcessing")
        and part.get("trim_offsets", bool, True)
    ]


def _token(part: Part, name: str) -> int:
    match part.get(name, list):
        case [str(), int(number)]:
            return number
        case other:
            raise part.error(name, f"must be a token and its id, not {reprlib.repr(other)}")


def _bert(part: Part) -> Template:
    first, last = _token(part, "cls"), _token(part, "sep")
    single = Item(first), Item("A"), Item(last)
    return Template(single, (*single, Item("B", 1), Item(last, 1)))


def _roberta(part: Part) -> Template:
    single = _bert(part).single
    return Template(single, (*single, single[-1], Item("B"), single[-1]))


def _listed(part: Part) -> Template:
    return Template(_items(part, "single", ["A"]), _items(part, "pair", ["A", "B"]))


def _items(part: Part, name: str, sides: list[Side]) -> tuple[Item, ...]:
    items: list[Item] = []
    for entry in part.parts(name):
        if "Sequence" in entry.fields:
            text = entry.part("Sequence")
            items.append(Item(text.choice("id", {s: s for s in sides}), text.integer("type_id", 0)))
            continue
        token = entry.part("SpecialToken")
        named = part.part("special_tokens").part(token.get("id", str))
        if not all(type(number) is int for number in named.get("ids", list)):
            raise named.error("ids", "must hold only whole numbers")
        items += [Item(number, token.integer("type_id", 0)) for number in named.get("ids", list)]
    texts = [item.content for item in items if isinstance(item.content, str)]
    if name == "single" and texts != sides:
        raise part.error(name, "must hold the sequence A once")
    return tuple(items)


_TEMPLATES: dict[str, Callable[[Part], Template | None]] = {
    "BertProcessing": _bert,
    "ByteLevel": lambda _: None,
    "RobertaProcessing": _roberta,
    "TemplateProcessing": _listed,
}
