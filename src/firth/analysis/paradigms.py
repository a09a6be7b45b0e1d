"""Where to cut the words of a vocabulary, once it is known which are made from which.

A family is a root and all that suffixes make of it. Its members share a stem, and what follows the
stem is a member's tail. Stems are chosen so that families share their tails, which are then split.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from firth.analysis.derivations import Origin, Process, is_analysable, suffix_cuts
from firth.analysis.morphs import Morph, Morphs, Role, Spelling

_ROUNDS = 2
_COMMON_SHARE = 0.002
"""Of the words. Only a tail that so many have is taken from a root."""
_RARE_SHARE = 0.0005
_BOUND_SHARE = 0.35
_UNSEEN_USES = 0.01
_LEAST_HOSTS = 3
_EXPECTED_SHARE = 0.2
_LETTER_ODDS = 5
"""A suffix with one more letter is so many times less likely to end a tail by accident."""


@dataclass
class _Family:
    root: str
    rank: int
    kept: dict[str, int]
    """For each member, how many of the root's letters its derivation keeps."""
    stem_end: int

    def cut(self, word: str) -> int:
        return min(self.kept[word], self.stem_end)


def split_vocabulary(words: Sequence[str], origins: Mapping[str, Origin]) -> dict[str, Morphs]:
    """The morphs of each word that can be analysed. `words` are by falling frequency."""
    family_of = _families(words, origins)
    families = [family for word, family in family_of.items() if word == family.root]
    _take_bound_endings(families)
    for _ in range(_ROUNDS):
        tails = Counter(word[family.cut(word) :] for word, family in family_of.items())
        least = _least(_COMMON_SHARE, tails)
        common = {tail for tail, uses in tails.items() if uses >= least}
        spelling = Spelling(family.root[: family.stem_end] for family in families)
        for family in families:
            if origin := origins.get(family.root):  # It ends as its last word does.
                head = origin.parent
                family.stem_end = len(family.root) - len(head) + family_of[head].cut(head)
            else:
                family.stem_end = _best_stem_end(family, tails, common, spelling, family_of)

    cuts = {word: _settled(word, family.cut(word), tails) for word, family in family_of.items()}
    suffixes = _Suffixes(word[cut:] for word, cut in cuts.items())
    morphs: dict[str, Morphs] = {}
    for word, cut in cuts.items():
        is_two_words = word in origins and origins[word].parent == word[:cut] and word[cut:] in cuts
        while not is_two_words and suffixes.is_odd(word[cut:]):
            cut += 1  # Not ска-зал, as скажу suggests, but сказ-ал.
        front = _front(origins.get(family_of[word].root), morphs)
        if (start := sum(len(morph.text) for morph in front)) >= cut:
            front, start = (), 0
        tail = (Morph(Role.SUFFIX, suffix) for suffix in suffixes.split(word[cut:]))
        morphs[word] = (*front, Morph(Role.STEM, word[start:cut]), *tail)
    return morphs


def _least(share: float, tails: Counter[str]) -> float:
    return max(2, share * tails.total())


def _families(words: Sequence[str], origins: Mapping[str, Origin]) -> dict[str, _Family]:
    """Each word's family. A word comes after all those that it and its root are made from."""
    family_of: dict[str, _Family] = {}
    for rank, word in sorted(enumerate(words, 1), key=lambda entry: len(entry[1])):
        origin = origins.get(word)
        if origin and origin.rule.process == Process.SUFFIX:
            family = family_of[word] = family_of[origin.parent]
            family.kept[word] = min(family.kept[origin.parent], len(word) - len(origin.rule.added))
        elif word and is_analysable(word):
            family_of[word] = _Family(word, rank, {word: len(word)}, len(word))
    return family_of


