"""The types of `train`'s keywords, for editors. A test holds them to the methods' settings."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypedDict

from firth.io.files import Location
from firth.models.settings.vectors import (
    DefinitionsLike,
    Distance,
    Epoch,
    PresetName,
    ResultTable,
    WordLoss,
)

if TYPE_CHECKING:
    from firth.core.executor import ClusterLike
    from firth.vectors import Vectors


class TrainingKeywords(TypedDict, total=False):
    """The settings that `train` takes, for any of its methods."""

    preset: PresetName
    teacher: Location | None
    dim: int
    min_count: int
    max_words: int | None
    phrases: int
    seed: int
    threads: int | None
    cluster: "ClusterLike"
    progress: bool
    epochs: int
    learning_rate: float
    reproducible: bool
    checkpoint: Location | None
    callback: Callable[[Epoch], bool | None] | None
    window: int | str
    subsample: float
    loss: WordLoss
    negatives: int
    noise_power: float
    positional: bool
    ngrams: tuple[int, int] | None
    buckets: int
    ngram_min_count: int
    morphemes: bool
    word_share: float | None
    dictionary: DefinitionsLike | None
    result: ResultTable
    whiten: float | None
    start: "Vectors | None"
    frozen: bool | Collection[str]
    device: str
    side: str
    distance: Distance
    x_max: float
    power: float
    memory: str | int
    eigenvalue_power: float
    iterations: int
    smoothing: float
    shift: float
    tf: str
    idf: str
    norm: str | None
    batch: int
    bias: bool
    hidden: int
    depth: int
    dropout: float
    softmax: str
