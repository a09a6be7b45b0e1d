"""A tokenizer's description, in the schema of tokenizer.json, while its vocabulary changes."""

import copy

import numpy as np

from firth.errors import InputError
from firth.subword.alphabet import BYTE_PIECES
from firth.subword.description import Description, steps
from firth.subword.models.spelling import CONTINUES, ENDS_WORD
from firth.subword.training.units import WordUnits

KINDS = {"BPE": "bpe", "WordPiece": "wordpiece", "Unigram": "unigram"}

# An added token that has to stand in a Unigram vocabulary to keep its id must never win there.
_UNREACHABLE_SCORE = -1e4


class Draft:
    """The pieces, merges and scores of a description, apart from the rest of it."""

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
        self._ranks = dict(zip(self.merges, self.options.pop("merge_ranks", ()), strict=False))
        """SentencePiece's, in which merges may tie."""
        self.scores: list[tuple[str, float]] = []
        self.unknown: str | None = self.options.get("unk_token")
        if self.kind == "unigram":
            self.scores = [(piece, score) for piece, score in vocabulary]
            unknown = self.options.get("unk_id")
            self.unknown = None if unknown is None else self.scores[unknown][0]
            vocabulary = {piece: id for id, (piece, _) in enumerate(self.scores)}
        self._marked = {
            name: [self.scores[number][0] for number in self.options.pop(name)]
            for name in ("hidden", "favoured")
            if name in self.options
        }
        """The pieces that SentencePiece's Unigram treats apart."""
        self.ids: dict[str, int] = dict(vocabulary)
        self.next_id = max(self.ids.values(), default=-1) + 1
        self.added: list[Description] = self.pipeline.get("added_tokens") or []
        self.prefix: str = self.options.get("continuing_subword_prefix") or ""
        self.suffix: str = self.options.get("end_of_word_suffix") or ""
        splits = [step["type"] for step in steps(self.pipeline, "pre_tokenizer")]
        self.spelling = WordUnits(
            splits[-1:] == ["ByteLevel"],
            CONTINUES * bool(self.prefix) + ENDS_WORD * bool(self.suffix),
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

    def bare(self, piece: str) -> str:
        """A piece without the marks of its position in a word."""
        return piece.removeprefix(self.prefix).removesuffix(self.suffix)

    def length(self, piece: str) -> int:
        return max(1, len(self.bare(piece)))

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
        """Start the vocabulary again, with these pieces after any reserved ones that they lack."""
        scores, listed = dict(self.scores), set(pieces)
        self.ids, self.scores, self.next_id = {}, [], 0
        for piece in [*(piece for piece in self.reserved if piece not in listed), *pieces]:
            self.add(piece, scores.get(piece, 0.0))
        known = self.ids.keys() | self.options.get("unlisted", ())
        self.merges = [m for m in self.merges if known.issuperset((*m, self.joined(*m)))]
        for token in self.added:
            token["id"] = self.ids[token["content"]]
        for step in steps(self.pipeline, "post_processor"):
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
            if self._ranks:
                last = len(self._ranks)
                ranks = [self._ranks.get(merge, last + n) for n, merge in enumerate(self.merges)]
                model["merge_ranks"] = np.unique(ranks, return_inverse=True)[1].tolist()
            if "unlisted" in model:
                model["unlisted"] = [c for c in model["unlisted"] if c not in self.ids]
        elif self.kind == "unigram":
            model["vocab"] = [list(entry) for entry in self.scores]
            model["unk_id"] = self.ids[self.unknown] if self.unknown else None
            for name, pieces in self._marked.items():
                model[name] = [self.ids[piece] for piece in pieces if piece in self.ids]
        return self.pipeline | {"model": model}
