"""The topic models' settings. `firth topics` offers them as options."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firth.corpus.word_rules import WordRuleLike
    from firth.text.stop_words import StopWords


@dataclass(eq=False, repr=False)
class TopicSettings:
    """The settings that `LDA` and `TopicClusters` share.

    Parameters
    ----------
    topics
        How many topics to find.
    words, language, ngrams
        As for `Tfidf`.
    stop_words
        A language, None or a list. `auto` is the long list of the corpus's language.
    keep_numbers
        Also count numbers, single letters and pairs of hiragana.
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
    _: KW_ONLY
    words: "WordRuleLike | None" = None
    language: str | None = None
    stop_words: "StopWords" = "auto"
    keep_numbers: bool = False
    ngrams: int | tuple[int, int] = 1
    min_df: float = 2
    max_df: float = 1.0
    max_terms: int | None = 50_000
    seed: int = 0
    threads: int | None = None
    progress: bool = False


@dataclass(eq=False, repr=False)
class LDASettings(TopicSettings):
    """The settings of `LDA`.

    Parameters
    ----------
    epochs
        How long to sample. An epoch is 12 sweeps over the documents.
    alpha, eta
        The priors of a document's topics and of a topic's words. By default they are learned.
    """

    epochs: int = 10
    alpha: float | None = None
    eta: float | None = None
