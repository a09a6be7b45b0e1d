"""The step that gives each type its normal form. It runs once a distinct word, not once a token."""

from collections.abc import Callable

import numpy as np
from numba import uint64

from firth.analysis.analyzer import TERM_END_BYTE, Analyzer
from firth.analysis.tabled_forms import ASK_PYTHON, TabledForms
from firth.analysis.tabled_variants import MOST_TERM_BYTES, VariantTables, write_terms
from firth.analysis.type_forms import WORD_END_BYTE
from firth.arrays import PADDING
from firth.core.blocks import WordBlock
from firth.core.text_runner import word_buffer
from firth.core.word_types import Tokens, Types, start_afresh
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, NEEDS_HELP, Scratch, untouched
from firth.native.simd_int import copy_bytes

Normalize = Callable[[bytes], bytes]
"""As `normal_forms`, for one analyzer."""

# The entries of the step's state.
_SIZE, _PENDING, _ASKED_BYTES, _EMPTY_FORMS = range(4)
_OUT_OF_MEMORY = -1
_TERMS_A_TYPE = 4
_AHEAD = np.uint64(32)


def bind_forms(
    scratch: Scratch, analyzer: Analyzer, normalize: Normalize, words: WordBlock, tokens: Tokens
) -> Tokens:
    """The tokens with their types' forms. Those whose form is empty go, from `words` too."""
    forms, state = Types.like(tokens.types), np.zeros(4, np.int64)
    pending = untouched(len(forms.starts), np.int32)
    asked = untouched(len(tokens.types.data) + len(pending), np.uint8)

    def ask_python() -> None:
        size, count, asked_bytes, _ = state.tolist()
        if count == _OUT_OF_MEMORY:
            start_afresh(scratch, tokens)
        answer = normalize(asked.data[:asked_bytes].tobytes())
        if size + len(answer) + PADDING > len(forms.data):
            start_afresh(scratch, tokens)
        forms.data.data[size : size + len(answer)] = answer

    if (key := (TabledForms, len(analyzer.phrases))) not in scratch.kept:
        scratch.kept[key] = TabledForms(analyzer), VariantTables.of(analyzer)
    tabled, variants = scratch.kept[key]
    tables = tabled.tables, variants
    scratch.add(_give_forms, *tables, tokens.types, forms, pending, asked, state, helper=ask_python)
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


@kernel
def _give_forms(arguments: Pinned) -> int:
    """Give new types their forms by the tables, and ask for the rest. Or take in the answer."""
    tables, variants, types, forms, pending, asked, state = unpin(arguments)
    size, count, asked_bytes = state[_SIZE], 0, 0
    for new in pending[: state[_PENDING]]:
        forms.starts[new] = size
        while forms.data[uint64(size)] != WORD_END_BYTE:
            size += 1
        forms.ends[new], size = size, size + 1
        state[_EMPTY_FORMS] |= forms.starts[new] == forms.ends[new]
    for new in range(forms.size[0], types.size[0]):
        start, end = types.starts[new], types.ends[new]
        if size + end - start + MOST_TERM_BYTES + PADDING > len(forms.data):
            state[_PENDING] = _OUT_OF_MEMORY
            return NEEDS_HELP
        stop = write_terms(tables, variants, types.data, start, end, forms.data, size)
        if stop == ASK_PYTHON:
            copy_bytes(asked, asked_bytes, types.data, start, end - start)
            asked_bytes += end - start + 1
            asked[asked_bytes - 1], pending[count] = WORD_END_BYTE, new
            count += 1
        else:
            state[_EMPTY_FORMS] |= size == stop
            forms.starts[new], forms.ends[new], size = size, stop, stop
    forms.size[0] = types.size[0]
    state[_SIZE], state[_PENDING], state[_ASKED_BYTES] = size, count, asked_bytes
    return NEEDS_HELP if count else 0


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
    count, last = uint64(0), uint64(len(tokens.ids) - 1)
    for text in range(len(tokens.offsets) - 1):
        for token in range(uint64(tokens.offsets[text]), uint64(tokens.offsets[text + 1])):
            prefetch(firsts, tokens.ids[min(token + _AHEAD, last)])
            form = uint64(tokens.ids[token])
            term, stop = firsts[form], firsts[form + uint64(1)]
            while True:  # A `for` would be vectorized, which for one term takes twice as long.
                if count == uint64(len(ids)):
                    return FULL
                ids[count] = term
                spans.starts[count], spans.ends[count] = words.starts[token], words.ends[token]
                term, count = term + 1, count + uint64(1)
                if term == stop:
                    break
        spans.offsets[text + 1] = count
    return 0
