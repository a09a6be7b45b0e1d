"""Finding a copy of WordNet, or downloading NLTK's."""

import io
import os
from pathlib import Path
from typing import Any

from firth.errors import InputError, import_extra
from firth.io.files import Location

_SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/share/wordnet-3.0", "/usr/local/WordNet-3.0")


def find_wordnet(location: Location | None, download: bool) -> Path:
    """The folder of WordNet's database files, or NLTK's archive of them."""
    if named := location or os.environ.get("WNSEARCHDIR"):
        if found := _database_in(Path(named).expanduser()):
            return found
        raise InputError(f"{named} is not a WordNet folder: it has no data.noun")
    if found := _installed():
        return found
    if not download:
        raise InputError(
            "WordNet is not installed: allow a download of 11 MB (--download, or download=True), "
            "name its folder, or install Debian's wordnet-base and wordnet-sense-index"
        )
    _nltk().download("wordnet", quiet=True, print_error_to=io.StringIO())
    if found := _installed():
        return found
    raise InputError("NLTK could not download WordNet: check the connection, or name a folder")


def _installed() -> Path | None:
    candidates = [Path(folder) for folder in _SYSTEM_FOLDERS]
    if found := next(filter(None, map(_database_in, candidates)), None):
        return found
    candidates = [
        Path(f, "corpora", n) for f in _nltk().data.path for n in ("wordnet", "wordnet.zip")
    ]
    return next(filter(None, map(_database_in, candidates)), None)


def _database_in(path: Path) -> Path | None:
    if path.suffix == ".zip" and path.is_file():
        return path.resolve()
    return next((f.resolve() for f in (path, path / "dict") if (f / "data.noun").is_file()), None)


def _nltk() -> Any:
    return import_extra("nltk", "senses")
