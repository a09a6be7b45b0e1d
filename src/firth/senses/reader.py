"""Finding a copy of WordNet, and opening it with NLTK's reader."""

import io
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from firth.errors import InputError, import_extra
from firth.io.files import Location

_SYSTEM_FOLDERS = ("/usr/share/wordnet", "/usr/share/wordnet-3.0", "/usr/local/WordNet-3.0")
_LEXICOGRAPHER_FILES = 100  # Their numbers have two digits.
_ENTRY = re.compile(r"(?m)^(\S+) (.*)")
_HYPERNYM = re.compile(r" @i? (\d{8}) ")
_MAX_DEPTH = 1000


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

        # NLTK parses all 150,000 entries as it opens, which takes a second or two.
        def _load_lemma_pos_offset_map(self) -> None:
            self._lemma_pos_offset_map = _Index(self)

        def _scan_satellites(self) -> None:
            offsets = re.findall(r"(?m)^(\d+) \d+ s ", text_of(self, "data.adj"))
            self.satellite_offsets = set(map(int, offsets))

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


def text_of(reader: Any, file: str) -> str:
    with reader.open(file) as stream:
        return str(stream.read())


@cache
def hierarchy_depth(reader: Any, pos: str) -> int:
    """The most steps from a noun or verb up to its root. NLTK parses every synset to learn it."""
    lines = text_of(reader, f"data.{pos}").splitlines()
    above = {line[:8]: _HYPERNYM.findall(line) for line in lines}
    depth, level = 0, set(above)
    while level := {parent for synset in level for parent in above[synset]}:
        if (depth := depth + 1) > _MAX_DEPTH:
            raise InputError(f"this WordNet has {pos}s that are their own hypernyms")
    return depth


class _Index(Mapping[str, dict[str, list[int]]]):
    """Each word's synsets, as offsets by part of speech. A word is parsed when it is asked for."""

    def __init__(self, reader: Any) -> None:
        self._satellites = getattr(reader, "satellite_offsets", None)
        self._lines = {
            tag: dict(_ENTRY.findall(text_of(reader, f"index.{name}")))
            for tag, name in reader._FILEMAP.items()
        }

    def __contains__(self, word: object) -> bool:
        return any(word in lines for lines in self._lines.values())

    def __getitem__(self, word: str) -> dict[str, list[int]]:
        entry = {}
        for tag, lines in self._lines.items():
            if word in lines:
                _, count, *fields = lines[word].split()
                entry[tag] = list(map(int, fields[-int(count) :]))
        if "a" in entry:  # Later versions of NLTK number the satellites apart.
            entry["s"] = [o for o in entry["a"] if not self._satellites or o in self._satellites]
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(chain.from_iterable(self._lines.values())))

    def __len__(self) -> int:
        return sum(1 for _ in self)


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
