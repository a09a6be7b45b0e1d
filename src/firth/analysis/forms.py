"""The step that gives each type its normal form. It runs once a distinct word, not once a token."""

from collections.abc import Callable

import numpy as np
from numba import uint64

from firth.analysis.analyzer import TERM_END_BYTE, Analyzer
from firth.arrays import PADDING, Bytes
from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.core.text_runner import word_buffer
from firth.core.word_types import Tokens, Types, start_afresh
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, NEEDS_HELP, Scratch, untouched

Normalize = Callable[[Strings], Strings]

_ASK_PYTHON = 0xFF
# The entries of the step's state.
_SIZE, _PENDING, _EMPTY_FORMS = range(3)
_OUT_OF_MEMORY = -1
_TERMS_A_TYPE = 4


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


def bind_variants(scratch: Scratch, words: WordBlock, tokens: Tokens) -> tuple[WordBlock, Tokens]:
    """A token for each term of a form that has several, each with the span of its word."""
    size = _TERMS_A_TYPE * len(tokens.types.starts)
    starts, ends, firsts = (untouched(size + 1, np.int64) for _ in range(3))
    terms = Types(tokens.types.data, starts, ends, np.zeros(1, np.int64))
    done, firsts[0] = np.zeros(1, np.int64), 0
    scratch.add(
        _split_forms,
        tokens.types,
        done,
        firsts,
        terms,
        helper=lambda: start_afresh(scratch, tokens),
    )
    spans = word_buffer(scratch, words.data, 2)
    result = Tokens(untouched(len(spans.starts), np.int32), spans.offsets, terms, tokens.known)
    scratch.add(_expand, firsts, words, tokens, spans, result.ids)
    return spans, result


def _byte_table(analyzer: Analyzer) -> Bytes:
    """What each byte becomes whatever its neighbours are, or _ASK_PYTHON if that is not so."""
    table = np.full(256, _ASK_PYTHON, np.uint8)
    normalizers = [analyzer.normalizer, *(each.normalizer for each in analyzer.phrases)]
    contextual = [each.contextual_ascii for each in normalizers]
    if analyzer.stop_words or analyzer.variants or None in contextual:
        return table
    if not any(each.steps for each in normalizers):
        table[:] = np.arange(256)
    for byte, form in enumerate(analyzer.terms(list(map(chr, range(128))))):
        table[byte] = ord(form) if len(form) == 1 and form.isascii() else _ASK_PYTHON
    table[list("".join(filter(None, contextual)).encode())] = _ASK_PYTHON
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


@kernel
def _split_forms(arguments: Pinned) -> int:
    """Form `f` has the terms from `firsts[f]` up to `firsts[f + 1]`."""
    forms, done, firsts, terms = unpin(arguments)
    count = terms.size[0]
    for form in range(done[0], forms.size[0]):
        start, end = forms.starts[form], forms.ends[form]
        for at in range(start, end + 1):
            if at == end or forms.data[uint64(at)] == TERM_END_BYTE:
                if count == len(terms.starts):
                    return NEEDS_HELP
                terms.starts[count], terms.ends[count] = start, at
                start, count = at + 1, count + 1
        firsts[form + 1] = count
    done[0], terms.size[0] = forms.size[0], count
    return 0


@kernel
def _expand(arguments: Pinned) -> int:
    firsts, words, tokens, spans, ids = unpin(arguments)
    count = uint64(0)
    for text in range(len(tokens.offsets) - 1):
        for token in range(uint64(tokens.offsets[text]), uint64(tokens.offsets[text + 1])):
            form = uint64(tokens.ids[token])
            for term in range(firsts[form], firsts[form + uint64(1)]):
                if count == uint64(len(ids)):
                    return FULL
                ids[count] = term
                spans.starts[count], spans.ends[count] = words.starts[token], words.ends[token]
                count += uint64(1)
        spans.offsets[text + 1] = count
    return 0
