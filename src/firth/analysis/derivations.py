"""Which words of a vocabulary are made from which, judged by spelling and by meaning.

Spelling proposes: `walked` may be `walk` with -ed, and `card` may be `car` with -d. Meaning decides
(Schone and Jurafsky 2000). The proposals are a mixture of true pairs, whose vectors are close, and
accidents, whose vectors are as close as those of any two words. EM finds how often each rule is
true, so that a reliable rule carries rare words, whose vectors say little.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, offsets_from
from firth.core.ragged import Ragged, row_blocks

MAX_AFFIX = 6
MAX_WORD = 48
"""Longer words are left whole."""
_MAX_REMOVED = 4
_MIN_STEM = 3
_LONG_STEM = 8
_MAX_ENDINGS = 400
"""A stem with more endings than this is an accident of spelling, and would cost their square."""
_RANK_BANDS = 6
_HIDDEN = (0.4, 0.1, 0.1)
"""By process, the share of the rarest true pairs whose vectors do not show it."""
_LIKELY = 0.5
_LEAST_PRIOR = 0.25
"""A rule that is mostly false is not believed even of close words, such as `cat` and `catch`."""
_LEAST_PREFIX_USES = 5
_OCTAVES = 3
_FIRST_LOGIT = -0.7
_SHRINKAGE = 0.5
_ITERATIONS = 20
_BLOCK = 1 << 12


class Process(IntEnum):
    SUFFIX = 0
    PREFIX = 1
    COMPOUND = 2


class Rule(NamedTuple):
    """`city` gives `cities` by the suffix rule that removes y and adds ies."""

    process: Process
    removed: str = ""
    added: str = ""


class Origin(NamedTuple):
    """How a word is made from its parent. In a compound, `rule.added` is the first word."""

    rule: Rule
    parent: str


class Derivations(NamedTuple):
    """Proposals that a rule makes a word from a parent. Each field has an entry for each."""

    words: Array
    parents: Array
    modifiers: Array
    """The first word of a compound, whose parent is the second. Otherwise the parent again."""
    rules: Array
    stem_sizes: Array
    """As `stem_size` gives them, for the part that stays or a compound's shorter word."""

    def take(self, chosen: Array) -> "Derivations":
        return Derivations(*(field[chosen] for field in self))


def find_origins(words: Sequence[str], directions: Floats) -> dict[str, Origin]:
    """The last step in the making of each word that is not a root.

    `words` are by falling frequency, and `directions` are their unit vectors.
    """
    rules, found = propose({word: at for at, word in enumerate(words)})
    processes = np.array([rule.process for rule in rules], np.int64)[found.rules]
    priors, probabilities = _weigh(found, processes, _features(words, rules, found), directions)
    # Of true derivations, the direct one has the most productive and simplest rule.
    support = np.bincount(found.rules, probabilities, len(rules))
    simplicity = np.array([0.5 ** len(rule.removed) for rule in rules])
    merits = (support * simplicity)[found.rules] * probabilities**4
    # Suffixes come off first, so that a word's forms stay together.
    ranked = np.lexsort((-merits, processes != Process.SUFFIX))
    ranked = ranked[((probabilities > _LIKELY) & (priors > _LEAST_PRIOR))[ranked]]
    best = ranked[np.unique(found.words[ranked], return_index=True)[1]]
    # One accident recurs in every form, as in treat, treats and treated, so count only roots.
    uses = np.bincount(found.rules[best])[found.rules[best]]
    best = best[(processes[best] != Process.PREFIX) | (uses >= _LEAST_PREFIX_USES)]
    origins = {}
    for word, parent, modifier, number, _ in np.stack(found.take(best)).T.tolist():
        rule = rules[number]
        if rule.process == Process.COMPOUND:
            rule = rule._replace(added=words[modifier])
        origins[words[word]] = Origin(rule, words[parent])
    return origins


def stem_size(stem: str) -> int:
    """From 1 for the shortest stems, and 0 if too short. A Han or Hangul syllable counts double."""
    letters = len(stem) * (2 if stem >= "\u3400" else 1)
    return max(0, min(letters, _LONG_STEM) - _MIN_STEM + 1)


def is_analysable(word: str) -> bool:
    return len(word) <= MAX_WORD and not any(map(str.isdigit, word))


