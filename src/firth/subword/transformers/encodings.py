"""What a `BatchEncoding` tells of each row beyond its ids: pieces, offsets and words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from firth.subword.inputs import InputRows

Span = tuple[int, int]


@dataclass(frozen=True)
class RowEncoding:
    """One row, with the attributes and look-ups of tokenizers' `Encoding`."""

    ids: list[int]
    tokens: list[str]
    type_ids: list[int]
    attention_mask: list[int]
    offsets: list[Span]
    word_ids: list[int | None]
    sequence_ids: list[int | None]
    n_sequences: int

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def special_tokens_mask(self) -> list[int]:
        return [int(sequence is None) for sequence in self.sequence_ids]

    def token_to_sequence(self, token_index: int) -> int | None:
        return self.sequence_ids[token_index] if token_index < len(self) else None

    def token_to_word(self, token_index: int) -> int | None:
        return self.word_ids[token_index] if token_index < len(self) else None

    def token_to_chars(self, token_index: int) -> Span | None:
        return None if self.token_to_sequence(token_index) is None else self.offsets[token_index]

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Span | None:
        tokens = [n for n in self._tokens_of(sequence_index) if self.word_ids[n] == word_index]
        return (tokens[0], tokens[-1] + 1) if tokens else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Span | None:
        tokens = self.word_to_tokens(word_index, sequence_index)
        return tokens and (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        tokens = self._tokens_of(sequence_index)
        return next((n for n in tokens if char_pos in range(*self.offsets[n])), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.word_ids[token]

    def _tokens_of(self, sequence_index: int) -> list[int]:
        return [n for n, sequence in enumerate(self.sequence_ids) if sequence == sequence_index]


class RowEncodings(Sequence[RowEncoding]):
    """The rows of a batch. Most callers never look, so `align` runs only when one does."""

    def __init__(
        self, size: int, sequences: int, align: Callable[[], InputRows], pieces: Mapping[int, str]
    ) -> None:
        self._size, self._sequences, self._align, self._pieces = size, sequences, align, pieces

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        """A list, so that a batch from a data loader's worker does not bring a vocabulary along."""
        return list, (list(self),)

    @overload
    def __getitem__(self, index: int) -> RowEncoding: ...
    @overload
    def __getitem__(self, index: slice) -> list[RowEncoding]: ...
    def __getitem__(self, index: int | slice) -> RowEncoding | list[RowEncoding]:
        if isinstance(index, slice):
            return [self[row] for row in range(self._size)[index]]
        row = range(self._size)[index]
        inputs, bounds = self._rows
        tokens = slice(bounds[row], bounds[row + 1])
        assert inputs.offsets is not None
        assert inputs.word_ids is not None
        ids = inputs.ids[tokens].tolist()
        return RowEncoding(
            ids,
            list(map(self._pieces.__getitem__, ids)),
            inputs.type_ids[tokens].tolist(),
            inputs.attention_mask[tokens].tolist(),
            list(map(tuple, inputs.offsets[tokens].tolist())),
            [None if word < 0 else word for word in inputs.word_ids[tokens].tolist()],
            [None if side < 0 else side for side in inputs.sequence_ids[tokens].tolist()],
            self._sequences,
        )

    @cached_property
    def _rows(self) -> InputRows:
        return self._align()
