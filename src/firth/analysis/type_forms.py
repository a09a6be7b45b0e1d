"""The normal forms of a block's new types, for which the step in `forms.py` asks Python."""

import threading

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.arrays import Bytes, Ids, Offsets, grown
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded
from firth.native.jit import kernel
from firth.text.variants import spare_plain_words

# UTF-8 never has this byte, and no term is marked with it.
_FORM_END_BYTE = 0xFD
_FORM_END = bytes([_FORM_END_BYTE]).decode(errors="surrogateescape")
_SMALL, _CAPITAL, _OTHER = 1, 2, 3
_KINDS = np.array(
    [
        _SMALL * byte.islower() + _CAPITAL * byte.isupper() if byte.isalnum() else _OTHER
        for byte in map(int.to_bytes, range(256))
    ],
    np.uint8,
)


def normal_forms(analyzer: Analyzer, words: Strings) -> Strings:
    """`analyzer.joined_terms`, which is spared the words that surely have one term."""
    order, count = np.arange(len(words)), 0
    if analyzer.variants and spare_plain_words(analyzer.variants):
        count = _put_plain_first(_KINDS, words.data, words.offsets, order)
        words = words.take(order)
    listed = words.decode()
    forms = [*analyzer.terms(listed[:count]), *analyzer.joined_terms(listed[count:]), ""]
    data = padded(_FORM_END.join(forms).encode(errors="surrogateescape"))
    bounds = np.append(-1, np.flatnonzero(data == _FORM_END_BYTE))
    starts, ends = np.empty((2, len(words)), np.int64)
    starts[order], ends[order] = bounds[:-1] + 1, bounds[1:]
    return Strings.gather(data, starts, ends)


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


@kernel
def _put_plain_first(kinds: Bytes, data: Bytes, offsets: Offsets, order: Offsets) -> int:
    """Count and list first the words of ASCII letters and digits that case does not divide."""
    count, last = 0, len(order)
    for word in range(len(order)):
        start, seen = offsets[word], 0
        for at in range(start + (kinds[data[uint64(start)]] == _CAPITAL), offsets[word + 1]):
            seen |= kinds[data[uint64(at)]]
        if seen == _OTHER:  # A small letter and a capital add up to that too.
            last -= 1
            order[last] = word
        else:
            order[count] = word
            count += 1
    return count
