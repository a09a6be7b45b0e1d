"""The classifier's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from firth.core.executor import ClusterLike
    from firth.corpus.word_rules import WordRuleLike
    from firth.vectors.encoders import EncoderLike

Loss = Literal["softmax", "one-vs-all", "hierarchical"]
ClassWeight = Literal["none", "sqrt", "balanced"] | Mapping[Any, float] | None


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifierSettings:
    """The settings of `Classifier`. One that is left at None follows from the data.

    Parameters
    ----------
    loss
        `softmax`, `one-vs-all` for several labels a text, or `hierarchical` to predict faster.
    class_weight
        How much more the texts of a rare label count: `none`, `sqrt` of how much rarer it is (the
        default for one label a text), `balanced`, or a weight for each label.
    dim
        The most numbers in a vector, after any pretrained part. One for each label is enough.
    epochs
        Passes over the texts.
    learning_rate
        The rate at the start. It falls linearly, almost to zero.
    word_ngrams
        The most words in a row that have a vector together.
    min_n
        The shortest character n-gram.
    max_n
        The longest character n-gram; 0 for none.
    buckets
        N-grams are hashed to this many rows, of which only those in use take memory.
    min_count
        Words and n-grams with fewer uses get no vector.
    words
        The word rule. By default that of the corpus, with punctuation and symbols as words.
    language
        A code or an English name. By default that of the corpus, or found from a sample.
    vectors
        Word vectors to start from, or a sentence model to consult; or the file or hub name of one.
    freeze
        Keep the word vectors as they are.
    seed
        Seeds every random choice.
    reproducible
        Give the same model for any `threads`, by training on one.
    threads
        By default, every core.
    cluster
        Predict on a Dask client, at a scheduler's address, or on a `local` cluster.
    progress
        Show progress on standard error.
    """

    loss: Loss | None = None
    class_weight: ClassWeight = None
    dim: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    word_ngrams: int | None = None
    min_n: int | None = None
    max_n: int | None = None
    buckets: int | None = None
    min_count: int | None = None
    words: "WordRuleLike | None" = None
    language: str | None = None
    vectors: "EncoderLike | None" = None
    freeze: bool = False
    seed: int = 0
    reproducible: bool = False
    threads: int | None = None
    cluster: "ClusterLike" = None
    progress: bool = False
