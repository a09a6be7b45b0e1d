"""Normalizing many words without making a Python string of each."""

import numpy as np

from firth.core.strings import Strings, padded
from firth.text.rules import PatternWords, WordRule


def normal_forms(rule: WordRule, words: Strings) -> Strings:
    """What `rule.normalize` gives. Under a plain pattern, ASCII needs no more than lower case."""
    if type(rule) is not PatternWords:
        return Strings.encode(rule.normalize(words.decode()))
    if not rule.lowercase and not rule.compose:
        return words
    size = words.offsets[-1]
    text = words.data[:size].tobytes()
    plain = text.lower() if rule.lowercase else text
    if text.isascii():
        return Strings(padded(plain), words.offsets)
    leads = np.flatnonzero(words.data[:size] >= 0xC0)
    others = np.flatnonzero(np.diff(np.searchsorted(leads, words.offsets)))
    forms = Strings.encode(rule.normalize(words.take(others).decode()))
    places = np.arange(len(words))
    places[others] = len(words) + np.arange(len(others))
    offsets = np.concatenate([words.offsets, size + forms.offsets[1:]])
    return Strings(padded(plain, forms.data.data), offsets).take(places)
