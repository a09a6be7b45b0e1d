"""Counting and keeping the flagged values of ragged rows."""

import numpy as np

from firth.arrays import Array, Offsets, offsets_from
from firth.core.ragged import Ragged


def row_counts(flags: Array, offsets: Offsets) -> Offsets:
    """How many flagged values each row has."""
    return np.diff(offsets_from(flags)[offsets])


def kept(rows: Ragged, flags: Array) -> Ragged:
    """Every row, with only its flagged values."""
    dropped_before = np.searchsorted(np.flatnonzero(~flags), rows.offsets)
    return Ragged.trusted(rows.values[flags], rows.offsets - dropped_before)
