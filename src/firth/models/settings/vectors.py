"""The settings of the models that learn word vectors. `firth train` offers them as options."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from firth.core.estimator import unstored
from firth.io.files import Location
from firth.io.memory_size import DEFAULT_MEMORY

if TYPE_CHECKING:
    from firth.core.executor import ClusterLike
    from firth.vectors import Vectors

PresetName = Literal["fast", "default", "best"]
WordLoss = Literal["negative", "hierarchical", "nce"]
ResultTable = Literal["word", "context", "sum", "blend"]
Distance = Literal["flat", "harmonic", "linear"]


class Defining(Protocol):
    """A dictionary such as `WordNet`."""

    def definitions(self) -> Mapping[str, str | Sequence[str]]: ...


DefinitionsLike = Location | Mapping[str, str | Sequence[str]] | Defining


class Epoch(NamedTuple):
    """What a callback is told."""

    number: int
    """From 1."""
    loss: float
    vectors: Callable[[], "Vectors"]
    """Call it, before the callback returns, for a copy of the vectors so far."""


class DefaultDim(int):
    """Tells a `dim` that was left out, which `start` may decide, from one that was given."""


@dataclass(eq=False, repr=False, kw_only=True)
class VectorSettings:
    """The settings of every method.

    Parameters
    ----------
    dim
        The length of a vector.
    min_count
        Words with fewer uses are left out.
    max_words
        Keep at most this many of the most frequent words.
    phrases
        Passes that join words which belong together. One gives `new_york`.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    cluster
        Work on a Dask client, at a scheduler's address, or on a `local` cluster.
    progress
        Show progress on standard error.
    """

    dim: int = 100
    min_count: int = 5
    max_words: int | None = None
    phrases: int = 0
    seed: int = 0
    threads: int | None = unstored(None)
    cluster: "ClusterLike" = unstored(None)
    progress: bool = unstored(False)


@dataclass(eq=False, repr=False, kw_only=True)
class IterativeSettings(VectorSettings):
    """The settings of the methods that learn by stochastic gradient descent.

    Parameters
    ----------
    epochs
        Passes over the corpus.
    learning_rate
        The rate at the start. It falls linearly, almost to zero.
    reproducible
        Give the same bytes for any `threads`, and after a resume. Training then uses one core.
    checkpoint
        A file to save the run in after each epoch. If it is there, the run goes on from it.
    callback
        Called with an `Epoch` after each. If it returns True, training ends early.
    """

    epochs: int = 5
    learning_rate: float = 0.025
    reproducible: bool = False
    checkpoint: Location | None = unstored(None)
    callback: Callable[[Epoch], bool | None] | None = unstored(None)


@dataclass(eq=False, repr=False, kw_only=True)
class Word2VecSettings(IterativeSettings):
    """The settings of the word2vec family, with gensim's defaults.

    Parameters
    ----------
    window
        The most words on each side that count as context. Each token draws its radius from 1 to
        this.
    subsample
        Thins out frequent words: one with a share f of the corpus is kept with probability
        sqrt(t/f) + t/f, for this t. 0 keeps every word.
    loss
        Negative sampling, hierarchical softmax, or noise-contrastive estimation.
    negatives
        Random words to tell each target apart from.
    noise_power
        Negatives are drawn in proportion to this power of their counts.
    positional
        Tell the context's positions apart: skip-gram by an output table for each, CBOW by weights.
    ngrams
        The least and greatest length of the character n-grams that words are also made of, so
        that unseen words get vectors. Lengths of 0 and 0 mean none.
    buckets
        N-grams are hashed to this many rows, of which only those in use take memory.
    ngram_min_count
        N-grams that occur less often in the vocabulary's spellings are left out.
    morphemes
        Learn the words' lemmas and endings, and make each word of their rows and of its own.
    word_share
        The weight of a word's own row in its vector. By default, that of one of its n-grams, or a
        half with `morphemes`.
    dictionary
        Definitions, whose words a word also learns to predict (Dict2vec): a file, a mapping or a
        `WordNet`.
    result
        Which table gives the vectors: the input table, the output table, or their sum. A blend
        is a sum with the output table at 0.4 of the input table's spread.
    whiten
        Centre the result, and even out its variances by this power, from 0 to 1.
    start
        Vectors to go on from. Their words keep their ids, and new words are added after them.
        An old word moves by the new text's share of all its uses. `dim` need not be given.
    frozen
        The words of `start` that must not change, or True for all.
    device
        `cuda`, or one such as `cuda:1`, trains plain skip-gram or CBOW on an NVIDIA GPU.
    """

    dim: int = DefaultDim(VectorSettings.dim)
    window: int = 5
    subsample: float = 1e-3
    loss: WordLoss = "negative"
    negatives: int = 5
    noise_power: float = 0.75
    positional: bool = False
    ngrams: tuple[int, int] | None = None
    buckets: int = 2_000_000
    ngram_min_count: int = 1
    morphemes: bool = False
    word_share: float | None = None
    dictionary: DefinitionsLike | None = unstored(None)
    result: ResultTable = "word"
    whiten: float | None = None
    start: "Vectors | None" = unstored(None)
    frozen: bool | Collection[str] = unstored(False)
    device: str = unstored("cpu")

    @property
    def ngram_lengths(self) -> tuple[int, int] | None:
        """`ngrams`, or None if there are none."""
        is_off = isinstance(self.ngrams, tuple | list) and tuple(self.ngrams) == (0, 0)
        return None if is_off else self.ngrams


@dataclass(eq=False, repr=False, kw_only=True)
class GloVeSettings(IterativeSettings):
    """The settings of `GloVe`, with the defaults of Stanford's demo.

    Parameters
    ----------
    learning_rate
        AdaGrad's rate. The steps shrink by themselves, so it does not fall.
    window, side, distance
        As for `cooccurrence`.
    x_max
        The count at which a pair has its full weight.
    power
        A count x has the weight min(1, (x / x_max) ** power).
    memory
        Counts past this size, such as 500MB, go to temporary files.
    """

    epochs: int = 15
    learning_rate: float = 0.05
    window: int | str = 10
    side: str = "both"
    distance: Distance = "harmonic"
    x_max: float = 10.0
    power: float = 0.75
    memory: str | int = unstored(DEFAULT_MEMORY)


@dataclass(eq=False, repr=False, kw_only=True)
class FactorSettings(VectorSettings):
    """The settings that `SVD` and `LSA` share.

    Parameters
    ----------
    eigenvalue_power
        Each dimension is scaled by its singular value to this power.
    iterations
        More of them bring the last dimensions closer to those of an exact SVD.
    memory
        Counts past this size, such as 500MB, go to temporary files.
    reproducible
        Has no effect: a seed always gives the same vectors, for any `threads`.
    """

    eigenvalue_power: float = 0.5
    iterations: int = 4
    memory: str | int = unstored(DEFAULT_MEMORY)
    reproducible: bool = unstored(True)


@dataclass(eq=False, repr=False, kw_only=True)
class SVDSettings(FactorSettings):
    """The settings of `SVD`.

    Parameters
    ----------
    window
        The most words on each side that count as context, or `document` for all of it.
    side
        Whether the context is on the `left`, on the `right`, or on `both` sides.
    distance
        What a word at distance d adds to a count: 1, 1/d, or window + 1 - d.
    smoothing
        The power of the contexts' counts in PMI.
    shift
        Its logarithm is taken from each PMI.
    """

    window: int | str = 15
    side: str = "both"
    distance: Distance = "linear"
    smoothing: float = 1.0
    shift: float = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class LSASettings(FactorSettings):
    """The settings of `LSA`.

    Parameters
    ----------
    tf, idf, norm
        As for `Tfidf`.
    """

    eigenvalue_power: float = 0.0
    tf: str = "log"
    idf: str = "sklearn"
    norm: str | None = "l2"


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralSettings(VectorSettings):
    """The settings of the methods that PyTorch trains.

    Parameters
    ----------
    window
        The words on each side that count as context; for `NNLM`, those before a token.
    epochs
        Passes over the corpus.
    learning_rate
        Adam's rate at the start. It falls linearly to zero.
    batch
        Tokens in a step.
    device
        Such as `cuda` or `mps`.
    """

    window: int = 5
    epochs: int = 5
    learning_rate: float = 0.005
    batch: int = 512
    device: str = unstored("cpu")


@dataclass(eq=False, repr=False, kw_only=True)
class NNLMSettings(NeuralSettings):
    """The settings of `NNLM`.

    Parameters
    ----------
    hidden
        The width of the tanh layers.
    depth
        The number of tanh layers.
    dropout
        The share of each layer's inputs that a training step zeroes.
    softmax
        `adaptive` predicts a rare word's cluster first (Grave et al. 2017), which is several times
        as fast as `full`. Either gives probabilities that sum to 1.
    """

    window: int = 4
    epochs: int = 3
    hidden: int = 128
    depth: int = 1
    dropout: float = 0.1
    softmax: str = "adaptive"
