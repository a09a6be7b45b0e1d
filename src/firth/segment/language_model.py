"""Segmenting by language model: the likeliest path through a lattice of known words."""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Bytes, Offsets, offsets_from
from firth.core.intern import InternTable
from firth.core.lattice import PieceLexicon, make_lattice, make_lexicon, make_ranking, make_trellis
from firth.core.strings import Strings
from firth.core.trie import Trie, build_trie
from firth.native.pinning import call_pinned
from firth.native.runner import Scratch
from firth.segment import search
from firth.segment.search import Alphabet, Bigrams, Path, Ranked
from firth.segment.units import Units

# The search under `length_power`: how many paths are rescored, and how many times.
_CANDIDATES = 16
_ROUNDS = 2


class Scoring(NamedTuple):
    smoothing: float
    discount: float
    word_reward: float
    length_power: float
    join_unknown: bool


class LanguageModel:
    def __init__(self, words: Units, counts: Array, pairs: Array, scoring: Scoring) -> None:
        """Each text of `words` is a word. A row of `pairs` is two words and their count.

        There, the word after the last stands for the edge of a sentence.
        """
        self._scoring = scoring
        # Words with the same symbols, such as all years, are one word to the model.
        self._alphabet = Alphabet(words.symbols, np.repeat(counts, np.diff(words.offsets)))
        table, (data, positions) = InternTable(len(counts)), self._alphabet.spell(words)
        ids = table.add_strings(Strings(data, positions[words.offsets]))
        totals = np.bincount(ids, counts) + scoring.smoothing
        probabilities = totals / max(totals.sum(), 1)  # Less than 1: these are probabilities.
        trie = build_trie(table.strings)
        self._lexicon = _lexicon(trie, probabilities, 0)
        self._rewarded = _lexicon(trie, probabilities, scoring.word_reward)
        merged = np.append(ids, len(table))[pairs[:, :2]]
        self._bigrams = _bigrams(merged, pairs[:, 2], probabilities, scoring.discount)

    def bind(self, units: Units, scratch: Scratch) -> Bytes:
        """Add the steps that say whether each unit begins a word."""
        marks = scratch.array(np.uint8)
        if len(self._bigrams.followers) or self._scoring.length_power:

            def rank_paths() -> None:
                best = self.ranked(units.head(scratch.text_count), 1)[0][0]
                marks[: len(best)] = best

            scratch.add_python(rank_paths)
            return marks
        spelling = self._alphabet.spell(units, scratch.add)
        buffers = make_trellis(self._rewarded, len(spelling.data)), _path(len(marks))
        scratch.add(search.mark_best, self._rewarded, spelling, units, *buffers, marks)
        if self._scoring.join_unknown:
            scratch.add(search.join_unknown, units, marks)
        return marks

    def ranked(self, units: Units, count: int) -> tuple[Array, Array]:
        """`begins[rank, unit]` and `scores[text, rank]`, which is -inf if there are too few."""
        reward, power = self._scoring.word_reward, self._scoring.length_power
        rewards = np.full(len(units.offsets) - 1, float(reward))
        for _ in range(_ROUNDS if power else 1):
            found = self._search(units, max(count, _CANDIDATES) if power else count, rewards)
            totals = found.log_probabilities + reward * found.lengths
            scores = totals / np.maximum(found.lengths, 1) ** power
            order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
            if power:
                # Near the best path so far, the division acts as this reward for each word.
                best = np.arange(len(order)), order[:, 0]
                slopes = power * totals[best] / np.maximum(found.lengths[best], 1)
                rewards = reward - np.nan_to_num(slopes, neginf=0)
        ranks = np.repeat(order, np.diff(units.offsets), axis=0).T
        marks = np.ascontiguousarray(np.take_along_axis(found.begins, ranks, axis=0))
        for row in marks if self._scoring.join_unknown else ():
            call_pinned(search.join_unknown, units, row)
        return marks, np.take_along_axis(scores, order, axis=1)

    def _search(self, units: Units, count: int, rewards: Array) -> Ranked:
        spelling = self._alphabet.spell(units)
        longest = int(np.diff(spelling.positions[units.offsets]).max(initial=0))
        lattice = make_lattice(self._lexicon, longest)
        ranking = make_ranking(len(lattice.ids), count)
        found = Ranked(
            np.zeros((count, len(units.symbols)), np.uint8),
            np.full((len(rewards), count), -np.inf),
            np.zeros((len(rewards), count), np.int64),
        )
        texts = spelling, units.offsets, units.roles
        scratch = lattice, ranking, _path(longest)
        search.mark_ranked(self._lexicon, self._bigrams, rewards, *texts, scratch, found)
        return found


def _path(size: int) -> Path:
    return Path(np.empty(size, np.int32), np.empty(size, np.int64))


def _lexicon(trie: Trie, probabilities: Array, reward: float) -> PieceLexicon:
    """An unknown character is half as likely as the rarest word."""
    scores = np.log(probabilities) + reward
    return make_lexicon(trie, scores, float(scores.min()) - math.log(2))


def _bigrams(pairs: Array, counts: Offsets, unigrams: Array, discount: float) -> Bigrams:
    """Absolute discounting: what each seen pair gives up is shared out by the unigram model."""
    size = len(unigrams) + 1
    keys, merged = np.unique(pairs[:, 0].astype(np.int64) * size + pairs[:, 1], return_inverse=True)
    (firsts, followers), totals = np.divmod(keys, size), np.bincount(merged, counts)
    seen, uses = np.bincount(firsts, minlength=size), np.bincount(firsts, totals, size)
    backoffs = np.where(seen, discount * seen / np.maximum(uses, 1), 1)
    priors = np.append(unigrams, uses[-1] / max(uses.sum(), 1))[followers]
    gains = np.log((totals - discount) / uses[firsts] / priors + backoffs[firsts])
    return Bigrams(offsets_from(seen), followers.astype(np.int32), gains, np.log(backoffs), 0.0)