def _take_bound_endings(families: list[_Family]) -> None:
    """A root's ending is a suffix if rules also add it: the а of кошка, but not the e of bake."""
    removed = Counter(f.root[kept:] for f in families for kept in set(f.kept.values()))
    added = Counter(word[kept:] for f in families for word, kept in f.kept.items())
    least = _least(_COMMON_SHARE, added)
    bound = {end for end, uses in removed.items() if added[end] >= max(least, _BOUND_SHARE * uses)}
    for family in families:
        ends = (kept for kept in family.kept.values() if family.root[kept:] in bound)
        family.stem_end = min(ends, default=family.stem_end)


def _best_stem_end(
    family: _Family,
    tails: Counter[str],
    common: set[str],
    spelling: Spelling,
    words: Collection[str],
) -> int:
    """The place that leaves a stem which looks like others, and the commonest tails."""
    root, places = family.root, set(family.kept.values())
    of_stems = spelling.of_starts(root)
    # If a frequent word had a shorter stem, the vocabulary would show other forms of that.
    doubt = max(0, math.log(len(words) / family.rank))

    def score(end: int) -> float:
        uses = (tails[word[min(end, kept) :]] or _UNSEEN_USES for word, kept in family.kept.items())
        changes = sum(place < end for place in places)
        return of_stems[end] + sum(map(math.log, uses)) - changes - doubt * (end < min(places))

    ends = [end for end, _ in suffix_cuts(root) if root[end:] in common]
    # A root that starts with another word was found to have nothing to do with it.
    ends = [end for end in ends if end in places or root[:end] not in words]
    return max(ends, key=score, default=len(root))


def _settled(word: str, cut: int, tails: Counter[str]) -> int:
    """`baked` and `stopped` have the suffix of `walked`, and not -d and -ped."""
    if cut == len(word):
        return cut
    is_doubled = word[cut] == word[cut - 1] and cut + 1 < len(word)
    return max(cut, max(1, cut - 1), cut + is_doubled, key=lambda place: tails[word[place:]])


def _front(origin: Origin | None, morphs: Mapping[str, Morphs]) -> Morphs:
    """All that comes before the last stem of a root with this origin."""
    if origin is None:
        return ()
    (process, _, added), head = origin.rule, morphs[origin.parent]
    first = (Morph(Role.PREFIX, added),) if process == Process.PREFIX else morphs[added]
    return first + head[: max(at for at, morph in enumerate(head) if morph.role == Role.STEM)]


class _Suffixes:
    """Splits a tail where its parts, if independent, would account for a fair share of its uses."""

    def __init__(self, tails: Iterable[str]) -> None:
        self._tails = Counter(tails)
        self._total = self._tails.total()
        hosts = defaultdict(list)
        for tail, uses in self._tails.items():
            for cut in range(2, len(tail)):
                if self._tails[tail[:cut]] >= uses:
                    hosts[tail[cut:]].append(uses)
        # Some suffixes, such as Russian -ся, only ever follow others.
        stacked = {end: sum(uses) for end, uses in hosts.items() if len(uses) >= _LEAST_HOSTS}
        self._last = self._tails + Counter(stacked)
        self._splits: dict[str, tuple[str, ...]] = {"": ()}
        self._uses = Counter(part for tail in self._tails.elements() for part in self.split(tail))
        self._rare = _least(_RARE_SHARE, self._tails)

    def split(self, tail: str) -> tuple[str, ...]:
        if tail not in self._splits:
            options = ((self._expected(tail[:cut], tail[cut:]), cut) for cut in range(1, len(tail)))
            expected, cut = max(options, default=(0.0, 0))
            is_two = expected > _EXPECTED_SHARE * self._tails[tail]
            parts = self.split(tail[:cut]) + self.split(tail[cut:]) if is_two else (tail,)
            self._splits[tail] = parts
        return self._splits[tail]

    def is_odd(self, tail: str) -> bool:
        """Whether a tail is one of a kind, or starts with a rare suffix."""
        if not tail:
            return False
        return self._tails[tail] < 2 or self._uses[self.split(tail)[0]] < self._rare

    def _expected(self, first: str, last: str) -> float:
        odds: int = _LETTER_ODDS ** min(len(last) - 1, 2)
        return self._tails[first] * self._last[last] / self._total * odds
