"""The topic model's settings. `firth topics` offers them as options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firth.rules import WordRuleLike
    from firth.text.stop_words import StopWords


@dataclass(eq=False, repr=False)
class LDASettings:
    """The settings of `LDA`.

    Parameters
    ----------
    topics
        How many topics to find.
    epochs
        Passes over the documents.
    alpha, eta
        The priors of a document's topics and of a topic's words. By default, 1 / topics.
    words, language, ngrams
        As for `Tfidf`.
    stop_words
        A language, None or a list. `auto` is the long list of the corpus's language.
    min_df
        Leave out words that are in fewer documents.
    max_df
        Leave out words that are in a greater share of the documents.
    max_terms
        Keep at most this many of the most used words.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    topics: int = 20
    epochs: int = 10
    alpha: float | None = None
    eta: float | None = None
    words: "WordRuleLike | None" = None
    language: str | None = None
    stop_words: "StopWords" = "auto"
    ngrams: int | tuple[int, int] = 1
    min_df: float = 2
    max_df: float = 1.0
    max_terms: int | None = 50_000
    seed: int = 0
    threads: int | None = None
    progress: bool = False
