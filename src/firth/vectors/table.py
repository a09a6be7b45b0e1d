"""Words, their vectors, and the look-ups on which queries and formats stand."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from firth.analysis.analyzer import Analyzer
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats
from firth.core.html import html_table
from firth.corpus.word_rules import WordRuleLike
from firth.errors import InputError, check_many
from firth.io.mapped import FileWatch
from firth.rules import word_rule
from firth.vectors.keys import Keys, UnknownWordError
from firth.vectors.measures import lengths
from firth.vectors.ngrams import NGrams
from firth.vectors.precision import Matrix, Narrow, matrix_blocks, precision_of, stored_numbers

MAX_DIM = 1 << 16

Key = str | int | np.integer[Any]

_NO_NGRAMS = "a .vec file has no character n-grams, which only fastText's .bin file keeps"


class VectorTable:
    """Words and their vectors, with the look-ups: the base class of `Vectors`.

    `rows` is the only reader of the stored numbers.
    A float32 matrix is shared, not copied, so it must not be changed afterwards.
    """

    def __init__(
        self,
        words: Iterable[str] | Keys,
        matrix: ArrayLike | Narrow,
        *,
        counts: ArrayLike | None = None,
        rule: WordRuleLike | None = None,
        info: Mapping[str, Any] | None = None,
        ngrams: NGrams | None = None,
    ) -> None:
        rule = None if rule is None else word_rule(rule)
        self._keys = words if isinstance(words, Keys) else Keys(words, rule)
        self._matrix = _checked_matrix(matrix, len(self))
        self.counts = None if counts is None else _checked_counts(counts, len(self))
        self.info = dict(info or {})
        if ngrams is not None and ngrams.matrix.shape[1] != self.dim:
            raise InputError(f"words have dim {self.dim}, and n-grams {ngrams.matrix.shape[1]}")
        self.ngrams = ngrams
        matrices = [self._matrix, *([] if ngrams is None else [ngrams.matrix])]
        self._file = FileWatch(self.counts, *map(stored_numbers, matrices))

    @property
    def words(self) -> list[str]:
        """In the order of their ids."""
        return self._keys.words

    @property
    def vocabulary(self) -> Vocabulary:
        return self._keys.vocabulary

    @property
    def rule(self) -> Analyzer | None:
        """The word rule under which the words were counted, if it is known."""
        return self._keys.rule

    @property
    def matrix(self) -> Floats:
        """A read-only float32 row for each word."""
        self.check_file()
        return self._decoded

    @cached_property
    def _decoded(self) -> Floats:
        return _read_only(self.rows(slice(None)))

    @property
    def stored_matrix(self) -> Matrix:
        """The matrix in the precision in which it is held and saved."""
        self.check_file()
        return self._matrix

    @property
    def precision(self) -> str:
        """How the numbers are held: float32, float16 or int8."""
        return precision_of(self._matrix)

    @property
    def dim(self) -> int:
        """How many numbers a vector has."""
        return int(self._matrix.shape[1])

    @cached_property
    def norms(self) -> Floats:
        """The length of each word's vector."""
        blocks = matrix_blocks(self._matrix)
        return _read_only(np.concatenate([lengths(self.rows(block)) for block in blocks]))

    def with_matrix(self, matrix: Array, ngrams: NGrams | None, info: Mapping[str, Any]) -> Self:
        """The same words, counts and word rule, with other vectors."""
        return type(self)(self._keys, matrix, counts=self.counts, info=info, ngrams=ngrams)

    def check_file(self) -> None:
        """Refuse vectors whose mapped file has been written over. Every query calls this."""
        self._file.check()

    def check_finite(self) -> None:
        """Refuse vectors that hold NaN or infinity.

        Searching and saving call this. Opening does not, so that a mapped file stays unread.
        """
        self.check_file()
        for word in self._unusable_words:
            raise InputError(f"the vector of {word!r} holds NaN, infinity or too large a number")

    @cached_property
    def _unusable_words(self) -> list[str]:
        return [self.words[i] for i in np.flatnonzero(~np.isfinite(self.norms))]

    def rows(self, ids: Array | slice | int) -> Floats:
        """The vectors with these ids. A slice of a float32 matrix is not copied."""
        self._file.check()
        rows: Floats = self._matrix[ids]
        return rows

    def lookup(self, words: Iterable[Key]) -> Floats:
        """A new matrix with a row for each word or id. Unseen words need `ngrams`."""
        return self._gathered(_listed(words), self.from_ngrams)

    def from_ngrams(self, words: list[str]) -> Floats:
        """The vectors that these words have if they are unseen: zeros, without any n-gram."""
        if self.ngrams is None:
            return np.zeros((len(words), self.dim), np.float32)
        self.check_file()
        matrix = self.ngrams.vectors(self._keys.forms(words))
        if np.count_nonzero(np.isfinite(matrix)) < matrix.size:
            raise InputError("the model is damaged: its n-grams hold NaN or infinity")
        return matrix

    def directions(self, words: Iterable[str]) -> Floats:
        """As `vectors[words]`, but a wholly unknown word is an error: zeros answer no query."""
        return self._gathered(_listed(words), self._of_nonzero_queries)

    def _gathered(self, keys: list[Any], of_unseen: Callable[[list[str]], Floats]) -> Floats:
        find = self._keys.find
        ids = [find(key) if isinstance(key, str) else self.id(key) for key in keys]
        if None not in ids:
            return self.rows(np.array(ids, np.int64))
        unseen = [key for key, found in zip(keys, ids, strict=True) if found is None]
        if self.ngrams is None:
            raise self._unknown(unseen[0])
        if len(unseen) == len(keys):
            return of_unseen(unseen)
        matrix = self.rows(np.array([found or 0 for found in ids]))
        matrix[[found is None for found in ids]] = of_unseen(unseen)
        return matrix

    def _of_queries(self, queries: list[str]) -> Floats:
        """As `from_ngrams`, but what the word rule splits has the mean of its words."""
        matrix = self.from_ngrams(queries)
        for row, words in enumerate(self._keys.split(queries)):
            if words and words != [queries[row]]:
                matrix[row] = self.lookup(words).mean(axis=0)
        return matrix

    def _of_nonzero_queries(self, queries: list[str]) -> Floats:
        matrix = self._of_queries(queries)
        if not (has_vector := matrix.any(axis=1)).all():
            advice = "nor are any of its character n-grams"
            raise self._keys.unknown(queries[has_vector.argmin()], advice)
        return matrix

    def _unknown(self, word: str) -> UnknownWordError:
        return self._keys.unknown(word, _NO_NGRAMS if self.info.get("source") == ".vec" else "")

    def find(self, word: str) -> int | None:
        """The id of a word, as it is written or else as the word rule normalizes it, or None."""
        return self._keys.find(word)

    def exact_ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word exactly as it is written, or -1."""
        return self._keys.exact(words)

    def id(self, word: Key) -> int:
        """As `find`, but an unknown word is an error that suggests close spellings."""
        if isinstance(word, int | np.integer):
            if not 0 <= word < len(self):
                raise UnknownWordError(f"there is no id {word} among {len(self):,} words")
            return int(word)
        if not isinstance(word, str):
            raise TypeError(f"expected a word or an id, not {type(word).__name__}")
        found = self.find(word)
        if found is None:
            raise self._unknown(word)
        return found

    def ids(self, words: Iterable[Key]) -> Array:
        """`id` for each word."""
        return np.fromiter(map(self.id, _listed(words)), np.int64)

    def one_hot(self, words: Key | Iterable[Key]) -> Floats:
        """Zeros with a 1 at the word's id, or a row of that for each of several words."""
        if isinstance(words, str | int | np.integer):
            row: Floats = self.one_hot([words])[0]
            return row
        ids = self.ids(words)
        encoded = np.zeros((len(ids), len(self)), np.float32)
        encoded[np.arange(len(ids)), ids] = 1
        return encoded

    def __getitem__(self, words: Key | Iterable[Key]) -> Floats:
        """A copy of the vector of a word or id, or a matrix for several."""
        if isinstance(words, str) and (found := self._keys.find(words)) is not None:
            return self.rows(found).copy()
        if isinstance(words, str | int | np.integer):
            row: Floats = self._gathered([words], self._of_queries)[0]
            return row
        return self._gathered(_listed(words), self._of_queries)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} words, dim={self.dim})"

    def _repr_html_(self) -> str:
        rows = self.rows(slice(8))[:, :6].tolist()
        counts = [None] * len(rows) if self.counts is None else self.counts[:8].tolist()
        more = " …" * (self.dim > 6)
        starts = (" ".join(f"{value:+.3f}" for value in row) + more for row in rows)
        method = f", by {self.info['method']}" if "method" in self.info else ""
        title = f"{len(self):,} words of dim {self.dim}{method}"
        first = zip(self.words, counts, starts, strict=False)
        return html_table(title, ["word", "count", "vector"], first)

    def __getstate__(self) -> dict[str, Any]:
        """The attributes to pickle, which leave out cached properties."""
        self.check_file()
        return {name: value for name, value in vars(self).items() if not hasattr(type(self), name)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._matrix = _checked_matrix(self._matrix, len(self))


def _listed(words: Iterable[Key]) -> list[Key]:
    check_many("words", words)
    return list(words)


def _checked_matrix(matrix: ArrayLike | Narrow, words: int) -> Matrix:
    numbers: Matrix
    try:
        numbers = matrix if isinstance(matrix, Narrow) else np.asarray(matrix, np.float32, "C")
    except (TypeError, ValueError) as error:
        raise InputError(f"the matrix must be a dense array of numbers: {error}") from None
    if len(numbers.shape) != 2 or len(numbers) != words or not numbers.shape[1]:
        raise InputError(
            f"{words:,} words need a matrix of shape ({words}, dim), not {numbers.shape}"
        )
    if numbers.shape[1] > MAX_DIM:
        raise InputError(f"vectors have at most {MAX_DIM:,} dimensions, not {numbers.shape[1]:,}")
    return numbers if isinstance(numbers, Narrow) else _read_only(numbers)


def _checked_counts(counts: ArrayLike, words: int) -> Array:
    numbers = np.asarray(counts)
    if numbers.shape != (words,) or (words and numbers.dtype.kind not in "iu"):
        raise InputError(f"counts must be {words:,} whole numbers, one for each word")
    return _read_only(numbers.astype(np.int64, copy=False))


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
