"""Vector files: read by their content, and written by their name."""

from collections.abc import Callable
from io import BufferedReader
from pathlib import PurePath

from firth.errors import check_choice, check_integer
from firth.io import storage
from firth.io.archives import open_single
from firth.io.files import Location
from firth.io.streams import COMPRESSIONS
from firth.vectors.formats import binary, detect, fasttext, fasttext_file, native, projector, text
from firth.vectors.formats.contents import Contents
from firth.vectors.table import VectorTable

WRITERS: dict[str, Callable[[VectorTable, Location], None]] = {
    "firth": native.write,
    "word2vec": text.write_word2vec,
    "word2vec-binary": binary.write,
    "glove": text.write_glove,
    "fasttext": fasttext.write,
    "projector": projector.write,
}
_SUFFIXES = {
    ".firth": "firth",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".glove": "glove",
    ".tsv": "projector",
}


def read(location: Location, limit: int | None) -> Contents:
    with open_single(location) as (stream, name):
        return read_opened(stream, name, limit)


def read_opened(stream: BufferedReader, name: str, limit: int | None) -> Contents:
    if limit is not None:
        check_integer("limit", limit, 1)
    if storage.is_stored(stream.peek()):
        return native.read(stream, name, limit)
    if fasttext_file.is_model(stream.peek()):
        return fasttext.read(stream, name, limit)
    contents = detect.read(stream, name, limit)
    return contents._replace(info={"source": ".vec"}) if _suffix(name) == ".vec" else contents


def write(table: VectorTable, location: Location, format: str | None) -> None:
    if format is None:
        format = implied_format(location, table) or "firth"
    check_choice("format", format, WRITERS)
    table.check_finite()
    WRITERS[format](table, location)


def implied_format(location: Location, table: VectorTable | None = None) -> str | None:
    """The format that a suffix implies. For vectors with n-grams, `.bin` is fastText's."""
    if _suffix(location) == ".bin" and table is not None and table.ngrams is not None:
        return "fasttext"
    return _SUFFIXES.get(_suffix(location))


def _suffix(location: Location) -> str:
    path = PurePath(location)
    return (PurePath(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
