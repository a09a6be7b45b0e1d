"""The post-processors of tokenizer.json: tokens around texts, and the trimming of offsets."""

import reprlib
from collections.abc import Callable
from typing import Literal, NamedTuple

from firth.subword.description import JsonObject

Side = Literal["A", "B"]


class TemplateItem(NamedTuple):
    """One of the two texts, or a token's id."""

    content: Side | int
    type_id: int = 0


class TokenTemplate(NamedTuple):
    single: tuple[TemplateItem, ...] = (TemplateItem("A"),)
    pair: tuple[TemplateItem, ...] = (TemplateItem("A"), TemplateItem("B", 1))

    def edges(self) -> tuple[list[int], list[int]]:
        """The ids before a single text, and those after it."""
        contents = [item.content for item in self.single]
        at = contents.index("A")
        return list(map(int, contents[:at])), list(map(int, contents[at + 1 :]))

    def bare(self) -> "TokenTemplate":
        return TokenTemplate(
            *(tuple(i for i in items if isinstance(i.content, str)) for items in self)
        )


def read_template(description: JsonObject, has_id: Callable[[int], bool]) -> TokenTemplate:
    found: TokenTemplate | None = None
    for node in description.components("post_processor"):
        if (template := node.build(_TEMPLATES)) is None:
            continue
        if found:
            raise node.error("", "is a second template; a tokenizer can have only one")
        for content, _ in template.single + template.pair:
            if isinstance(content, int) and not has_id(content):
                raise node.error("", f"adds the id {content}, which is not in the vocabulary")
        found = template
    return found or TokenTemplate()


def read_trims(description: JsonObject) -> list[bool]:
    """For each trimming of offsets, whether it spares one space at the start of a text."""
    return [
        node.get("add_prefix_space", bool, True)
        for node in description.components("post_processor")
        if node.fields["type"] in ("ByteLevel", "RobertaProcessing")
        and node.get("trim_offsets", bool, True)
    ]


def _token(node: JsonObject, name: str) -> int:
    match node.get(name, list):
        case [str(), int(number)]:
            return number
        case other:
            raise node.error(name, f"must be a token and its id, not {reprlib.repr(other)}")


def _bert(node: JsonObject) -> TokenTemplate:
    first, last = _token(node, "cls"), _token(node, "sep")
    single = TemplateItem(first), TemplateItem("A"), TemplateItem(last)
    return TokenTemplate(single, (*single, TemplateItem("B", 1), TemplateItem(last, 1)))


def _roberta(node: JsonObject) -> TokenTemplate:
    single = _bert(node).single
    return TokenTemplate(single, (*single, single[-1], TemplateItem("B"), single[-1]))


def _listed(node: JsonObject) -> TokenTemplate:
    return TokenTemplate(_items(node, "single", ["A"]), _items(node, "pair", ["A", "B"]))


def _items(node: JsonObject, name: str, sides: list[Side]) -> tuple[TemplateItem, ...]:
    items: list[TemplateItem] = []
    for entry in node.children(name):
        if "Sequence" in entry.fields:
            text = entry.child("Sequence")
            items.append(
                TemplateItem(text.choice("id", {s: s for s in sides}), text.integer("type_id", 0))
            )
            continue
        token = entry.child("SpecialToken")
        named = node.child("special_tokens").child(token.get("id", str))
        if not all(type(number) is int for number in named.get("ids", list)):
            raise named.error("ids", "must hold only whole numbers")
        items += [
            TemplateItem(number, token.integer("type_id", 0)) for number in named.get("ids", list)
        ]
    texts = [item.content for item in items if isinstance(item.content, str)]
    if name == "single" and texts != sides:
        raise node.error(name, "must hold the sequence A once")
    return tuple(items)


_TEMPLATES: dict[str, Callable[[JsonObject], TokenTemplate | None]] = {
    "BertProcessing": _bert,
    "ByteLevel": lambda _: None,
    "RobertaProcessing": _roberta,
    "TemplateProcessing": _listed,
}
