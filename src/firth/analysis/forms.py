"""The step that gives each type its normal form. It runs once a distinct word, not once a token."""

import threading
from collections.abc import Callable

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.arrays import PADDING, Bytes, Ids, grown
from firth.core.blocks import WordBlock
from firth.core.intern import InternTable
from firth.core.strings import Strings
from firth.core.word_types import Tokens, Types, start_afresh
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import NEEDS_HELP, Scratch, untouched

Normalize = Callable[[Strings], Strings]

_ASK_PYTHON = 0xFF
# The entries of the step's state.
_SIZE, _PENDING, _EMPTY_FORMS = range(3)
_OUT_OF_MEMORY = -1


def normal_forms(analyzer: Analyzer, words: Strings) -> Strings:
    return Strings.encode(analyzer.terms(words.decode()), "surrogateescape")


class RememberedForms:
    """`normal_forms` for threads that read one corpus, so that no word is stemmed twice."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer, self._lock = analyzer, threading.Lock()
        self._words, self._forms = InternTable(), InternTable()
        self._form_ids: Ids = np.zeros(0, np.int32)

    def __call__(self, words: Strings) -> Strings:
        with self._lock:
            known, ids = len(self._words), self._words.add_strings(words)
            forms = normal_forms(self._analyzer, self._words.strings[known:])
            self._form_ids = grown(self._form_ids, len(self._words))
            self._form_ids[known : len(self._words)] = self._forms.add_strings(forms)
            return self._forms.strings.take(self._form_ids[ids])


def bind_forms(
    scratch: Scratch, analyzer: Analyzer, normalize: Normalize, words: WordBlock, tokens: Tokens
) -> Tokens:
    """The tokens with their types' forms. Those whose form is empty go, from `words` too."""
    forms, state = Types.like(tokens.types), np.zeros(3, np.int64)
    pending = untouched(len(forms.starts), np.int32)

    def ask_python() -> None:
        if state[_PENDING] == _OUT_OF_MEMORY:
            start_afresh(scratch, tokens)
        types, size = pending[: state[_PENDING]], int(state[_SIZE])
        found = normalize(Strings.gather(*tokens.types.take(types)[:3]))
        offsets = found.offsets + size
        if offsets[-1] + PADDING > len(forms.data):
            start_afresh(scratch, tokens)
        forms.data[size : offsets[-1]] = found.data[: found.offsets[-1]]
        forms.starts[types], forms.ends[types] = offsets[:-1], offsets[1:]
        state[:] = offsets[-1], 0, state[_EMPTY_FORMS] or (offsets[:-1] == offsets[1:]).any()

    scratch.add(
        _fold, _byte_table(analyzer), tokens.types, forms, pending, state, helper=ask_python
    )
    result = tokens._replace(types=forms)
    scratch.add(_drop_empty, state, words, result)
    return result


def _byte_table(analyzer: Analyzer) -> Bytes:
    """What each byte becomes whatever its neighbours are, or _ASK_PYTHON if that is not so."""
    table = np.full(256, _ASK_PYTHON, np.uint8)
    normalizers = [analyzer.normalizer, *(later for _, later in analyzer.phrases)]
    if analyzer.stop_words or not all(each.maps_ascii_by_character for each in normalizers):
        return table
    if not any(each.steps for each in normalizers):
        table[:] = np.arange(256)
    for byte, form in enumerate(analyzer.terms(list(map(chr, range(128))))):
        table[byte] = ord(form) if len(form) == 1 and form.isascii() else _ASK_PYTHON
    return table


@kernel
def _fold(arguments: Pinned) -> int:
    """Give the new types their forms by the table, and list those for which it cannot."""
    table, types, forms, pending, state = unpin(arguments)
    size = state[_SIZE]
    for new in range(forms.size[0], types.size[0]):
        start, end = types.starts[new], types.ends[new]
        if size + end - start + PADDING > len(forms.data):
            state[_PENDING] = _OUT_OF_MEMORY
            return NEEDS_HELP
        if _translate(table, types.data, start, end, forms.data, size):
            forms.starts[new], size = size, size + end - start
            forms.ends[new] = size
            state[_EMPTY_FORMS] |= start == end
        else:
            pending[state[_PENDING]] = new
            state[_PENDING] += 1
    forms.size[0], state[_SIZE] = types.size[0], size
    return NEEDS_HELP if state[_PENDING] else 0


@inline
def _translate(table: Bytes, data: Bytes, start: int, end: int, target: Bytes, to: int) -> bool:
    for at in range(end - start):
        target[uint64(to + at)] = byte = table[data[uint64(start + at)]]
        if byte == _ASK_PYTHON:
            return False
    return True


@kernel
def _drop_empty(arguments: Pinned) -> int:
    state, words, (ids, offsets, forms, _) = unpin(arguments)
    first = count = 0
    for text in range(len(offsets) - 1 if state[_EMPTY_FORMS] else 0):
        for token in range(uint64(first), uint64(offsets[text + 1])):
            at, form = uint64(count), uint64(ids[token])
            ids[at], words.starts[at], words.ends[at] = form, words.starts[token], words.ends[token]
            count += forms.starts[form] < forms.ends[form]
        first, offsets[text + 1] = offsets[text + 1], count
    return 0
