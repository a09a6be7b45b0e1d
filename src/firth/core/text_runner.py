"""Running a program on any number of texts. One text is a batch of one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from firth.arrays import offsets_from
from firth.core.arguments import as_strings, as_unicode
from firth.core.blocks import WordBlock
from firth.core.ragged import row_blocks
from firth.core.strings import Strings
from firth.core.workers import map_shards, thread_count
from firth.native.lists import NO_MEMORY
from firth.native.runner import NEEDED_BYTES, Program, Scratch, ScratchFullError, program_pool
from firth.native.texts import TextBuffer, bind_texts, run_on_strings, run_on_utf8

Output = TypeVar("Output")
Result = TypeVar("Result")
Texts = Iterable[str] | Strings

# Small enough that a block and all that is made of it stay in the processor's cache.
BLOCK_CHARACTERS = 1 << 17
TEXT_COST = 8
_BYTES_A_CHARACTER = 4
"""`Strings` come from a corpus, and Python's work for each block would keep its threads waiting."""


class TextRunner(Generic[Output]):
    """The kernels that `bind` adds, for any thread to run.

    A text counts as `text_cost` characters besides its own, which bounds the texts in a block.
    With `surrogates`, a lone surrogate is no error.
    """

    def __init__(
        self,
        bind: Callable[[Scratch, TextBuffer], Output],
        text_cost: int = TEXT_COST,
        surrogates: bool = False,
    ) -> None:
        self._programs = program_pool(partial(_after_loading, bind, surrogates))
        self._text_cost = text_cost

    def map(
        self, texts: Texts, read: Callable[[Output, int], Result], threads: int | None = 1
    ) -> list[Result]:
        """`read(output, number of texts)` for each block, of which there is at least one.

        The next block overwrites the output, so `read` must copy what it keeps.
        """
        if isinstance(texts, Strings):
            size = int(texts.offsets[-1] - texts.offsets[0]) // _BYTES_A_CHARACTER
        else:
            texts = tuple(texts)
            try:
                size = sum(map(len, texts))
            except TypeError:
                size = sum(map(len, as_strings(texts)))  # Raises, and names the item.
        if size + self._text_cost * len(texts) <= BLOCK_CHARACTERS:
            return [self.run(read, texts)]
        blocks = list(self.blocks(texts))
        workers = min(thread_count(threads), len(blocks))
        return list(map_shards(partial(self.run, read), blocks, workers))

    def blocks(self, texts: Any) -> Iterator[Any]:
        """Cut `Strings` or a tuple into the blocks that `run` takes."""
        if isinstance(texts, Strings):
            offsets = (texts.offsets - texts.offsets[0]) // _BYTES_A_CHARACTER
        else:
            offsets = offsets_from(np.fromiter(map(len, texts), np.int64, len(texts)))
        costs = offsets + self._text_cost * np.arange(len(offsets))
        return (texts[rows] for rows in row_blocks(costs, BLOCK_CHARACTERS))

    def run(self, read: Callable[[Output, int], Result], texts: Any) -> Result:
        """Run one block, which is `Strings` or a tuple."""
        program: Program[Any] = self._programs.take()
        if type(texts) is tuple:
            status = run_on_strings(program, texts)
        else:
            status = run_on_utf8(program, texts.data, texts.offsets)
        if status < 0:
            if status != NO_MEMORY:
                as_unicode(texts)  # Raises, and names what is no text.
            raise MemoryError
        result = read(program.output, len(texts))
        if program.is_worth_keeping:
            self._programs.give_back(program)
        return result


def _after_loading(
    bind: Callable[[Scratch, TextBuffer], Output], surrogates: bool, scratch: Scratch
) -> Output:
    return bind(scratch, bind_texts(scratch, surrogates))


def run_once(bind: Callable[[Scratch, TextBuffer], Output], texts: Strings) -> Output:
    """The output for all texts as one block, in a scratch of its own for just so many texts."""
    size = int(texts.offsets[-1] - texts.offsets[0])
    program: Program[Any] = Program(partial(_after_loading, bind, False), size + 1, len(texts))
    run_on_utf8(program, texts.data, texts.offsets)
    output: Output = program.output
    return output


def word_buffer(scratch: Scratch, data: Any, per_byte: int = 1) -> WordBlock:
    """Scratch for the spans of words that lie in `data`."""
    starts, ends = (scratch.array(np.int64, per_byte) for _ in range(2))
    return WordBlock(data, starts, ends, scratch.offsets())


def bind_python_split(
    scratch: Scratch, texts: TextBuffer, split: Callable[[Strings], WordBlock]
) -> WordBlock:
    """A step for a splitter that is no kernel of this program."""
    words = word_buffer(scratch, scratch.array(np.uint8))

    def run() -> None:
        found = split(Strings(texts.data, texts.offsets[: scratch.text_count + 1]))
        count, size = len(found.starts), int(found.ends.max(initial=0))
        if max(count, size) > scratch.capacity:
            scratch.header[NEEDED_BYTES] = max(count, size)
            raise ScratchFullError
        words.data[:size], words.offsets[: len(found.offsets)] = found.data[:size], found.offsets
        words.starts[:count], words.ends[:count] = found.starts, found.ends

    scratch.add_python(run)
    return words
