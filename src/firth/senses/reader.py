"""Finding a copy of WordNet, and opening it with NLTK's reader."""

import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from firth.core.errors import InputError, import_extra
from firth.core.files import Location

_SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/share/wordnet-3.0", "/usr/local/WordNet-3.0")
_LEXICOGRAPHER_FILES = 100  # Their numbers have two digits.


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


@cache
def open_reader(path: Path) -> Any:
    nltk = _nltk()
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            # Debian leaves this file out, and firth shows none of the names in it.
            if file == "lexnames":
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need the map, which would need NLTK's own copy."""

    # NLTK reads only the folders on its path, which is how it has users name their own.
    folder = str(path if path.is_dir() else path.parent)
    if folder not in nltk.data.path:
        nltk.data.path.append(folder)
    try:
        with warnings.catch_warnings(action="ignore"):  # That there are no other languages.
            return Reader(str(path) if path.is_dir() else f"{path}/{path.stem}/", None)
    except Exception as error:  # NLTK has no common class for what a damaged file causes.
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"cannot read WordNet in {path}: {reason}") from None


def _installed() -> Path | None:
    places = [Path(folder) for folder in _SYSTEM_FOLDERS]
    if found := next(filter(None, map(_database_in, places)), None):
        return found
    places = [Path(f, "corpora", n) for f in _nltk().data.path for n in ("wordnet", "wordnet.zip")]
    return next(filter(None, map(_database_in, places)), None)


def _database_in(path: Path) -> Path | None:
    if path.suffix == ".zip" and path.is_file():
        return path.resolve()
    return next((f.resolve() for f in (path, path / "dict") if (f / "data.noun").is_file()), None)


def _nltk() -> Any:
    return import_extra("nltk", "senses")
