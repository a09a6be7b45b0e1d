"""The normal forms of those new types for which the step in `forms.py` asks Python.

Words and forms go to and fro as one string of bytes, in which WORD_END_BYTE follows each.
"""

import threading

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import PADDING, Bytes, Offsets, grown
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded

WORD_END_BYTE = 0xFD
"""UTF-8 never has this byte, and no term is marked with it."""
_WORD_END = bytes([WORD_END_BYTE]).decode(errors="surrogateescape")


def normal_forms(analyzer: Analyzer, words: bytes) -> bytes:
    listed = words.decode(errors="surrogateescape").split(_WORD_END)[:-1]
    return _WORD_END.join([*analyzer.joined_terms(listed), ""]).encode(errors="surrogateescape")


class RememberedForms:
    """`normal_forms` for threads that read one corpus, so that Python sees no word twice."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer, self._lock, self._words = analyzer, threading.Lock(), InternTable()
        self._forms: Bytes = np.zeros(PADDING, np.uint8)
        self._offsets: Offsets = np.zeros(1, np.int64)

    def __call__(self, words: bytes) -> bytes:
        data, ends = padded(words), _ends(words)
        with self._lock:
            known, ids = len(self._words), self._words.add(data, np.append(0, ends[:-1]), ends)
            new = self._words.strings[known:]
            self._append(known, normal_forms(self._analyzer, _content(new)))
            forms = Strings(self._forms, self._offsets)
        return _content(forms.take(ids))

    def _append(self, known: int, forms: bytes) -> None:
        size, total = int(self._offsets[known]), len(self._words)
        self._forms = grown(self._forms, size + len(forms) + PADDING)
        self._forms.data[size : size + len(forms)] = forms
        self._offsets = grown(self._offsets, total + 1)
        self._offsets[known + 1 : total + 1] = size + _ends(forms)


def _ends(words: bytes) -> Offsets:
    return np.flatnonzero(np.frombuffer(words, np.uint8) == WORD_END_BYTE) + 1


def _content(strings: Strings) -> bytes:
    return strings.data[strings.offsets[0] : strings.offsets[-1]].tobytes()