def suffix_cuts(word: str) -> Iterator[tuple[int, int]]:
    """Each place where a word's stem could end, with that stem's size."""
    for cut in range(max(1, len(word) - MAX_AFFIX), len(word) + 1):
        if size := stem_size(word[:cut]):
            yield cut, size


def front_splits(word: str, ids: dict[str, int]) -> Iterator[tuple[Rule, str, str, int]]:
    """Each way to read a word as a prefix or a word before a known word: rule, both and size."""
    for cut in range(1, len(word) - 1):
        if (head := word[cut:]) in ids and (size := stem_size(head)):
            front = word[:cut]
            if cut <= MAX_AFFIX:
                yield Rule(Process.PREFIX, "", front), front, head, size
            if front in ids and (front_size := stem_size(front)):
                yield Rule(Process.COMPOUND), front, head, min(size, front_size)


def propose(ids: dict[str, int]) -> tuple[list[Rule], Derivations]:
    """The rules that many pairs of words share, and those pairs.

    A parent is shorter than its word, or as long and more frequent, so no chain is a circle.
    """
    words = {word: at for word, at in ids.items() if is_analysable(word)}
    least = max(4, round(len(words) ** 0.5 / 20))
    suffix_rules, by_suffix = _by_suffix(words, least)
    numbers = {rule: number for number, rule in enumerate(suffix_rules)}
    by_front = [
        (
            at,
            words[head],
            words[front if rule.process == Process.COMPOUND else head],
            numbers.setdefault(rule, len(numbers)),
            size,
        )
        for word, at in words.items()
        for rule, front, head, size in front_splits(word, words)
    ]
    found = Derivations(*np.hstack([by_suffix, np.array(by_front, np.int64).reshape(-1, 5).T]))
    found = found.take(np.bincount(found.rules)[found.rules] >= least)
    used, renumbered = np.unique(found.rules, return_inverse=True)
    rules = list(numbers)
    return [rules[number] for number in used], found._replace(rules=renumbered)


def _by_suffix(words: dict[str, int], least: int) -> tuple[list[Rule], Array]:
    """Pairs of words that differ after a common stem, as the rows of `Derivations`."""
    stem_ids: dict[str, int] = {}
    ending_ids: dict[str, int] = {}
    cuts = [
        (
            stem_ids.setdefault(word[:cut], len(stem_ids)),
            ending_ids.setdefault(word[cut:], len(ending_ids)),
            at,
            size,
        )
        for word, at in words.items()
        for cut, size in suffix_cuts(word)
    ]
    table, spellings = np.array(cuts, np.int64).reshape(-1, 4), list(ending_ids)
    lengths = np.array([len(ending) for ending in spellings], np.int64)
    initials = np.array([ord(ending[:1] or "\0") for ending in spellings], np.int64)
    table = table[np.bincount(table[:, 1])[table[:, 1]] >= least]
    table = table[np.bincount(table[:, 0])[table[:, 0]] <= _MAX_ENDINGS]
    order = np.lexsort((table[:, 2], lengths[table[:, 1]], table[:, 0]))
    stems, endings, ids, sizes = table[order].T
    # Each entry is paired with those before it that have its stem.
    groups = Ragged(np.arange(len(stems)), offsets_from(np.bincount(stems)))
    pairs = [np.empty((2, 0), np.int64)]
    for block in row_blocks(offsets_from(groups.lengths[stems]), 1 << 20):
        members = groups.take(stems[block])
        old, new = members.values, np.repeat(groups.values[block], members.lengths)
        is_pair = (old < new) & (lengths[endings[old]] <= _MAX_REMOVED)
        is_pair &= initials[endings[old]] != initials[endings[new]]
        pairs.append(np.stack([old[is_pair], new[is_pair]]))
    old, new = np.hstack(pairs)
    changes, numbers, uses = np.unique(
        endings[old] * len(spellings) + endings[new], return_inverse=True, return_counts=True
    )
    is_common = uses >= least
    rules = [
        Rule(Process.SUFFIX, *(spellings[ending] for ending in divmod(change, len(spellings))))
        for change in changes[is_common].tolist()
    ]
    found = np.stack([ids[new], ids[old], ids[old], is_common.cumsum()[numbers] - 1, sizes[new]])
    return rules, found[:, is_common[numbers]]


