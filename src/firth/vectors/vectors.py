"""Word vectors, and the questions that they answer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from firth.arrays import Array, Floats, offsets_from
from firth.core.gensim_names import pointing
from firth.core.pytorch import import_torch
from firth.core.ragged import Ragged
from firth.core.thread_limits import limited_threads
from firth.core.topk import top_k
from firth.errors import InputError, check_choice, check_integer, check_many, check_number
from firth.io.files import Location
from firth.vectors import formats, gensim
from firth.vectors.measures import ANALOGY_METHODS, METRICS, analogy_query, unit
from firth.vectors.neighbours import SearchSpace, search
from firth.vectors.shrinking import shrunk
from firth.vectors.table import VectorTable
from firth.vectors.transport import word_movers_distance

if TYPE_CHECKING:
    from firth.analysis.morphemes import Morphology

Term = str | Array | Sequence[float]
Query = Term | Iterable[Term | tuple[Term, float]] | Mapping[str, float]
Neighbours = list[tuple[str, float]]
Within = Iterable[str] | int | None


class Vectors(VectorTable):
    """Words with a vector each, whatever method or program made them.

    >>> vectors = Vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> [word for word, cosine in vectors.most_similar("cat")]
    ['dog', 'car']

    `counts` are the words' frequencies, `rule` is the word rule under which they were counted,
    `ngrams` give vectors to unseen words, and `info` is JSON that describes the model. Searches
    are exact, and ties go to the lower id. They use every core, or at most `threads`.
    """

    @classmethod
    def load(
        cls, location: Location, *, limit: int | None = None, threads: int | None = None
    ) -> Self:
        """Read firth's, word2vec's, fastText's or GloVe's format, or its first `limit` words."""
        with limited_threads(threads):
            return cls(**formats.read(location, limit)._asdict())

    @classmethod
    def from_gensim(cls, model: Any) -> Self:
        """A copy of the word vectors of a gensim model or of its `KeyedVectors`."""
        return cls(**gensim.contents_of(model)._asdict())

    @classmethod
    def from_transformer(cls, source: Location, *, whole_words: bool = False) -> Self:
        """A transformer's input embeddings: of all its pieces, or of those that are words."""
        from firth.vectors.transformer import embedding_table

        return cls(*embedding_table(source, whole_words))

    def to_torch(self, *, freeze: bool = True, padding: bool = False) -> Any:
        """A copy as a `torch.nn.Embedding`. With `padding`, a last row of zeros is added."""
        torch = import_torch()
        weights = torch.from_numpy(np.pad(self.matrix, [(0, int(padding)), (0, 0)]))
        padding_id = len(self) if padding else None
        return torch.nn.Embedding.from_pretrained(weights, freeze=freeze, padding_idx=padding_id)

    def save(
        self, location: Location, format: str | None = None, *, threads: int | None = None
    ) -> None:
        """Write a file whole or not at all, in the format that its suffix implies by default."""
        with limited_threads(threads):
            formats.write(self, location, format)

    def shrink(
        self,
        *,
        max_words: int | None = None,
        max_ngrams: int | None = None,
        precision: str | None = None,
    ) -> Self:
        """A copy with only the first words and the most useful n-grams, or in float16 or int8."""
        return type(self)(**shrunk(self, max_words, max_ngrams, precision))

    @pointing
    def most_similar(
        self,
        positive: Query = (),
        k: int = 10,
        *,
        negative: Query = (),
        metric: str = "cosine",
        within: Within = None,
        threads: int | None = None,
    ) -> Neighbours:
        """The k words nearest to a word, a vector, or the sum of several less the `negative` ones.

        `metric` is "cosine", "dot" or "distance". Under cosine, words are scaled to length 1 before
        they are summed. A term may have a weight, as in `[("king", 2)]` or `{"king": 2}`. The
        query's own words are left out. `within` has the words to choose from, or how many of the
        first.
        """
        return self._named(*self._nearest([(positive, negative)], k, metric, within, threads))[0]

    @pointing
    def most_similar_batch(
        self,
        queries: Iterable[Query],
        k: int = 10,
        *,
        metric: str = "cosine",
        within: Within = None,
        threads: int | None = None,
    ) -> list[Neighbours]:
        """`most_similar` for each query, many times faster than one by one."""
        return self._named(*self._nearest(_unsigned(queries), k, metric, within, threads))

    def nearest(
        self,
        queries: Iterable[Query],
        k: int = 10,
        *,
        metric: str = "cosine",
        within: Within = None,
        threads: int | None = None,
    ) -> tuple[Ragged, Ragged]:
        """`most_similar_batch` as arrays: ids and scores, with a row for each query."""
        ids, scores = self._nearest(_unsigned(queries), k, metric, within, threads)
        kept = scores > -np.inf
        offsets = offsets_from(kept.sum(1))
        return Ragged.trusted(ids[kept], offsets), Ragged.trusted(scores[kept], offsets)

    @pointing
    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        k: int = 10,
        *,
        method: str = "3cosadd",
        within: Within = None,
        threads: int | None = None,
    ) -> Neighbours:
        """The best answers to "a is to b as c is to what?", other than a, b and c.

        `method` is "3cosadd", "3cosmul" or "direction" (Levy and Goldberg 2014).
        """
        return self.analogy_batch([(a, b, c)], k, method=method, within=within, threads=threads)[0]

    def analogy_batch(
        self,
        questions: Iterable[Sequence[str]],
        k: int = 10,
        *,
        method: str = "3cosadd",
        within: Within = None,
        threads: int | None = None,
    ) -> list[Neighbours]:
        """`analogy` for each (a, b, c)."""
        check_integer("k", k, 1)
        check_choice("method", method, ANALOGY_METHODS)
        questions = list(questions)
        if any(isinstance(question, str) or len(question) != 3 for question in questions):
            raise InputError("each analogy question must be three words: (a, b, c)")
        rows = self.directions(question[i] for i in range(3) for question in questions)
        excluded = list(map(self._known_ids, questions))
        query = analogy_query(method, rows.reshape(3, len(questions), self.dim))
        with limited_threads(threads):
            return self._named(*search(*query, self._candidates(within), k, excluded))

    def similarity(self, first: Query, second: Query) -> float:
        """The cosine of two words or vectors, or of lists of them as `most_similar` adds them."""
        one, other = (
            self._row(query).astype(np.float64)
            if isinstance(query, str)
            else self._sum(_terms(query), "cosine")
            for query in (first, second)
        )
        return float(np.float32(one.dot(other) / (_length(one) * _length(other) or 1)))

    def odd_one_out(self, words: Iterable[str]) -> str:
        """The word with the lowest cosine to the mean of them all."""
        words = words if isinstance(words, str) else list(words)
        directions = unit(self.directions(words).astype(np.float64))
        if len(words) < 3:
            raise InputError(f"an odd one out needs at least 3 words, not {len(words)}")
        return words[int(np.argmin(directions @ directions.mean(0)))]

    def top_words(self, k: int = 10) -> list[Neighbours]:
        """For each dimension, such as a sparse factor, the k words that it weighs most."""
        check_integer("k", k, 1)
        self.check_finite()
        tops = []
        for column in self.matrix.T:
            ids = np.flatnonzero(column > 0)
            best = ids[top_k(column[ids], k)].tolist()
            tops.append([(self.words[word], float(column[word])) for word in best])
        return tops

    def word_movers_distance(
        self, first: str | Iterable[str], second: str | Iterable[str]
    ) -> float:
        """How far the words of one text or list must move, at the least, to become the other's.

        Vectors are scaled to length 1. Words with none are left out, and if that leaves a text
        empty, the distance is infinite. It needs the `wmd` extra.
        """
        return word_movers_distance(self, first, second)

    def morphemes(self, word: str) -> list[str]:
        """The stems, prefixes and suffixes of any word, as learned from this model's words.

        The first call learns them, from the spellings and the vectors.
        """
        if not isinstance(word, str):
            raise TypeError(f"expected one word, not {type(word).__name__}")
        found = self.find(word)
        form = self._keys.forms([word])[0] if found is None else self.words[found]
        return self._morphology.split(form or word)

    if not TYPE_CHECKING:  # Type checkers would accept any misspelt attribute.

        def __getattr__(self, name):
            if advice := gensim.advice_on(name, dir(self)):
                raise AttributeError(f"Vectors: {advice}")
            return object.__getattribute__(self, name)

    @cached_property
    def _morphology(self) -> "Morphology":
        from firth.analysis.morphemes import MAX_MORPHOLOGY_WORDS, Morphology

        self.check_finite()
        return Morphology(self.words, unit(self.rows(slice(MAX_MORPHOLOGY_WORDS))))

    def _nearest(
        self,
        queries: Iterable[tuple[Query, Query]],
        k: int,
        metric: str,
        within: Within,
        threads: int | None,
    ) -> tuple[Array, Floats]:
        """As `search`, for queries that each have positive and negative terms."""
        check_integer("k", k, 1)
        check_choice("metric", metric, METRICS)
        sums, excluded = [], []
        for positive, negative in queries:
            # gensim's scripts give negative terms negative weights, and either sign means the same.
            signed = _terms(positive) + [(-abs(weight), term) for weight, term in _terms(negative)]
            total = self._sum(signed, metric)
            sums.append(total / (_length(total) or 1) if metric == "cosine" else total)
            excluded.append(self._known_ids([term for _, term in signed]))
        terms = np.array(sums).reshape(1, -1, self.dim)
        with limited_threads(threads):
            ids, scores = search(METRICS[metric], terms, self._candidates(within), k, excluded)
        if metric == "distance":
            np.abs(scores, out=scores, where=scores > -np.inf)
        return ids, scores

    def _sum(self, terms: list[tuple[float, Term]], metric: str) -> Array:
        """A query's vector in float64, where no product of float32 numbers overflows."""
        if not terms:
            raise InputError("a query needs at least one word or vector")
        rows = np.array([self._row(term) for _, term in terms], np.float64)
        squares = np.vecdot(rows, rows).tolist()
        weights = [
            weight / math.sqrt(square or 1)
            if metric == "cosine" and isinstance(term, str)
            else weight
            for (weight, term), square in zip(terms, squares, strict=True)
        ]
        total: Array = np.array(weights, np.float64).dot(rows)
        return total

    def _row(self, term: Term) -> Floats:
        if isinstance(term, str):
            found = self._keys.find(term)
            return self.directions([term])[0] if found is None else self.rows(found)
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "fiu":
            raise InputError(
                f"a query must be a word or {self.dim} numbers, "
                f"not {vector.dtype} values of shape {vector.shape}"
            )
        if not (np.abs(vector) <= np.finfo(np.float32).max).all():
            raise InputError("a query vector holds NaN, infinity or too large a number")
        return vector.astype(np.float32)

    def _known_ids(self, terms: Iterable[Term]) -> list[int]:
        """The ids of a query's words, and of those into which the word rule splits the others."""
        ids = []
        for term in terms:
            if not isinstance(term, str):
                continue
            if (found := self.find(term)) is not None:
                ids.append(found)
            else:
                parts = map(self.find, self._keys.split([term])[0])
                ids += [part for part in parts if part is not None]
        return ids

    def _candidates(self, within: Within) -> SearchSpace:
        self.check_finite()
        if within is None:
            return self._all_candidates
        if isinstance(within, Iterable):
            ids = np.unique(self.ids(within))
        else:
            check_integer("within", within, 1)
            ids = np.arange(min(within, len(self)))
        return SearchSpace(ids, self.norms[ids], self.rows, copied=True)

    @cached_property
    def _all_candidates(self) -> SearchSpace:
        rows, is_narrow = self.stored_matrix.__getitem__, self.precision != "float32"
        return SearchSpace(np.arange(len(self)), self.norms, rows, copied=is_narrow)

    def _named(self, ids: Array, scores: Floats) -> list[Neighbours]:
        words, barred = self.words, -math.inf
        return [
            [(words[i], score) for i, score in zip(*row, strict=True) if score > barred]
            for row in zip(ids.tolist(), scores.tolist(), strict=True)
        ]


