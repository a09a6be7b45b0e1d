"""The last step of a program, which makes a Python list of strings for each text.

Each `bind` returns a function that hands over the block's lists, once. The garbage collector does
not see them before `tracked`: it would walk a growing result again and again, in vain.
"""

from collections.abc import Callable
from typing import Any

from numba import uint64

from firth.arrays import Offsets
from firth.native import cpython
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch

NO_MEMORY = -4

TakeLists = Callable[[], list[list[Any]]]


def bind_lists(scratch: Scratch, words: tuple[Any, ...]) -> TakeLists:
    """A new string for each span of a `WordBlock`."""
    results: list[list[list[str]]] = []
    scratch.add(_list_spans, words, id(results))
    return results.pop


def bind_shared_lists(scratch: Scratch, tokens: tuple[Any, ...]) -> TakeLists:
    """One string for each type of some `Tokens`, which saves most of the time and the memory."""
    results: list[list[list[str]]] = []
    strings: list[str] = []
    scratch.kept[bind_shared_lists] = strings  # The kernel has only its address.
    scratch.add(_list_tokens, tokens, id(strings), id(results))
    return results.pop


def tracked(rows: list[list[Any]]) -> list[list[Any]]:
    """The lists as ordinary ones. No other thread may have `rows` yet."""
    _track(id(rows))
    return rows


@kernel
def _track(rows: int) -> None:
    state = cpython.acquire_gil()
    for index in range(cpython.list_size(rows)):
        row = cpython.list_item(rows, index)
        if not cpython.gc_is_tracked(row):
            cpython.gc_track(row)
    cpython.release_gil(state)


@kernel
def _list_spans(arguments: Pinned) -> int:
    (data, starts, ends, offsets), results = unpin(arguments)
    state = cpython.acquire_gil()
    rows = _new_rows(offsets)
    for text in range(len(offsets) - 1 if rows else 0):
        row = cpython.list_item(rows, text)
        for word in range(offsets[text], offsets[text + 1]):
            string = cpython.decode(data, starts[word], ends[word])
            cpython.set_item(row, word - offsets[text], string)
    return _hand_over(rows, results, state)


@kernel
def _list_tokens(arguments: Pinned) -> int:
    (ids, offsets, types, _), strings, results = unpin(arguments)
    state = cpython.acquire_gil()
    for new in range(cpython.list_size(strings), types.size[0]):
        string = cpython.decode(types.data, types.starts[new], types.ends[new])
        if string:
            cpython.append(strings, string)
            cpython.release(string)
    rows = _new_rows(offsets) if cpython.list_size(strings) == types.size[0] else 0
    for text in range(len(offsets) - 1 if rows else 0):
        row = cpython.list_item(rows, text)
        for word in range(offsets[text], offsets[text + 1]):
            string = cpython.list_item(strings, ids[uint64(word)])
            cpython.retain(string)
            cpython.set_item(row, word - offsets[text], string)
    return _hand_over(rows, results, state)


@inline
def _new_rows(offsets: Offsets) -> int:
    """A list of lists that are still to be filled, or 0."""
    rows: int = cpython.new_list(len(offsets) - 1)
    for text in range(len(offsets) - 1 if rows else 0):
        row = cpython.new_list(offsets[text + 1] - offsets[text])
        if not row:
            cpython.release(rows)
            return 0
        cpython.gc_untrack(row)
        cpython.set_item(rows, text, row)
    return rows


@inline
def _hand_over(rows: int, results: int, state: int) -> int:
    """Any call that failed for want of memory has left Python's error set."""
    is_whole = rows != 0 and not cpython.current_error() and cpython.append(results, rows) == 0
    cpython.clear_error()
    cpython.release(rows)
    cpython.release_gil(state)
    return 0 if is_whole else NO_MEMORY
