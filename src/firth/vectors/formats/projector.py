"""The two tab-separated files that TensorFlow's Embedding Projector loads."""

import os
import warnings
from pathlib import Path

from firth.core.escapes import printable
from firth.errors import FirthWarning, InputError
from firth.io.files import Location
from firth.io.streams import open_output
from firth.vectors.formats.decimal_writer import decimal_rows
from firth.vectors.table import VectorTable

MAX_POINTS = 100_000


def metadata_path(location: Location) -> Path:
    """Where the words go: beside `points.tsv`, in `points.metadata.tsv`."""
    if os.fspath(location) == "-":
        raise InputError("the Embedding Projector needs two files; name the one for the vectors")
    return Path(location).with_name(f"{Path(location).stem}.metadata.tsv")


def write(table: VectorTable, location: Location) -> None:
    if table.dim < 2:
        raise InputError("the Embedding Projector needs vectors of at least 2 dimensions")
    labels = [printable(word.replace("\\", "\\\\")) for word in table.words[:MAX_POINTS]]
    points = len(labels)
    if table.counts is not None:  # The Projector expects a header exactly when there are tabs.
        counts = table.counts[:points].tolist()
        labels = ["word\tcount", *map("{}\t{}".format, labels, counts)]
    with open_output(metadata_path(location)) as metadata, open_output(location) as output:
        metadata.write("".join(f"{label}\n" for label in labels).encode())
        for _, lines in decimal_rows(table, points, "\t"):
            output.writelines(lines)
    if points < len(table):
        warnings.warn(
            f"wrote the first {points:,} of {len(table):,} words, which is all that the Embedding "
            "Projector loads",
            FirthWarning,
            stacklevel=2,
        )
