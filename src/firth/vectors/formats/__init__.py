"""Vector files: read by their content, and written by their name."""

from firth.core.files import Location
from firth.core.streams import open_input
from firth.vectors.formats import native
from firth.vectors.formats.contents import Contents
from firth.vectors.table import Table


def read(location: Location, limit: int | None) -> Contents:
    with open_input(location) as stream:
        return native.read(location, stream.read(9), stream, limit)


def write(table: Table, location: Location, format: str | None) -> None:
    native.write(table, location)
