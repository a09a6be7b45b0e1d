"""How many words a text has, and how they are distributed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from firth.analysis.encoder import encode_growing, reading
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Ids, Offsets, grown
from firth.core.html import html_table
from firth.core.progress import progress_bar
from firth.core.strings import Strings
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError
from firth.native.jit import kernel
from firth.rules import analyzer_for

_POINTS = 100


class PowerLaw(NamedTuple):
    """y = scale · x^exponent, by least squares on logarithms, at points evenly spaced in log x."""

    scale: float
    exponent: float
    r_squared: float

    def __call__(self, x: ArrayLike) -> Array:
        y: Array = self.scale * np.asarray(x, float) ** self.exponent
        return y


class Growth(NamedTuple):
    """How many types the first so many tokens have."""

    tokens: Offsets
    types: Offsets


@dataclass(frozen=True, eq=False, repr=False)
class TextStatistics:
    """What `text_statistics` counted, and the laws that fit it."""

    documents: int
    """How many documents were read, empty ones too."""
    _unranked: Vocabulary
    first_uses: Offsets
    """In rising order, the positions of the tokens that are the first of their types."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """`words` and `counts`, by rank."""
        return self._unranked.ranked()[0]

    @cached_property
    def _counts(self) -> Offsets:
        """In falling order. No figure needs the words, which take far longer to rank."""
        return np.sort(self._unranked.counts)[::-1]

    @cached_property
    def tokens(self) -> int:
        """How many words there are, with repeats."""
        return int(self._counts.sum())

    @property
    def types(self) -> int:
        """How many distinct words there are."""
        return len(self._counts)

    @property
    def type_token_ratio(self) -> float:
        """Types for each token. It falls as a text grows, so compare texts by `growth`."""
        return self.types / self.tokens

    @property
    def seen_once(self) -> int:
        """How many types have a single token."""
        return int(np.count_nonzero(self._counts == 1))

    def growth(self, tokens: ArrayLike | None = None) -> Growth:
        """At these numbers of tokens; by default, at up to 100 on a logarithmic scale."""
        points = _spread(1, self.tokens) if tokens is None else np.minimum(tokens, self.tokens)
        return Growth(points, np.searchsorted(self.first_uses, points))

    def coverage(self, size: int) -> float:
        """The share of the tokens that the `size` most frequent types account for."""
        return int(self._counts[: max(size, 0)].sum()) / self.tokens

    @property
    def zipf(self) -> PowerLaw | None:
        """Count against rank. Zipf's law is an exponent of -1."""
        return zipf_law(self._counts)

    @property
    def heaps(self) -> PowerLaw | None:
        """Types against tokens, past the first thousandth of the text, where most are new."""
        return _fit(*self.growth(_spread(max(1, self.tokens // 1000), self.tokens)))

    def to_dict(self) -> dict[str, Any]:
        """The figures, with growth and coverage at each power of ten."""
        growth = self.growth(_powers_of_ten(self.tokens))
        laws = {"zipf": self.zipf, "heaps": self.heaps}
        return {
            "documents": self.documents,
            "tokens": self.tokens,
            "types": self.types,
            "type_token_ratio": self.type_token_ratio,
            "seen_once": self.seen_once,
            **{name: law and law._asdict() for name, law in laws.items()},
            "growth": [
                {"tokens": tokens, "types": types, "type_token_ratio": types / tokens}
                for tokens, types in np.transpose(growth).tolist()
            ],
            "coverage": [
                {"types": size, "share": self.coverage(size)} for size in _powers_of_ten(self.types)
            ],
        }

    def __repr__(self) -> str:
        return f"<TextStatistics of {self.tokens:,} tokens and {self.types:,} types>"

    def _repr_html_(self) -> str:
        title = f"{self.tokens:,} tokens and {self.types:,} types in {self.documents:,} documents"
        top = zip(self.vocabulary.words, self.vocabulary.counts[:10].tolist(), strict=False)
        rows = [(word, count, self.coverage(rank)) for rank, (word, count) in enumerate(top, 1)]
        return html_table(title, ["word", "count", "share so far"], rows)


def text_statistics(
    corpus: CorpusLike, *, threads: int | None = None, progress: bool = False
) -> TextStatistics:
    """Count the words of a corpus, as its word rule has them."""
    text, workers = as_corpus(corpus), thread_count(threads)
    analyzer, vocabulary = reading(analyzer_for(text), text), Vocabulary()
    documents = tokens = types = 0
    first_uses = np.zeros(0, np.int64)

    def blocks() -> Iterator[Strings]:
        nonlocal documents
        for block in text.raw_blocks():
            documents += len(block.texts) - block.unfinished
            advance(int(block.texts.offsets[-1]))
            yield block.texts

    with progress_bar("Reading", text.size_hint if progress else None, progress) as advance:
        for rows in encode_growing(analyzer, blocks(), vocabulary, workers):
            first_uses = grown(first_uses, len(vocabulary))
            _note_first_uses(rows.values, types, tokens, first_uses)
            tokens, types = tokens + len(rows.values), len(vocabulary)
    if not tokens:
        raise InputError("the corpus is empty: it has no words")
    return TextStatistics(documents, vocabulary, first_uses[:types].copy())


@kernel
def _note_first_uses(ids: Ids, types: int, tokens: int, first_uses: Offsets) -> None:
    """Ids follow first use, so a new type has the next one."""
    for index, found in enumerate(ids):
        if found == types:
            first_uses[types] = tokens + index
            types += 1


def zipf_law(counts: Array) -> PowerLaw | None:
    """The fit to counts in falling order."""
    ranks = _spread(1, len(counts))
    return _fit(ranks, counts[ranks - 1])


def _spread(low: int, high: int) -> Offsets:
    return np.unique(np.geomspace(low, high, _POINTS).round().astype(np.int64))


def _powers_of_ten(end: int) -> list[int]:
    return [10**power for power in range(1, len(str(end - 1)))] + [end]


def _fit(x: Array, y: Array) -> PowerLaw | None:
    if len(x) < 2:
        return None
    log_x, log_y = np.log(x), np.log(y)
    exponent, intercept = np.polyfit(log_x, log_y, 1)
    unexplained = np.var(log_y - exponent * log_x) / np.var(log_y) if np.ptp(y) else 0
    return PowerLaw(float(np.exp(intercept)), float(exponent), float(1 - unexplained))
