"""What a student is trained to do: point where its teacher does, or find a query's answer."""

from collections.abc import Callable, Iterator

import numpy as np

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.models.distillation.student import Student
from firth.vectors.measures import divided, lengths, unit

_BATCH = 512
_EPOCHS = 3
_SPAN_TOKENS = 8
_PAIR_BATCH = 128
_PAIR_EPOCHS = 5
_SHARPNESS = 20
"""Cosines times this are the logits of a choice among answers."""


def imitate(
    student: Student,
    texts: Ragged,
    targets: Callable[[Array], Array],
    random: np.random.Generator,
    progress: bool,
) -> None:
    """Raise the cosine of each text's sum to its target, which is looked up by its position."""
    for batch, pace in _schedule(len(texts), _BATCH, _EPOCHS, random, progress):
        bags = texts.take(batch)
        # A long text counts for more, as it shows which of its words matter to a search.
        gradients = targets(batch) * np.sqrt(bags.lengths / _SPAN_TOKENS, dtype=np.float32)[:, None]
        student.ascend(bags, _through_unit(student.sums(bags), gradients), pace)


def match(
    student: Student,
    queries: Ragged,
    answers: Ragged,
    right: Array,
    random: np.random.Generator,
    progress: bool,
) -> None:
    """Have each query choose `answers[right[query]]` among those of its batch (InfoNCE)."""
    for batch, pace in _schedule(len(queries), _PAIR_BATCH, _PAIR_EPOCHS, random, progress):
        offered, wanted = np.unique(right[batch], return_inverse=True)
        bags = Ragged.concatenate([queries.take(batch), answers.take(offered)])
        asked, given = np.split(unit(sums := student.sums(bags)), [len(batch)])
        odds = np.exp(_SHARPNESS * (asked @ given.T - 1))
        errors = -odds / odds.sum(1, keepdims=True)
        errors[np.arange(len(batch)), wanted] += 1
        student.ascend(bags, _through_unit(sums, np.r_[errors @ given, errors.T @ asked]), pace)


def _through_unit(sums: Array, gradients: Array) -> Array:
    """Gradients for the sums, from those for the sums at length 1."""
    directions = unit(sums)
    across = gradients - directions * np.einsum("bd,bd->b", gradients, directions)[:, None]
    return divided(across, lengths(sums)[:, None])


def _schedule(
    size: int, batch: int, epochs: int, random: np.random.Generator, progress: bool
) -> Iterator[tuple[Array, float]]:
    """Shuffled batches, each with a pace that falls from 1 to 0."""
    count = -(-size // batch)
    with progress_bar("Training", epochs * count, progress) as advance:
        for epoch in range(epochs if size else 0):
            for step, rows in enumerate(np.array_split(random.permutation(size), count)):
                yield rows, 1 - (epoch * count + step) / (epochs * count)
                advance(1)
