"""The stems, prefixes, suffixes and compounds of a vocabulary, learned with no word list."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from firth.analysis.derivations import (
    Origin,
    Process,
    Rule,
    find_origins,
    is_analysable,
    suffix_cuts,
)
from firth.analysis.morphs import MorphChain, Morphs
from firth.analysis.paradigms import split_vocabulary
from firth.arrays import Floats

MAX_MORPHOLOGY_WORDS = 200_000
"""Rules are learned from the first words. The rest are analysed as unseen words are."""
_COMMON_SHARE = 0.004
_INFLECTING_SHARE = 0.045
"""Of the commonest suffix's uses. Rarer suffixes, such as -ism, make a word with a new meaning."""


class Inflection(NamedTuple):
    """`formalisms` has the lemma `formalism`, the stem `form` and the ending s."""

    lemma: str
    stem: str
    ending: str


class Morphology:
    """A tree for each family of words. `directions` are unit vectors, by falling frequency."""

    def __init__(self, words: Sequence[str], directions: Floats) -> None:
        self._words = words[:MAX_MORPHOLOGY_WORDS]
        self._known = frozenset(self._words)
        self._origins = find_origins(self._words, directions[:MAX_MORPHOLOGY_WORDS])
        self._suffixes = Counter[str]()
        self._replaced: dict[str, list[str]] = defaultdict(list)
        for rule, parent in self._origins.values():
            if rule.process == Process.SUFFIX:
                self._suffixes[rule.added] += 1
                self._replaced[parent].append(rule.removed)
        self._common = max(1, _COMMON_SHARE * self._suffixes.total())
        most = max(self._suffixes.values(), default=0)
        self._inflecting = max(self._common, _INFLECTING_SHARE * most)

    def split(self, word: str) -> list[str]:
        """The morphemes of any word, which join to give it."""
        if not (word and is_analysable(word)):
            return [word] if word else []
        return [morph.text for morph in self._morphs.get(word) or self._chain.split(word)]

    def inflection(self, word: str) -> Inflection:
        """Prefixes, compounds and rare suffixes change a meaning too much to be undone."""
        lemma, last = self._undone(word, self._inflecting), self._ending(word)
        ending = last if self._suffixes[last] >= self._common else ""
        return Inflection(lemma, self._undone(lemma, self._common), ending)

    @cached_property
    def _morphs(self) -> dict[str, Morphs]:
        return split_vocabulary(self._words, self._origins)

    @cached_property
    def _chain(self) -> MorphChain:
        return MorphChain(self._words, self._morphs.values())

    @cached_property
    def _rules(self) -> dict[str, list[Rule]]:
        """The common suffix rules for each suffix that they add, the commonest first."""
        rules = defaultdict(list)
        for rule, uses in Counter(rule for rule, _ in self._origins.values()).most_common():
            if rule.process == Process.SUFFIX and uses >= self._common:
                rules[rule.added].append(rule)
        return dict(rules)

    def _suffixed(self, word: str) -> Origin | None:
        """How a suffix makes a word, if one does. Past the first words, spelling alone tells."""
        if word in self._known or not is_analysable(word):
            origin = self._origins.get(word)
            return origin if origin and origin.rule.process == Process.SUFFIX else None
        for cut, _ in suffix_cuts(word):
            for rule in self._rules.get(word[cut:], ()):
                if (parent := word[:cut] + rule.removed) in self._known:
                    return Origin(rule, parent)
        return None

    def _undone(self, word: str, least_uses: float) -> str:
        while (origin := self._suffixed(word)) and self._suffixes[self._ending(word)] >= least_uses:
            word = origin.parent
        return word

    def _ending(self, word: str) -> str:
        """A word's last suffix, or nothing."""
        if (origin := self._suffixed(word)) is None:
            return self._own_ending(word)
        added = origin.rule.added
        # `baked` and `stopped` have the suffix of `walked`, and not -d and -ped.
        before = word[-len(added) - 1]
        variants = [added, before + added, *([added[1:]] if added[0] == before else [])]
        return max(variants, key=self._suffixes.__getitem__)

    def _own_ending(self, word: str) -> str:
        """The ending that most forms of a stem replace, as those of кошка do its а."""
        replaced = self._replaced.get(word, [])
        for ending, uses in Counter(replaced).most_common(1):
            if uses > max(1, len(replaced) / 2) and self._suffixes[ending] >= self._common:
                return ending
        return ""
