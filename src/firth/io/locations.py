"""From the paths, patterns and URLs that users give to the files that they mean."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import display_name, is_url, is_web, reading_errors, split_chain

# What Spark, Hadoop, Arrow and Databricks leave beside their output.
_MARKER = re.compile(
    r"_(?:SUCCESS|temporary|(?:common_|spark_)?metadata|(?:committed|started)_\w+|logs)|.*_\$folder\$"
)


class File(NamedTuple):
    name: str
    """The path as the user would write it, without a URL's secrets."""
    location: str
    """Absolute, so that it outlives a change of working folder."""

    @property
    def is_pipe(self) -> bool:
        if is_url(self.location):
            return False
        path = Path(self.location)
        return self.location == "-" or path.is_fifo() or path.is_char_device()


def find_files(source: Location) -> list[File]:
    """The files of one source, sorted by path. Finding none is an error."""
    name = os.fspath(source)
    if name == "-" or is_web(name):
        return [File(display_name(name), name)]
    with reading_errors(name):
        files = _stored_files(name) if is_url(name) else _local_files(name)
    if not files:
        raise InputError(f"there are no files in {display_name(name)}")
    return files


def _local_files(name: str) -> list[File]:
    expanded = os.path.expanduser(name)  # noqa: PTH111 (Path would turn "" into ".")
    matches = [expanded]
    if not os.path.lexists(expanded):
        matches = glob.glob(expanded, recursive=True)  # noqa: PTH207
        if not _is_hidden(Path(expanded).name):
            matches = [match for match in matches if is_listed(_matched(expanded, match))]
    if not matches:
        if "\n" in name or (len(name.split()) > 4 and not Path(name).suffix):
            raise InputError(f"there is no file {name[:60]!r}; Corpus.from_texts takes text itself")
        raise InputError(f"no files match {name}") if glob.has_magic(name) else FileNotFoundError
    paths = {path for match in matches for path in _walk(Path(match), frozenset())}
    ordered = sorted(paths, key=lambda path: path.parts)
    return [File(str(path), str(path.absolute())) for path in ordered]


def _walk(path: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    """The files at any depth that are not hidden. Links are followed, but not in circles."""
    if not path.is_dir():
        if not os.access(path, os.R_OK):
            reason = "permission denied" if path.exists() else "it is a broken link"
            raise InputError(f"cannot read {path}: {reason}")
        yield path
    elif (real := path.resolve()) not in ancestors:
        for child in path.iterdir():
            if is_listed([child.name]):
                yield from _walk(child, ancestors | {real})


def is_listed(path: Sequence[str]) -> bool:
    """Whether a folder, a pattern or an archive gives the file that lies at this path below it."""
    if "_delta_log" in path:
        raise InputError(
            "a Delta Lake table keeps the files of deleted rows; export it as Parquet first"
        )
    return not any(map(_is_hidden, path))


def _matched(pattern: str, match: str) -> list[str]:
    """The names in a path that a pattern does not spell out."""
    return [name for name in Path(match).parts if name not in Path(pattern).parts]


def _is_hidden(name: str) -> bool:
    """Whether a file is the system's. Office keeps one named ~$... beside each open document."""
    is_dotted = name.startswith((".", "~$")) and name not in (".", "..")
    is_known = name.lower() in ("thumbs.db", "desktop.ini", "__macosx")
    return is_dotted or is_known or bool(_MARKER.fullmatch(name))


def _stored_files(url: str) -> list[File]:
    import fsspec

    store, root = fsspec.url_to_fs(url)
    if store.isfile(root):
        return [File(display_name(url), url)]
    matches = store.glob(root) if glob.has_magic(root) else [root]
    # What the user spelled out may be hidden; what a pattern or a folder adds may not.
    fixed = root[: root.rfind("/", 0, min(map((root + "*?[").index, "*?["))) + 1]
    if not glob.has_magic(root):
        fixed = root.rstrip("/")
    paths = {
        path
        for match in matches
        for path in store.find(match)
        if not path.endswith("/") and is_listed(path[len(fixed) :].split("/"))
    }
    # The store's paths lack the host and the credentials, which the URL had before its root.
    url, chained = split_chain(url)
    start = url.rfind(root.strip("/"))
    urls = [
        (url[:start] + path.lstrip("/") if start >= 0 else store.unstrip_protocol(path)) + chained
        for path in sorted(paths, key=lambda path: path.split("/"))
    ]
    return [File(display_name(found), found) for found in urls]
