"""Finding words that belong together, and joining them: `new york` becomes `new_york`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from firth.analysis.encoded import EncodedCorpus, encode_corpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.analysis.vocabulary import Tally, Vocabulary, WordCounter, tally
from firth.arrays import Array, Ids, Offsets
from firth.core.blocks import WordBlock
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.strings import padded
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import check_integer, check_number
from firth.text.phrases import JOINER, PhraseWords, find_pairs, pair_keys

MAX_PASSES = 8
_CHUNK = 1 << 20


class Phrase(NamedTuple):
    first: str
    second: str
    uses: int
    score: float


@dataclass(eq=False, repr=False, kw_only=True)
class Phrases(Estimator):
    """Joins neighbours whose normalized PMI (Bouma 2009), from -1 to 1, reaches `threshold`.

    Unlike word2vec's score, this one means the same for a corpus of any size. Each of the `passes`
    can join the last one's phrases again. After `fit`, `phrases_` lists them, best first within a
    pass, and `rule_` is the word rule that joins them: `Corpus(..., words=phrases.rule_)`.
    """

    passes: int = 1
    min_count: int = 10
    threshold: float = 0.6
    threads: int | None = None

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        self.check_settings()
        self.fit_join(encode_corpus(as_corpus(corpus), threads=thread_count(self.threads)))
        return self

    def check_settings(self) -> None:
        check_integer("passes", self.passes, 1, MAX_PASSES)
        check_integer("min_count", self.min_count, 1)
        check_number("threshold", self.threshold, -1, 1)

    def fit_join(self, corpus: EncodedCorpus) -> EncodedCorpus:
        """Learn from a corpus that has all its words, and rewrite it in place."""
        self.phrases_: list[Phrase] = []
        for _ in range(self.passes):
            pairs, counts = self._frequent_pairs(corpus)
            scores = _normalized_pmi(
                counts, corpus.vocabulary.counts[pairs], len(corpus.documents.values)
            )
            order = np.argsort(-scores, kind="stable")[: (scores >= self.threshold).sum()]
            words = corpus.vocabulary.words
            found = [
                Phrase(words[pairs[i, 0]], words[pairs[i, 1]], int(counts[i]), float(scores[i]))
                for i in order
            ]
            self.phrases_ += found
            corpus = _joined(corpus, pairs[order], found)
        self.rule_ = corpus.rule
        return corpus

    def _frequent_pairs(self, corpus: EncodedCorpus) -> tuple[Ids, Offsets]:
        is_frequent = corpus.vocabulary.counts >= self.min_count

        def count(start: int) -> Tally:
            # Two neighbouring ids are a string of 8 bytes, so the word table can count them.
            ids, joinable = _chunk(corpus.documents, start)
            frequent = is_frequent[ids]
            starts = 4 * np.flatnonzero(joinable & frequent[:-1] & frequent[1:])
            return tally(WordBlock(padded(ids.data), starts, starts + 8, starts[:0]))

        counter = WordCounter()
        chunks = range(0, len(corpus.documents.values), _CHUNK)
        for pairs, counts, _ in map_shards(count, chunks, thread_count(self.threads)):
            counter.add(pairs, counts)
        kept = counter.counts >= self.min_count
        return counter.words.data[: 8 * len(kept)].view(np.int32).reshape(-1, 2)[
            kept
        ], counter.counts[kept]


def _chunk(documents: Ragged, start: int) -> tuple[Ids, Array]:
    """A chunk of ids and one more, and whether each is in the same document as the next."""
    ids = documents.values[start : start + _CHUNK + 1]
    first, last = np.searchsorted(documents.offsets, [start + 1, start + len(ids)])
    joinable = np.ones(len(ids) - 1, bool)
    joinable[documents.offsets[first:last] - start - 1] = False
    return ids, joinable


def _normalized_pmi(together: Offsets, apart: Offsets, tokens: int) -> Array:
    surprise = -np.log(together / tokens)
    scores: Array = -np.log(apart / tokens).sum(axis=1) / surprise - 1
    return scores


def _joined(corpus: EncodedCorpus, pairs: Ids, phrases: Sequence[Phrase]) -> EncodedCorpus:
    """Give a phrase's first token the phrase's id, and its second an id that is then dropped."""
    documents, size = corpus.documents, len(corpus.vocabulary)
    order = np.argsort(pair_keys(*pairs.T))
    keys = pair_keys(*pairs[order].T)
    spellings = [JOINER.join(phrases[i][:2]) for i in order]
    words = [*corpus.vocabulary.words, *spellings, ""]
    for start in range(0, len(documents.values), _CHUNK):
        ids, joinable = _chunk(documents, start)
        places, found = find_pairs(ids, joinable, keys)
        ids[places], ids[places + 1] = size + found, len(words) - 1
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, documents.values, 1)
    rule = PhraseWords(corpus.rule, [phrase[:2] for phrase in phrases])
    ids = PartitionedIds.of(documents)
    return EncodedCorpus(Vocabulary(words, counts), ids, corpus.tokens, rule).restricted()
