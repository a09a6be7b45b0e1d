"""SplitMix64 (Steele et al. 2014), written so that both NumPy and kernels can run it."""

from typing import Any

import numpy as np

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(value: Any) -> Any:
    """Scramble the 64 bits of an integer, or of each in an array, one to one."""
    bits = np.uint64(value)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