def check_vectors(given: object) -> None:
    """Refuse anything but usable `Vectors`, and say how to get them from what was given."""
    if not isinstance(given, Vectors):
        advice = "Vectors.load reads files"
        if hasattr(given, "fit"):
            advice = "a fitted model has them as vectors_"
        elif hasattr(given, "wv") or hasattr(given, "index_to_key"):
            advice = "Vectors.from_gensim converts it"
        raise TypeError(f"expected Vectors, not {type(given).__name__}; {advice}")
    given.check_finite()


def as_records(neighbours: Neighbours) -> list[dict[str, Any]]:
    """As the commands and the explorer give them in JSON."""
    return [{"word": word, "score": score} for word, score in neighbours]


def _unsigned(queries: Iterable[Query]) -> Iterable[tuple[Query, Query]]:
    check_many("queries", queries)
    return ((query, ()) for query in queries)


def _terms(query: Query) -> list[tuple[float, Any]]:
    """A query's terms, each after its weight."""
    if isinstance(query, str) or (isinstance(query, np.ndarray) and _is_vector(query)):
        return [(1, query)]
    if isinstance(query, list | tuple) and all(type(term) is str for term in query):
        return [(1, word) for word in query]  # The tests below take longer than the arithmetic.
    if not isinstance(query, Iterable):
        raise InputError(f"a query must be a word, a vector or a list of them, not {query!r}")
    if isinstance(query, Mapping):
        return [_weighted(term, weight) for term, weight in query.items()]
    terms: list[Any] = list(query)
    if terms and isinstance(terms[0], Real):
        return [(1, terms)]
    if _has_weight(terms):
        terms = [terms]
    return [_weighted(*term) if _has_weight(term) else (1, term) for term in terms]


def _has_weight(term: Any) -> bool:
    is_pair = isinstance(term, tuple | list) and len(term) == 2
    return is_pair and not isinstance(term[0], Real) and isinstance(term[1], Real)


def _weighted(term: Any, weight: Any) -> tuple[float, Any]:
    check_number("a term's weight", weight, -1e9, 1e9)
    return float(weight), term


def _length(vector: Array) -> float:
    return math.sqrt(vector.dot(vector))


def _is_vector(array: Array) -> bool:
    return array.ndim == 1 and array.dtype.kind in "fiu"
