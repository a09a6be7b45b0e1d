from typing import NamedTuple

import numpy as np

from firth.native.jit import kernel
from firth.native.pinning import Call, Chain, unpin


class Line(NamedTuple):
    slope: float
    offset: int
    wanted: bool


@kernel
def apply(arguments):
    line, header, values = unpin(arguments)
    for index in range(len(values) * line.wanted):
        values[index] = line.slope * values[index] + line.offset + header[0]
    return int(values[0])


def test_calls_run_in_order_until_one_stops():
    header, values = np.zeros(1, np.int64), np.array([1.0, 2.0])
    lines = [Line(2.0, 1, True), Line(9.0, 9, False), Line(-0.5, 0, True)]
    first, idle, last = (Call(apply, (line, header, values)) for line in lines)
    chain = Chain([first, idle, None, last, first], header)
    assert (chain.enter(chain.address, 0, 5), chain.stopped_at) == (-1, 2)
    assert values.tolist() == [8, 10]
    assert (chain.enter(chain.address, 3, 0), chain.stopped_at) == (-4, 3)
    assert values.tolist() == [-4, -5]
