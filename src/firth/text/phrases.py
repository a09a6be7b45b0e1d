"""The word rule that joins known pairs of words into one."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from firth.arrays import Array, Ids, Offsets
from firth.core.blocks import WordBlock
from firth.core.strings import Strings, padded
from firth.text.normalization import NormalizedWords
from firth.text.rules import WordRule

JOINER = "_"


def pair_keys(first: Ids, second: Ids) -> Offsets:
    return first.astype(np.int64) << 32 | second


def find_pairs(ids: Ids, joinable: Array, keys: Offsets) -> tuple[Offsets, Offsets]:
    """Where the pairs with these sorted keys start, and which they are. The leftmost wins."""
    is_first = np.isin(ids[:-1], keys >> 32, kind="table")
    places = np.flatnonzero(joinable & is_first)
    sought = pair_keys(ids[places], ids[places + 1])
    found = np.searchsorted(keys, sought) % max(len(keys), 1)
    places, found = (array[keys[found] == sought] for array in (places, found))
    # In a chain of overlapping pairs, every other one is taken.
    chain_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    taken = (places - chain_starts) % 2 == 0
    return places[taken], found[taken]


class PhraseWords:
    """`phrases` are pairs of the normal forms of `rule`. In a query, a space joins too."""

    def __init__(self, rule: WordRule, phrases: Iterable[Sequence[str]]) -> None:
        self.rule = rule
        self.phrases = [(first, second) for first, second in phrases]
        parts = dict.fromkeys(word for phrase in self.phrases for word in phrase)
        self._ids = {word: number for number, word in enumerate(parts)}
        pairs = np.array(
            [[self._ids[word] for word in phrase] for phrase in self.phrases], np.int32
        )
        self._keys = np.sort(pair_keys(*pairs.reshape(-1, 2).T))

    def split(self, texts: Strings) -> WordBlock:
        return self.join(self.rule.split(texts))

    def join(self, words: WordBlock) -> WordBlock:
        from firth.core.intern import InternTable

        data, starts, ends, offsets = words
        table = InternTable()
        spellings = table.add(data, starts, ends)
        written = table.strings.decode()
        forms = self.rule.normalize(written)
        # Words that the rule drops were not there when the phrases were learned.
        tokens = np.flatnonzero(np.array(list(map(bool, forms)), bool)[spellings])
        spellings, offsets = spellings[tokens], np.searchsorted(tokens, offsets)
        ids = np.array([self._ids.get(form, len(self._ids)) for form in forms], np.int32)[spellings]
        joinable = ~np.isin(np.arange(1, len(ids)), offsets, kind="table")
        places, _ = find_pairs(ids, joinable, self._keys)

        pairs = zip(spellings[places].tolist(), spellings[places + 1].tolist(), strict=True)
        joined = Strings.encode([f"{written[first]} {written[second]}" for first, second in pairs])
        starts, ends = starts[tokens], ends[tokens]
        starts[places], ends[places] = (
            len(data) + joined.offsets[:-1],
            len(data) + joined.offsets[1:],
        )
        starts, ends = np.delete(starts, places + 1), np.delete(ends, places + 1)
        offsets -= np.searchsorted(places + 1, offsets)
        return WordBlock(padded(data.data, joined.data.data), starts, ends, offsets)

    def normalize(self, words: list[str]) -> list[str]:
        parts = [word.split(" ") for word in words]
        forms = iter(self.rule.normalize([part for word in parts for part in word]))
        return [JOINER.join([next(forms) for _ in word]) for word in parts]

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "phrases",
            "rule": self.rule.describe(),
            "phrases": list(map(list, self.phrases)),
        }


def with_phrases(rule: WordRule, words: WordBlock) -> WordBlock:
    """Words that came already split, with the phrases joined that `rule.split` would join."""
    if isinstance(rule, PhraseWords):
        return rule.join(with_phrases(rule.rule, words))
    return with_phrases(rule.rule, words) if isinstance(rule, NormalizedWords) else words
