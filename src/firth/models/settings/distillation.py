"""The settings of distillation. `firth distill` offers them as options."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(eq=False, repr=False, kw_only=True)
class DistillationSettings:
    """The settings of `distill`.

    Parameters
    ----------
    dim
        The length of a vector. A teacher with shorter ones gives its own.
    minutes
        How long the teacher may read. It always reads its vocabulary, and at most the corpus.
    max_words
        How many of the corpus's words, which the teacher cuts into pieces, get a row of their own.
    checkpoint
        A folder that keeps the teacher's answers, so that a run that was stopped goes on from them.
    device
        Where the teacher runs: `cpu`, `cuda`, `mps` or another of PyTorch's devices.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    dim: int = 256
    minutes: float = 5.0
    max_words: int = 20_000
    checkpoint: Path | None = None
    device: str = "cpu"
    seed: int = 0
    threads: int | None = None
    progress: bool = False
