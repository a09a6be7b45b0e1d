"""Finding words that belong together, and joining them: `new york` becomes `new_york`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from firth.analysis.analyzer import BREAK, JOINER, PhrasePass
from firth.analysis.encoded import EncodedCorpus, encode_corpus
from firth.analysis.encoder import CorpusRunner, bind_term_lists
from firth.analysis.joining import PairTable, find_pair
from firth.analysis.partitioned_ids import PartitionedIds
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Ids, Offsets
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.strings import Strings, padded
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.association import Contingency, normalized_pmi
from firth.errors import check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.native.jit import kernel
from firth.native.lists import tracked
from firth.rules import analyzer_for, stored_rule

KIND, VERSION = "phrases", 1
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

    Unlike word2vec's score, this one means the same for a corpus of any size. After `fit`,
    `phrases_` lists them, best first within a pass, and `rule_` is the word rule that joins them:
    `Corpus(..., words=phrases.rule_)`.

    Parameters
    ----------
    passes
        Each can join the last one's phrases again, into longer ones.
    min_count
        The fewest uses of a phrase.
    threshold
        The least score of a phrase. Lower it to find more.
    threads
        By default, every core.
    """

    passes: int = 1
    min_count: int = 10
    threshold: float = 0.6
    threads: int | None = None

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        """Learn `phrases_` and `rule_`."""
        self.check_settings()
        text, threads = as_corpus(corpus), thread_count(self.threads)
        rule = replace(analyzer_for(text), marks_breaks=True)
        self.fit_join(encode_corpus(text, rule, threads=threads))
        return self

    def transform(self, corpus: CorpusLike) -> list[list[str]]:
        """The words of each text or token list, with the phrases joined."""
        runner = CorpusRunner(self.rule_, bind_term_lists)
        return tracked(list(chain.from_iterable(runner.map(corpus, _taken, self.threads))))

    def save(self, location: Location) -> None:
        """Write the phrases and their word rule to one file."""
        settings = {name: getattr(self, name) for name in ("passes", "min_count", "threshold")}
        metadata = {"settings": settings, "phrases": self.phrases_, "rule": self.rule_.settings()}
        storage.save(location, KIND, VERSION, self.rule_.arrays(), metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open what `save` wrote."""
        stored = storage.load(location, KIND, VERSION).in_memory()
        model = cls().set_params(**stored.field("settings", dict))
        try:
            model.phrases_ = [Phrase(*phrase) for phrase in stored.field("phrases", list)]
        except TypeError:
            raise stored.damaged("a phrase is not two words, a count and a score") from None
        model.rule_ = stored_rule(stored)
        return model

    def check_settings(self) -> None:
        check_integer("passes", self.passes, 1, MAX_PASSES)
        check_integer("min_count", self.min_count, 1)
        check_number("threshold", self.threshold, -1, 1)

    def fit_join(self, corpus: EncodedCorpus) -> EncodedCorpus:
        """Learn from a corpus that has all its words, and rewrite it in place.

        Its rule should have `marks_breaks`, or a phrase is counted across punctuation too.
        """
        self.phrases_: list[Phrase] = []
        for _ in range(self.passes):
            pairs, counts = self._frequent_pairs(corpus)
            tokens = len(corpus.documents.values) - _count_of_breaks(corpus)
            firsts, seconds = corpus.vocabulary.counts[pairs].T.astype(float)
            scores = normalized_pmi(Contingency(counts.astype(float), firsts, seconds, tokens))
            order = np.argsort(-scores, kind="stable")[: (scores >= self.threshold).sum()]
            words = corpus.vocabulary.words
            found = [
                Phrase(words[pairs[i, 0]], words[pairs[i, 1]], int(counts[i]), float(scores[i]))
                for i in order
            ]
            self.phrases_ += found
            corpus = _joined(corpus, pairs[order], found)
        self.rule_ = replace(corpus.rule, marks_breaks=False)
        tokens = corpus.tokens - _count_of_breaks(corpus)
        if tokens < corpus.tokens:
            corpus.vocabulary.counts[corpus.vocabulary.ids[BREAK]] = 0
            corpus = corpus.restricted()
        return replace(corpus, tokens=tokens, rule=self.rule_)

    def _frequent_pairs(self, corpus: EncodedCorpus) -> tuple[Ids, Offsets]:
        is_frequent, words = corpus.vocabulary.counts >= self.min_count, corpus.vocabulary.words
        for word in np.flatnonzero(is_frequent).tolist():  # Punctuation is part of no phrase.
            is_frequent[word] = any(map(str.isalnum, words[word]))

        def count(start: int) -> Vocabulary:
            # Two neighbouring ids are a string of 8 bytes, so a vocabulary can count them.
            ids, joinable = _chunk(corpus.documents, start)
            frequent, pairs = is_frequent[ids], Vocabulary()
            starts = 4 * np.flatnonzero(joinable & frequent[:-1] & frequent[1:])
            pairs.count(pairs.add(padded(ids.data), starts, starts + 8))
            return pairs

        total, chunks = Vocabulary(), range(0, len(corpus.documents.values), _CHUNK)
        for pairs in map_shards(count, chunks, thread_count(self.threads)):
            total.merge(pairs)
        rows = total.strings.data[: 8 * len(total)].view(np.int32).reshape(-1, 2)
        kept = total.counts >= self.min_count
        return rows[kept], total.counts[kept]


def _taken(take_lists: Callable[[], list[list[str]]], count: int) -> list[list[str]]:
    return take_lists()


def _count_of_breaks(corpus: EncodedCorpus) -> int:
    found = corpus.vocabulary.ids.get(BREAK) if corpus.rule.marks_breaks else None
    return 0 if found is None else int(corpus.vocabulary.counts[found])


def _chunk(documents: Ragged, start: int) -> tuple[Ids, Array]:
    """A chunk of ids and one more, and whether each is in the same document as the next."""
    ids = documents.values[start : start + _CHUNK + 1]
    first, last = np.searchsorted(documents.offsets, [start + 1, start + len(ids)])
    joinable = np.ones(len(ids) - 1, bool)
    joinable[documents.offsets[first:last] - start - 1] = False
    return ids, joinable


def _joined(corpus: EncodedCorpus, pairs: Ids, phrases: Sequence[Phrase]) -> EncodedCorpus:
    """The corpus with each phrase as one word. This rewrites its ids."""
    documents, words = corpus.documents, Vocabulary(corpus.vocabulary.strings)
    spelled = Strings.encode([JOINER.join(phrase[:2]) for phrase in phrases])
    phrase_ids = words.add(spelled.data, spelled.offsets[:-1], spelled.offsets[1:])
    table, first, size = PairTable.of(pairs), 0, 0
    for block in documents.blocks(_CHUNK):
        ends = documents.offsets[block.start + 1 : block.stop + 1]
        first, size = _join_ids(
            table, phrase_ids, documents.values, ends, first, size, words.counts
        )
    phrase_pass = PhrasePass(tuple(phrase[:2] for phrase in phrases))
    rule = replace(corpus.rule, phrases=(*corpus.rule.phrases, phrase_pass))
    ids = PartitionedIds.of(Ragged.trusted(documents.values[:size], documents.offsets))
    return EncodedCorpus(words, ids, corpus.tokens, rule).restricted()


@kernel
def _join_ids(
    table: PairTable, phrase_ids: Ids, ids: Ids, ends: Offsets, at: int, size: int, counts: Offsets
) -> tuple[int, int]:
    """Read documents from `at` and write them from `size`, joined as the analyzer would."""
    for document in range(len(ends)):
        while at < ends[document]:
            pair = find_pair(table, ids[at], ids[at + 1]) if at + 1 < ends[document] else -1
            ids[size] = phrase_ids[pair] if pair >= 0 else ids[at]
            counts[ids[size]] += 1
            at, size = at + 1 + (pair >= 0), size + 1
        ends[document] = size
    return at, size
