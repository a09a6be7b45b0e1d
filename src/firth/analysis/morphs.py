"""A probabilistic model of words as chains of prefixes, stems and suffixes.

It is estimated from words that are already split, and splits any other by its spelling alone.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from firth.analysis.derivations import MAX_AFFIX, stem_size

_ALPHABET = 40
_CLITIC_WORDS = 2000
_CLITIC_WEIGHT = 0.1
"""Frequent words also serve as affixes that the vocabulary may not show: out-, or Spanish -me."""
_AFFIX_SMOOTHING = 10
_NEW_STEM_EXPONENT = 1.15
"""Stems that are known include unsplit words, so a long new one looks likelier than it is."""
_ONE_LETTER_COST = 1.5
"""Any ending can be spelt out in suffixes of one letter."""


class Role(IntEnum):
    PREFIX = 0
    STEM = 1
    SUFFIX = 2
    EDGE = 3
    """The start or the end of a word."""


class Morph(NamedTuple):
    role: Role
    text: str = ""


Morphs = tuple[Morph, ...]

_EDGE, _ANY_STEM = Morph(Role.EDGE), Morph(Role.STEM)
_MAY_PRECEDE = {
    Role.PREFIX: (Role.EDGE, Role.PREFIX),
    Role.STEM: tuple(Role),
    Role.SUFFIX: (Role.STEM, Role.SUFFIX),
    Role.EDGE: (Role.STEM, Role.SUFFIX),
}


class _Outcomes:
    """What has followed each context, smoothed as by Witten and Bell."""

    def __init__(self, smoothing: float = 1) -> None:
        self._smoothing = smoothing
        self._counts: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._totals = Counter[Hashable]()

    def add(self, contexts: Iterable[Hashable], outcome: Hashable, uses: int) -> None:
        for context in contexts:
            self._counts[context][outcome] += uses
            self._totals[context] += uses

    def probability(self, contexts: Iterable[Hashable], outcome: Hashable, base: float) -> float:
        """Each context refines the estimate of the one before it, and the first refines `base`."""
        for context in contexts:
            if seen := self._counts.get(context):
                doubt = self._smoothing * len(seen)
                base = (seen.get(outcome, 0) + doubt * base) / (self._totals[context] + doubt)
        return base


class Spelling:
    """Trigrams of letters, which tell how much a string looks like one of the given morphs."""

    def __init__(self, morphs: Iterable[str]) -> None:
        text = "".join(f"\0\0{morph}" for morph in morphs) + "\0"
        self._letters = _Outcomes()
        for (a, b, c), uses in Counter(zip(text, text[1:], text[2:], strict=False)).items():
            if b + c != "\0\0":
                self._letters.add(("", b, a + b), c, uses)
        self._known: dict[str, float] = {}

    def of_starts(self, text: str) -> list[float]:
        """The log probability of `text[:n]` as a whole morph, for each n."""
        padded = f"\0\0{text}"
        letters = (self._last(padded[at : at + 3]) for at in range(len(text)))
        sums = accumulate(letters, initial=0.0)
        return [so_far + self._last(padded[at : at + 2] + "\0") for at, so_far in enumerate(sums)]

    def _last(self, trigram: str) -> float:
        if trigram not in self._known:
            contexts = "", trigram[1], trigram[:2]
            probability = self._letters.probability(contexts, trigram[2], 1 / _ALPHABET)
            self._known[trigram] = math.log(probability)
        return self._known[trigram]


class MorphChain:
    """Each morph's role and text depend on the morph before it. One never seen is spelt out.

    `words` are the vocabulary by falling frequency, and `splits` are the morphs of its words.
    """

    def __init__(self, words: Sequence[str], splits: Iterable[Morphs]) -> None:
        self._roles = _Outcomes()
        self._texts = {role: _Outcomes(_AFFIX_SMOOTHING) for role in Role}
        self._texts[Role.STEM] = _Outcomes()
        steps = Counter(step for morphs in splits for step in pairwise([_EDGE, *morphs, _EDGE]))
        for (before, morph), uses in steps.items():
            self._roles.add(_role_contexts(before), morph.role, uses)
            self._texts[morph.role].add(_text_contexts(before, morph.role), morph.text, uses)
        known = {morph for _, morph in steps}
        self._spellings = {
            role: Spelling(morph.text for morph in known if morph.role == role)
            for role in (Role.PREFIX, Role.STEM, Role.SUFFIX)
        }
        self._clitics = {
            word: _CLITIC_WEIGHT / rank  # Zipf's law.
            for rank, word in enumerate(words[:_CLITIC_WORDS], 10)
            if len(word) > 1
        }

    def split(self, word: str) -> Morphs:
        """The likeliest morphs, by a search that keeps one path for each place and last role."""
        paths: list[dict[Role, tuple[float, Morphs]]] = [{Role.EDGE: (0.0, (_EDGE,))}]
        paths += [{} for _ in word]

        def extended(place: int, morph: Morph, spelt: float) -> list[tuple[float, Morphs]]:
            return [
                (score + self._step(path[-1], morph, spelt), (*path, morph))
                for role, (score, path) in paths[place].items()
                if role in _MAY_PRECEDE[morph.role]
            ]

        for start in range(len(word)):
            for morph, spelt in self._first_morphs(word[start:]):
                at_end = paths[start + len(morph.text)]
                for path in extended(start, morph, spelt):
                    at_end[morph.role] = max(path, at_end.get(morph.role, path))
        whole = extended(len(word), _EDGE, 1.0)
        return max(whole)[1][1:-1] if whole else (Morph(Role.STEM, word),)

    def _first_morphs(self, text: str) -> Iterator[tuple[Morph, float]]:
        """Each morph that the text may start with, and the probability of its spelling."""
        for role, spelling in self._spellings.items():
            scores = spelling.of_starts(text if role == Role.STEM else text[:MAX_AFFIX])
            for size, score in enumerate(scores[1:], 1):
                if role != Role.STEM:
                    yield Morph(role, text[:size]), math.exp(score)
                elif stem_size(text[:size]):
                    yield Morph(role, text[:size]), math.exp(score * _NEW_STEM_EXPONENT)

    def _step(self, before: Morph, morph: Morph, spelt: float) -> float:
        role, text = morph
        of_role = self._roles.probability(_role_contexts(before), role, 1 / len(Role))
        of_text = self._texts[role].probability(_text_contexts(before, role), text, spelt)
        if role != Role.STEM:
            of_text += self._clitics.get(text, 0)
        if not (probability := of_role * of_text):  # A long run of unknown letters underflows.
            return -math.inf
        return math.log(probability) - _ONE_LETTER_COST * (len(text) == 1)


def _state(morph: Morph) -> Morph:
    """Stems are too many for each to have statistics of its own."""
    return _ANY_STEM if morph.role == Role.STEM else morph


def _role_contexts(before: Morph) -> tuple[Hashable, ...]:
    return before.role, _state(before)


def _text_contexts(before: Morph, role: Role) -> tuple[Hashable, ...]:
    return (None, _state(before)) if role == Role.SUFFIX else (None,)
