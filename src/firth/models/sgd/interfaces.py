"""The three interfaces that a training kernel is put together from.

Inputs turn a word into a vector, a window combines the vectors around a token, and a loss predicts
the token from them. Each is a named tuple of one thread's arrays, and has its own version of the
helpers below.
"""

from typing import Any

from firth.arrays import Floats, Offsets
from firth.models.sgd.sequences import TokenBatch
from firth.native.jit import polymorphic
from firth.native.simd import Vector

AHEAD = 2
"""How many tokens before their use rows are asked for."""


@polymorphic
def prefetch_input(inputs: Any, word: int) -> None:
    """Ask for the rows of a word that will soon be gathered."""


@polymorphic
def gather(inputs: Any, word: int, target: Floats, row: int) -> None:
    """Write a word's vector to a row of `target`."""


@polymorphic
def scatter(inputs: Any, word: int, changes: Floats, row: int) -> None:
    """Move a word's vector by a row of `changes`."""


@polymorphic
def start_batch(loss: Any, tokens: int, seed: int) -> None:
    """Make the random choices for a batch of this many tokens."""


@polymorphic
def prefetch_outputs(loss: Any, token: int, target: int) -> None:
    """Ask for the rows that `predict` will need for this token of the batch."""


@polymorphic
def predict(
    loss: Any, token: int, target: int, values: Floats, rows: Offsets, count: int, rate: float
) -> Vector:
    """Train `count` rows of `values`, in place, to predict `target`. Return lanes of loss."""


@polymorphic
def enter(window: Any, inputs: Any, token: int, word: int) -> None:
    """Gather a token as it comes into the window. Token 0 starts a batch."""


@polymorphic
def learn(window: Any, loss: Any, batch: TokenBatch, centre: int, rate: float) -> Any:
    """Make the predictions about one token. Return their lanes of loss, and their number."""


@polymorphic
def leave(window: Any, inputs: Any, token: int, word: int) -> None:
    """Scatter all that a token has learned, as it leaves the window."""
