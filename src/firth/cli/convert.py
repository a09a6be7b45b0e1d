"""`firth convert`."""

import sys
from typing import Literal

from firth.cli.query import Limit
from firth.core.errors import InputError
from firth.core.files import Location, check_output
from firth.core.streams import display_name
from firth.vectors import Vectors, formats
from firth.vectors.formats.projector import metadata_path

Format = Literal["firth", "word2vec", "word2vec-binary", "glove", "projector"]


def convert(
    source: str, output: str, /, *, format: Format | None = None, limit: Limit = None
) -> None:
    """Write vectors in another format.

    Parameters
    ----------
    source
        A file of vectors, in any format.
    output
        The file to write. A last suffix of .gz, .bz2, .xz or .zst compresses it.
    format
        By default the suffix decides: .firth, .txt or .vec (word2vec), .bin (word2vec-binary),
        .glove, .tsv (projector).
    """
    chosen = format or formats.implied_format(output)
    if chosen is None:
        raise InputError(
            f"the name {display_name(output)} implies no format; "
            f"add --format and one of {', '.join(formats.WRITERS)}"
        )
    outputs: list[Location] = [] if output == "-" else [output]
    if chosen == "projector":
        outputs.append(metadata_path(output))
    for path in outputs:
        check_output(path, [source])
    vectors = Vectors.load(source, limit=limit)
    vectors.save(output, chosen)
    if outputs:
        print(f"Wrote {' and '.join(map(str, outputs))} ({chosen}).", file=sys.stderr)