def _features(words: Sequence[str], rules: Sequence[Rule], found: Derivations) -> list[Array]:
    """What tells a true proposal without its vectors, as a class of each proposal by each test."""
    kinds = np.array([2 * rule.process + bool(rule.removed) for rule in rules], int)[found.rules]
    # A word is seldom much commoner than its parts, as `mother` is than `moth`.
    rank_ratios = (np.maximum(found.parents, found.modifiers) + 10) / (found.words + 10)
    octaves = np.log2(rank_ratios).round().clip(-_OCTAVES, _OCTAVES).astype(int) + _OCTAVES
    # English adds -d only after e, so that rule does not vouch for `card`.
    code_points = np.array([ord(letter) for word in words for letter in word], np.int64)
    ends = np.cumsum([len(word) for word in words], dtype=np.int64)
    added = np.array([len(rule.added) * (rule.process == Process.SUFFIX) for rule in rules], int)
    last_letters = code_points[ends[found.words] - added[found.rules] - 1] * (kinds < 2)
    pairs = [(kinds, found.stem_sizes), (kinds, octaves), (found.rules, last_letters)]
    return [found.rules, *(np.unique(a << 21 | b, return_inverse=True)[1] for a, b in pairs)]


def _weigh(
    found: Derivations, processes: Array, features: list[Array], directions: Floats
) -> tuple[Array, Array]:
    """Each proposal's probability by its features alone, and once the vectors are seen.

    The first is a logistic regression, which each round of EM moves by a step of Newton's method.
    """
    from scipy.special import expit

    rarest = np.maximum.reduce([found.words, found.parents, found.modifiers])
    octaves = np.log2(len(directions) / (rarest + 1)).astype(np.int64).clip(max=_RANK_BANDS - 1)
    bands = processes * _RANK_BANDS + octaves
    scores = _normal_scores(found, bands, directions)
    # An accident's score is standard normal. A true pair's is shifted, the more if it is frequent.
    shifts = np.full(len(Process) * _RANK_BANDS, 1.5)
    hidden = np.take(_HIDDEN, processes) / (1 + octaves)
    weights = [np.zeros(classes.max(initial=-1) + 1) for classes in features]
    logits = np.full(len(bands), _FIRST_LOGIT)
    for _ in range(_ITERATIONS):
        shift = shifts[bands]
        shown = (1 - hidden) * np.exp(shift * (scores - shift / 2))
        true = expit(logits + np.log(shown + hidden))
        plainly_true = true * shown / (shown + hidden)
        sums = np.bincount(bands, plainly_true * scores, len(shifts))
        shifts = ((sums + 7.5) / (np.bincount(bands, plainly_true, len(shifts)) + 5)).clip(0.5)
        for classes, weight in zip(features, weights, strict=True):
            priors = expit(logits)
            slope = np.bincount(classes, true - priors) - _SHRINKAGE * weight
            step = (slope / (np.bincount(classes, priors * (1 - priors)) + _SHRINKAGE)).clip(-1, 1)
            weight += step
            logits += step[classes]
    return expit(logits), true


def _normal_scores(found: Derivations, bands: Array, directions: Floats) -> Array:
    """Each pair's cosine, as the normal quantile of its rank among the accidents of its band.

    Accidents are made by exchanging words within a rule, so they have the same parts of speech.
    """
    from scipy.special import ndtri

    shuffled = np.random.default_rng(0).permutation(len(bands))
    order = shuffled[np.lexsort((bands[shuffled], found.rules[shuffled]))]
    strangers = np.empty_like(order)
    strangers[order] = found.words[np.roll(order, 1)]
    cosines, accidents = np.empty((2, len(bands)), np.float32)
    for start in range(0, len(bands), _BLOCK):
        block = slice(start, start + _BLOCK)
        sources = directions[found.parents[block]] + directions[found.modifiers[block]]
        cosines[block] = np.einsum("pd,pd->p", sources, directions[found.words[block]])
        accidents[block] = np.einsum("pd,pd->p", sources, directions[strangers[block]])
    scores = np.empty(len(bands))
    for band in np.unique(bands):
        members = bands == band
        ranks = np.sort(accidents[members]).searchsorted(cosines[members])
        scores[members] = ndtri((ranks + 0.5) / (len(ranks) + 1))
    return scores
