"""A tokenizer as a word rule, which a saved model can hold whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from firth.core.blocks import WordBlock
from firth.core.strings import Strings

if TYPE_CHECKING:
    from firth.subword.tokenizer import Tokenizer


@runtime_checkable
class MakesWordRule(Protocol):
    """A Tokenizer, recognised without importing Numba."""

    def word_rule(self) -> "PieceWords": ...


@dataclass(frozen=True, repr=False)
class PieceWords:
    """Words are pieces, as the vocabulary spells them. The template adds none."""

    tokenizer: dict[str, Any]
    """Its description. A query for a piece never needs to build it."""

    def split(self, texts: Strings) -> WordBlock:
        rows = self._built.encode_batch(texts, template=False, threads=1)
        words = self._pieces.take(rows.values)
        return WordBlock(words.data, words.offsets[:-1], words.offsets[1:], rows.offsets)

    def normalize(self, words: list[str]) -> list[str]:
        """A word that is no piece stands for the one that it becomes in mid-sentence, if any."""
        return [word if word in self._built.vocabulary else self._piece(word) for word in words]

    def describe(self) -> dict[str, Any]:
        return {"kind": "tokenizer", "tokenizer": self.tokenizer}

    def __hash__(self) -> int:
        return hash(tuple(sorted(self.tokenizer)))

    def __reduce__(self) -> tuple[Any, ...]:
        return PieceWords, (self.tokenizer,)

    def _piece(self, word: str) -> str:
        for text in (f" {word}", word) if word.isprintable() else ():
            ids = self._built.encode(text, template=False)
            if len(ids) == 1 and self._built.decode(ids, skip_special=True):
                return self._built.pieces[ids[0]]
        return word

    @cached_property
    def _built(self) -> "Tokenizer":
        from firth.subword.tokenizer import Tokenizer

        return Tokenizer(self.tokenizer)

    @cached_property
    def _pieces(self) -> Strings:
        return Strings.encode(self._built.pieces)
