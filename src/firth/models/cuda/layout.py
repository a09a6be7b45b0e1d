"""How a block of GPU threads divides a row, and its shared memory."""

from firth.models.sgd.logistic import BLOCK
from firth.models.sgd.rows import stride_for
from firth.models.sgd.sequences import MAX_RUN

COLUMNS = 4
"""A thread's share of each row. With 32 threads to a warp, one warp holds 128 dimensions."""
GROUP = 5
"""Inputs that are scored together. With BLOCK outputs, they make a score for each of 30 threads."""
SCORES = GROUP * BLOCK
MAX_REGISTERS = 168
"""For a thread, so that a processor holds twelve warps. The kernel fits, but would take more."""
MAX_SHARED_BYTES = 47 * 1024 - 6 * MAX_RUN
"""A block may have 48 kB on any GPU. A run's tokens take six bytes each, and small arrays 1 kB."""


def block_threads(dim: int) -> int:
    return stride_for(dim) // COLUMNS


def shared_bytes(dim: int, radius: int) -> int:
    """For a row for each token of the window, one for their mean, and the parts of the scores."""
    return 4 * ((2 * radius + 2) * stride_for(dim) + SCORES * (block_threads(dim) + 1))
