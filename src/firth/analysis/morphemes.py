"""The stems, prefixes, suffixes and compounds of a vocabulary, learned with no word list."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firth.analysis.derivations import (
    Process,
    Rule,
    front_splits,
    is_analysable,
    propose,
    suffix_cuts,
    weigh,
)
from firth.arrays import Floats

MAX_MORPHOLOGY_WORDS = 200_000
"""Rules are learned from the first words. The rest are analysed as unseen words are."""
LIKELY = 0.5
_LEAST_ODDS = 0.3
"""A rule that is mostly false is not believed even of close words, such as `cat` and `catch`."""
_COMMON_SHARE = 0.004
_INFLECTING_SHARE = 0.045
"""Of the commonest suffix's uses. Rarer suffixes, such as -ism, make a word with a new meaning."""
_LIKELY_UNSEEN = 0.1
"""A word that is too rare to have been seen is seldom a root, so less evidence will do."""
_UNSEEN_STEPS = 2


class Origin(NamedTuple):
    """How a word is made from its parent. In a compound, `rule.added` is the first word."""

    rule: Rule
    parent: str


class Inflection(NamedTuple):
    """`formalisms` has the lemma `formalism`, the stem `form` and the ending s."""

    lemma: str
    stem: str
    ending: str


class Morphology:
    """A tree for each family of words. `directions` are unit vectors, by falling frequency."""

    def __init__(self, words: Sequence[str], directions: Floats) -> None:
        self._ids = {word: at for at, word in enumerate(words[:MAX_MORPHOLOGY_WORDS])}
        rules, found = propose(self._ids)
        mixture = weigh(rules, found, directions[:MAX_MORPHOLOGY_WORDS])
        support = np.bincount(found.rules, mixture.probabilities, len(rules))
        self._size_odds = mixture.size_odds
        self._rule_odds = dict(zip(rules, mixture.rule_odds.tolist(), strict=True))
        self._support: dict[Rule, float] = dict(zip(rules, support.tolist(), strict=True))
        self._suffix_rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.process == Process.SUFFIX:
                self._suffix_rules[rule.added].append(rule)

        priors = mixture.rule_odds[found.rules] * mixture.size_odds[found.stem_sizes]
        is_likely = (mixture.probabilities > LIKELY) & (priors > _LEAST_ODDS)
        found, probabilities = found.take(is_likely), mixture.probabilities[is_likely]
        merits = np.array([self._merit(rule) for rule in rules])[found.rules] * probabilities**4
        by_suffix = np.array([rule.process == Process.SUFFIX for rule in rules], bool)[found.rules]
        # A word's last entry wins. Suffixes come off first, so that its forms stay together.
        ranked = np.stack(found.take(np.lexsort((merits, by_suffix)))).T.tolist()
        self._origins: dict[str, Origin] = {}
        self._replaced: dict[str, list[str]] = defaultdict(list)
        for word, parent, modifier, number, _ in ranked:
            rule = rules[number]
            if rule.process == Process.COMPOUND:
                rule = rule._replace(added=words[modifier])
            elif rule.process == Process.SUFFIX:
                self._replaced[words[parent]].append(rule.removed)
            self._origins[words[word]] = Origin(rule, words[parent])
        self._suffixes = Counter(
            rule.added for rule, _ in self._origins.values() if rule.process == Process.SUFFIX
        )
        self._common = max(1, _COMMON_SHARE * self._suffixes.total())
        most = max(self._suffixes.values(), default=0)
        self._inflecting = max(self._common, _INFLECTING_SHARE * most)

    def split(self, word: str) -> list[str]:
        """The morphemes of any word, which join to give it."""
        cuts = sorted({0, *self._cuts(word), len(word)})
        return [word[start:end] for start, end in pairwise(cuts)]

    def inflection(self, word: str) -> Inflection:
        """Prefixes, compounds and rare suffixes change a meaning too much to be undone."""
        lemma, last = self._undone(word, self._inflecting), self.ending(word)
        ending = last if self._suffixes[last] >= self._common else ""
        return Inflection(lemma, self._undone(lemma, self._common), ending)

    def ending(self, word: str) -> str:
        """A word's last suffix, or nothing."""
        return self._ending(word, self.origin(word))

    def _ending(self, word: str, origin: Origin | None) -> str:
        if origin is None or origin.rule.process != Process.SUFFIX:
            return self._own_ending(word)
        added = origin.rule.added
        # `baked` and `stopped` have the suffix of `walked`, and not -d and -ped.
        before = word[-len(added) - 1]
        variants = [added, before + added, *([added[1:]] if added[0] == before else [])]
        return max(variants, key=self._suffixes.__getitem__)

    def origin(self, word: str) -> Origin | None:
        """The last step in the making of a word, or None for a root."""
        if word in self._ids or not is_analysable(word):
            return self._origins.get(word)
        return self._guess(word, _UNSEEN_STEPS)[1]

    def _undone(self, word: str, least_uses: float) -> str:
        while (origin := self.origin(word)) and origin.rule.process == Process.SUFFIX:
            if self._suffixes[self._ending(word, origin)] < least_uses:
                break
            word = origin.parent
        return word

    def _merit(self, rule: Rule) -> float:
        """Of true derivations, the direct one has the most productive and simplest rule."""
        return self._support[rule] / (1 << len(rule.removed))

    def _own_ending(self, word: str) -> str:
        """The ending that most forms of a stem replace, as those of кошка do its а."""
        replaced = self._replaced.get(word, [])
        for ending, uses in Counter(replaced).most_common(1):
            if uses > max(1, len(replaced) / 2) and self._suffixes[ending] >= self._common:
                return ending
        return ""

    def _cuts(self, word: str) -> set[int]:
        origin = self.origin(word)
        last = len(word) - len(self._ending(word, origin))
        if origin is None:
            return {last}
        rule, parent = origin
        if rule.process == Process.SUFFIX:
            kept = min(last, len(word) - len(rule.added))
            return {last, *(cut for cut in self._cuts(parent) if cut < kept)}
        front = self._cuts(rule.added) if rule.process == Process.COMPOUND else ()
        return {*front, len(rule.added), *(len(rule.added) + cut for cut in self._cuts(parent))}

    def _guess(self, word: str, steps: int) -> tuple[float, Origin | None]:
        """The best origin of a word with no vector, and its probability by spelling alone."""
        best: tuple[float, float, Origin | None] = (0.0, 0.0, None)
        for rule, origin, size in self._proposals(word):
            odds = self._rule_odds[rule] * self._size_odds[size]
            probability = odds / (1 + odds)
            if origin.parent not in self._ids:
                if not steps or rule.removed or probability < _LIKELY_UNSEEN:
                    continue
                probability *= self._guess(origin.parent, steps - 1)[0]
            merit = self._merit(rule) * probability**2
            if probability > _LIKELY_UNSEEN and merit > best[0]:
                best = merit, probability, origin
        return best[1:]

    def _proposals(self, word: str) -> Iterator[tuple[Rule, Origin, int]]:
        for cut, size in suffix_cuts(word):
            for rule in self._suffix_rules.get(word[cut:], ()):
                yield rule, Origin(rule, word[:cut] + rule.removed), size
        for rule, front, head, size in front_splits(word, self._ids):
            if rule in self._rule_odds:
                yield rule, Origin(rule._replace(added=front), head), size
