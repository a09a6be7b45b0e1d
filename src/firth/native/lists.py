"""The last step of a program, which makes a Python list of strings for each text."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint64

from firth.arrays import Bytes, Ids, Offsets
from firth.native import cpython
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch

NO_MEMORY = -4


def bind_lists(
    scratch: Scratch, words: tuple[Bytes, Offsets, Offsets, Offsets], types: Ids | None = None
) -> Callable[[], list[list[Any]]]:
    """Return a function that hands over the block's lists, once.

    `types` numbers the distinct words in order of first use, since the scratch was made. With it,
    equal words share one string, which saves most of the time and the memory.
    """
    results: list[list[list[str]]] = []
    strings: list[str] = []
    numbers = np.empty(0, np.int32) if types is None else types
    scratch.kept[bind_lists] = strings  # The kernel has only its address.
    scratch.add(_make_lists, words, numbers, id(strings), id(results))
    return results.pop


@kernel
def _make_lists(arguments: Pinned) -> int:
    words, types, strings, results = unpin(arguments)
    state = cpython.acquire_gil()
    rows = cpython.new_list(len(words[3]) - 1)
    is_whole = rows != 0 and _fill_rows(rows, words, types, strings)
    is_whole = is_whole and cpython.append(results, rows) == 0
    cpython.release(rows)
    if not is_whole:
        cpython.clear_error()
    cpython.release_gil(state)
    return 0 if is_whole else NO_MEMORY


@inline
def _fill_rows(rows: int, words: Any, types: Ids, strings: int) -> bool:
    data, starts, ends, offsets = words
    known = cpython.list_size(strings)
    for text in range(len(offsets) - 1):
        first, row = offsets[text], cpython.new_list(offsets[text + 1] - offsets[text])
        if row == 0:
            return False
        cpython.set_item(rows, text, row)
        for word in range(first, offsets[text + 1]):
            if len(types) and types[uint64(word)] < known:
                string = cpython.list_item(strings, types[uint64(word)])
                cpython.retain(string)
            else:
                string = cpython.decode(data, starts[uint64(word)], ends[uint64(word)])
                if string == 0:
                    return False
                if len(types) and cpython.append(strings, string) != 0:
                    cpython.release(string)
                    return False
                known += 1
            cpython.set_item(row, word - first, string)
    return True
