"""What the topic models share: how they read documents, and what they tell of their topics."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoded import encode_corpus
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.renumber import renumber
from firth.core.topk import top_k
from firth.core.workers import thread_count
from firth.corpus.corpus import Corpus
from firth.counts.csr import BLOCK_ENTRIES, count_rows
from firth.counts.terms import TermLimits
from firth.errors import InputError, check_choice, check_integer
from firth.models.settings.topics import TopicSettings
from firth.models.topics.coherence import MEASURES, coherence
from firth.rules import analyzer_for

MAX_TOPICS = 10_000

# One ideograph or Hangul syllable may well be a word. Two hiragana are a particle or an ending.
_NUMBER_OR_LETTER = regex.compile(
    r"(?V1)(?:^| )(?:[^\p{L} ]+|[\p{L}--[\p{Han}\p{Hangul}]]|\p{Hiragana}{2})(?: |$)"
)


@dataclass(eq=False, repr=False)
class TopicModel(TopicSettings, Estimator):
    """Topics are numbered by falling share, which is in `shares_`."""

    if TYPE_CHECKING:  # Else it would be a setting.
        shares_: Array = field(init=False)

    def top_words(self, k: int = 10) -> list[list[tuple[str, float]]]:
        """Each topic's k best words, with their weights."""
        words, weights = self._words()
        return [
            [(words[word], float(column[word])) for word in top.tolist() if column[word] > 0]
            for column, top in zip(weights.T, self._top(k), strict=True)
        ]

    def coherence(self, k: int = 10, measure: str = "npmi") -> Array:
        """For each topic, how well its k best words go together in the fitted documents.

        The measure is `npmi`, from -1 to 1 (Lau et al. 2014), `umass` (Mimno et al. 2011) or `c_v`
        (Röder et al. 2015).
        """
        check_integer("k", k, 2)
        check_choice("measure", measure, MEASURES)
        ids, tops, weights = self._fitted_ids("coherence"), self._top(k), self._words()[1].T
        scores = coherence(ids, tops, measure)
        for topic, top in enumerate(tops):
            # A small cluster has fewer than k words of its own.
            if 1 < len(own := top[weights[topic, top] > 0]) < len(top):
                scores[topic] = coherence(ids, own[None], measure)[0]
        return scores

    def typical_documents(self, k: int = 3) -> list[list[int]]:
        """For each topic, the positions of up to k of the fitted documents that show it best."""
        check_integer("k", k, 1)
        columns = map(self._typicality, range(len(self.shares_)))
        return [[at for at in top_k(fit, k).tolist() if fit[at] > -np.inf] for fit in columns]

    def _words(self) -> tuple[list[str], Array]:
        """The terms, and a row for each with its weight in each topic."""
        raise NotImplementedError

    def _typicality(self, topic: int) -> Array:
        """A score for each document, which is -inf if it is not of this topic."""
        raise NotImplementedError

    def _top(self, k: int) -> Array:
        check_integer("k", k, 1)
        return np.array([top_k(column, k) for column in self._words()[1].T])

    def _fitted_ids(self, purpose: str) -> Ragged:
        self._words()  # Raises if nothing has been fitted.
        ids: Ragged | None = vars(self).get("_ids")
        if ids is None:
            raise InputError(f"{purpose} needs the fitted documents, which a saved model lacks")
        return ids

    def _check_settings(self) -> None:
        check_integer("topics", self.topics, 1, MAX_TOPICS)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        TermLimits(self.min_df, self.max_df, self.max_terms).check()
        thread_count(self.threads)

    def _read(self, corpus: Corpus) -> tuple[Analyzer, Vocabulary, Ragged]:
        """The terms by falling count, and the documents as their ids, mapped from a file."""
        names = "words", "language", "stop_words", "ngrams"
        settings: dict[str, Any] = {name: getattr(self, name) for name in names}
        analyzer, threads = analyzer_for(corpus, "topics", **settings), thread_count(self.threads)
        encoded = encode_corpus(corpus, analyzer, threads=threads, progress=self.progress)
        terms, ids = encoded.vocabulary, encoded.documents
        frequencies = np.zeros(len(terms), np.int64)
        for block in ids.blocks(max(BLOCK_ENTRIES, len(terms))):
            frequencies += count_rows(ids[block], len(terms)).column_totals()[0]
        if not self.keep_numbers:
            frequencies[[bool(_NUMBER_OR_LETTER.search(word)) for word in terms.words]] = 0
        limits = TermLimits(self.min_df, self.max_df, self.max_terms)
        kept = np.sort(limits.chosen(terms.strings, frequencies, terms.counts, len(ids)))
        new_ids = np.full(len(terms), -1, np.int32)
        new_ids[kept] = np.arange(len(kept))
        return analyzer, terms.take(kept), renumber(ids, new_ids)
