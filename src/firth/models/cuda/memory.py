"""What the kernel works on, and a thread's way to its own columns of a row.

Indices are cast to unsigned types, which spares the test for a negative one.
"""

from typing import NamedTuple, cast

from numba import cuda, float32, int64, uint16, uint32, uint64

from firth.arrays import Array, Floats
from firth.models.cuda.layout import COLUMNS
from firth.native.jit import Function

# The first-level cache does not see what other blocks write. The simulator has no caches.
_load_fresh = cuda.ldcg or (lambda values, at: values[at])


class DeviceTable(NamedTuple):
    values: Floats
    rate_limits: Floats


class DeviceNetwork(NamedTuple):
    inputs: DeviceTable
    outputs: DeviceTable
    noise: Array
    negatives: int
    takes_mean: bool
    originals: Floats
    """For each block, the rows of its window as they entered."""


class SharedMemory(NamedTuple):
    """A block's shared memory."""

    words: Array
    reaches: Array
    outputs: Array
    """The words of a step."""
    gradients: Floats
    rows: Floats
    """A ring of the window's rows, then their mean, then each thread's part of each score."""
    slots: int
    """The size of the ring."""


class ContextSpan(NamedTuple):
    """The `size` tokens from `low` on, other than the centre."""

    low: int
    centre: int
    size: int


def on_device(function: Function) -> Function:
    return cast(Function, cuda.jit(device=True)(function))


@on_device
def element_index(row: int, column: int) -> int:
    """Neighbouring threads have neighbouring elements, which memory serves at once."""
    at: int = uint32((row * COLUMNS + column) * cuda.blockDim.x + cuda.threadIdx.x)
    return at


@on_device
def _table_index(word: int, column: int) -> int:
    """Only a table may have more elements than 32 bits can count."""
    at: int = uint64(uint32(word)) * uint16(COLUMNS * cuda.blockDim.x) + element_index(0, column)
    return at


@on_device
def ring_slot(shared: SharedMemory, token: int) -> int:
    slot: int = int64(uint32(token) % uint32(shared.slots))
    return slot


@on_device
def context_slot(shared: SharedMemory, context: ContextSpan, i: int) -> int:
    token = context.low + i
    return ring_slot(shared, token + int64(token >= context.centre))


@on_device
def read_row(values: Floats, row: int, own: Floats) -> None:
    for column in range(COLUMNS):
        own[column] = values[element_index(row, column)]


@on_device
def write_row(values: Floats, row: int, own: Floats) -> None:
    for column in range(COLUMNS):
        values[element_index(row, column)] = own[column]


@on_device
def fetch(table: DeviceTable, word: int, own: Floats) -> None:
    for column in range(COLUMNS):
        own[column] = _load_fresh(table.values, _table_index(word, column))


@on_device
def allowed_share(table: DeviceTable, word: int, rate: float) -> float:
    """How much of a change that was made at this rate the word's row may take."""
    share: float = min(float32(1), table.rate_limits[uint32(word)] * (float32(1) / rate))
    return share


@on_device
def add_change(table: DeviceTable, word: int, change: Floats, share: float) -> None:
    for column in range(COLUMNS):
        cuda.atomic.add(table.values, _table_index(word, column), change[column] * share)
