"""A tokenizer's description, in the schema of tokenizer.json, while its vocabulary changes."""

import copy
from collections.abc import Iterator
from typing import Any

from firth.errors import InputError
from firth.subword.training.units import CONTINUES, ENDS, WordUnits

Description = dict[str, Any]

KINDS = {"BPE": "bpe", "WordPiece": "wordpiece", "Unigram": "unigram"}
BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]

# An added token that has to stand in a Unigram vocabulary to keep its id must never win there.
_UNREACHABLE_SCORE = -1e4


def steps(component: Description | None) -> Iterator[Description]:
    """A component and, if it is a sequence, everything in it."""
    if component:
        yield component
        for name in ("normalizers", "pretokenizers", "processors", "decoders"):
            for step in component.get(name, ()):
                yield from steps(step)


def unknown_id(description: Description) -> int | None:
    model = description["model"]
    is_listed = model["type"] == "Unigram"
    found = model.get("unk_id") if is_listed else model["vocab"].get(model.get("unk_token"))
    return None if found is None else int(found)


class Draft:
    def __init__(self, description: Description) -> None:
        self.pipeline = copy.deepcopy({k: v for k, v in description.items() if k != "model"})
        self.options = dict(description["model"])
        if self.options["type"] not in KINDS:
            raise InputError(
                f"this needs a BPE, WordPiece or Unigram tokenizer, not {self.options['type']}"
            )
        self.kind = KINDS[self.options["type"]]
        vocabulary = self.options.pop("vocab")
        self.merges = [
            tuple(merge.split(" ") if isinstance(merge, str) else merge)
            for merge in self.options.pop("merges", ())
        ]
        self.scores: list[tuple[str, float]] = []
        self.unknown: str | None = self.options.get("unk_token")
        if self.kind == "unigram":
            self.scores = [(piece, score) for piece, score in vocabulary]
            unknown = unknown_id(description)
            self.unknown = None if unknown is None else self.scores[unknown][0]
            vocabulary = {piece: id for id, (piece, _) in enumerate(self.scores)}
        self.ids: dict[str, int] = dict(vocabulary)
        self.next_id = max(self.ids.values(), default=-1) + 1
        self.added: list[Description] = self.pipeline.get("added_tokens") or []
        self.prefix: str = self.options.get("continuing_subword_prefix") or ""
        self.suffix: str = self.options.get("end_of_word_suffix") or ""
        splits = [step["type"] for step in steps(self.pipeline.get("pre_tokenizer"))]
        self.spelling = WordUnits(
            splits[-1:] == ["ByteLevel"],
            CONTINUES * bool(self.prefix) + ENDS * bool(self.suffix),
        )
        self.reserved = dict.fromkeys(
            [
                *(token["content"] for token in sorted(self.added, key=lambda token: token["id"])),
                *([self.unknown] if self.unknown else []),
                *(BYTE_PIECES if self.options.get("byte_fallback") else []),
            ]
        )
        """The pieces that do not stand for their own spelling."""

    def add(self, piece: str, score: float = 0.0) -> None:
        if piece not in self.ids:
            self.ids[piece] = self.next_id
            self.next_id += 1
            if self.kind == "unigram":
                self.scores.append((piece, score))

    def joined(self, left: str, right: str) -> str:
        return left + right[len(self.prefix) :]

    def length(self, piece: str) -> int:
        return max(1, len(piece.removeprefix(self.prefix).removesuffix(self.suffix)))

    def pin_added_tokens(self) -> None:
        """Put the added tokens in the vocabulary, so that they keep their ids.

        Loaders number added tokens after the vocabulary, unless it has them.
        """
        for token in sorted(self.added, key=lambda token: token["id"]):
            if token["content"] not in self.ids:
                following, self.next_id = max(self.next_id, token["id"] + 1), token["id"]
                self.add(token["content"], _UNREACHABLE_SCORE)
                self.next_id = following

    def keep(self, pieces: list[str]) -> None:
        """Start the vocabulary again, with the reserved pieces and then these."""
        scores = dict(self.scores)
        self.ids, self.scores, self.next_id = {}, [], 0
        for piece in [*self.reserved, *pieces]:
            self.add(piece, scores.get(piece, 0.0))
        self.merges = [
            merge
            for merge in self.merges
            if all(piece in self.ids for piece in (*merge, self.joined(*merge)))
        ]
        for token in self.added:
            token["id"] = self.ids[token["content"]]
        for step in steps(self.pipeline.get("post_processor")):
            for name in step.keys() & {"cls", "sep"}:
                step[name] = [step[name][0], self._id_for(step[name][0])]
            for _, special in sorted(step.get("special_tokens", {}).items()):
                special["ids"] = [self._id_for(piece) for piece in special["tokens"]]
        if padding := self.pipeline.get("padding"):
            padding["pad_id"] = self._id_for(padding["pad_token"])

    def _id_for(self, piece: str) -> int:
        if piece not in self.ids:
            self.reserved[piece] = None
            self.add(piece)
        return self.ids[piece]

    def description(self) -> Description:
        model = self.options | {"vocab": self.ids}
        if self.kind == "bpe":
            model["merges"] = [list(merge) for merge in self.merges]
        elif self.kind == "unigram":
            model["vocab"] = [list(entry) for entry in self.scores]
            model["unk_id"] = self.ids[self.unknown] if self.unknown else None
        return self.pipeline | {"model": model}
