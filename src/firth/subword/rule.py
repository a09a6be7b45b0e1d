"""A tokenizer as the splitter of a word rule, which a saved model can hold whole."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from firth.core.blocks import WordBlock
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.text.splitters import Splitter

if TYPE_CHECKING:
    from firth.native.runner import Scratch
    from firth.native.texts import TextBuffer


class PieceTokenizer(Protocol):
    """What a splitter needs of a `Tokenizer`, which loads Numba as it is imported."""

    @property
    def pieces(self) -> Any: ...
    @property
    def vocabulary(self) -> Any: ...
    def encode(self, text: str, template: bool) -> list[int]: ...
    def encode_batch(self, texts: Strings, template: bool, *, threads: int) -> Ragged: ...
    def decode(self, ids: list[int], skip_special: bool) -> str: ...


class PieceSplitter(Splitter):
    """Words are pieces, as the vocabulary spells them. The template adds none.

    `build` makes the tokenizer from its description. A query for a piece never calls it.
    """

    def __init__(
        self, build: Callable[[dict[str, Any]], PieceTokenizer], tokenizer: dict[str, Any]
    ) -> None:
        self._build, self._description = build, tokenizer

    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        from firth.core.text_runner import bind_python_split

        return bind_python_split(scratch, texts, self._split)

    def spelled(self, words: list[str]) -> list[str]:
        """A word that is no piece stands for the one that it becomes in mid-sentence, if any."""
        known = self.tokenizer.vocabulary
        return [word if word in known else self._piece(word) for word in words]

    def settings(self) -> dict[str, Any]:
        return {"kind": "tokenizer", "tokenizer": self._description}

    def __reduce__(self) -> tuple[Any, ...]:
        return PieceSplitter, (self._build, self._description)

    @cached_property
    def tokenizer(self) -> PieceTokenizer:
        return self._build(self._description)

    def _split(self, texts: Strings) -> WordBlock:
        rows = self.tokenizer.encode_batch(texts, template=False, threads=1)
        words = self._pieces.take(rows.values)
        return WordBlock(words.data, words.offsets[:-1], words.offsets[1:], rows.offsets)

    def _piece(self, word: str) -> str:
        for text in (f" {word}", word) if word.isprintable() else ():
            ids = self.tokenizer.encode(text, template=False)
            if len(ids) == 1 and self.tokenizer.decode(ids, skip_special=True):
                return str(self.tokenizer.pieces[ids[0]])
        return word

    @cached_property
    def _pieces(self) -> Strings:
        return Strings.encode(self.tokenizer.pieces)
