"""An index's settings, which the command line reads without loading NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from firth.io.memory_size import DEFAULT_MEMORY

if TYPE_CHECKING:
    from firth.corpus.word_rules import WordRuleLike
    from firth.text.stop_words import StopWords

BM25_KIND, VECTOR_KIND = "bm25", "vector search"
DEFAULT_WEIGHT = 0.3
JACCARD_THRESHOLD, COSINE_THRESHOLD, SHINGLE_WORDS = 0.8, 0.9, 5


@dataclass(eq=False, repr=False, kw_only=True)
class IndexSettings:
    """The settings of every index.

    Parameters
    ----------
    fields
        The fields to keep, for `where` and for hits.
    keep_texts
        Keep the texts, for snippets.
    memory
        About the most that building may use. The rest goes to temporary files.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    fields: str | Sequence[str] = ()
    keep_texts: bool = False
    memory: str | int = DEFAULT_MEMORY
    threads: int | None = None
    progress: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class BM25Settings(IndexSettings):
    """The settings of `BM25`.

    Parameters
    ----------
    variant
        The formula.
    k1
        How slowly repeats of a term stop counting.
    b
        How much a document's length counts, from 0 to 1.
    delta
        The floor of `bm25l` and `bm25+`.
    words
        The word rule. By default that of the corpus, or for raw text stems and pieces of words.
    language
        A code or an English name. By default that of the corpus, or found from a sample.
    stop_words
        A language, None or a list. They count only in a query that has no other word. `auto` is
        the language's function words if words are stemmed, and otherwise None.
    bigrams
        Also index pairs of characters in scripts without spaces.
    """

    variant: Literal["lucene", "robertson", "okapi", "atire", "bm25l", "bm25+"] = "lucene"
    k1: float = 1.5
    b: float = 0.75
    delta: float = 0.5
    words: "WordRuleLike | None" = None
    language: str | None = None
    stop_words: "StopWords" = "auto"
    bigrams: bool = True
