"""WordNet's database files, as wndb(5) describes them, parsed as they are needed."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from firth.errors import InputError

FILE_NAMES = {"a": "adj", "r": "adv", "n": "noun", "v": "verb"}
"""For each part of speech, what its files are named after, in the order that numbers synsets."""

_KEY_TYPES = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}
# Morphy's rules of detachment, from morphy(7), and NLTK's one for "wolves".
_ENDINGS = {
    "n": "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_DETACHMENTS = {tag: [rule.split(":") for rule in text.split()] for tag, text in _ENDINGS.items()}
_INDEX_LINE = re.compile(r"(?m)^(\S+) (.*)")
_EXAMPLE = re.compile(r'"([^"]*)"')
_MARKER = re.compile(r"\([^()]*\)$")  # Where an adjective may stand, as in `galore(ip)`.

Address = tuple[str, int]
"""A synset's part of speech, and its byte offset in that one's data file."""


class Pointer(NamedTuple):
    symbol: str
    target: Address
    words: str
    """In hexadecimal, the numbers of the two words that it joins. 0000 joins whole synsets."""


@dataclass(frozen=True, eq=False, slots=True)
class Synset:
    """One meaning. A database has one object for each."""

    address: Address
    type: str
    """Its part of speech, or `s` for an adjective that is the satellite of another."""
    lexicographer_file: int
    words: list[str]
    lexical_ids: list[int]
    pointers: list[Pointer]
    gloss: str
    examples: list[str]


class Lemma(NamedTuple):
    """One of a synset's words."""

    synset: Synset
    position: int

    @property
    def word(self) -> str:
        return self.synset.words[self.position]


def read_file(path: Path, file: str) -> bytes:
    """A file from WordNet's folder, or from NLTK's archive of it."""
    folder = path if path.is_dir() else zipfile.Path(path, f"{path.stem}/")
    return (folder / file).read_bytes()


class WordNetDatabase:
    """Synsets by address or by word. Names and base forms are those of NLTK."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = cache(self._read_index)
        """The words of a part of speech, each with the rest of its line in the index."""
        self._exceptions = cache(self._read_exceptions)
        self._bytes = cache(self._read_bytes)
        self._synsets: dict[Address, Synset] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return open_database, (self.path,)

    def base_forms(self, form: str, tag: str) -> list[str]:
        """The entries of which a form may be an inflection, itself first."""
        stems = self._exceptions(tag).get(form) or [
            form.removesuffix(ending) + new
            for ending, new in _DETACHMENTS[tag]
            if form.endswith(ending)
        ]
        index = self.index(tag)
        return [stem for stem in dict.fromkeys([form, *stems]) if stem in index]

    def lemmas(self, form: str, tag: str) -> list[Lemma]:
        """An entry's senses, commonest first. "Earth" and "earth" may share one."""
        synsets = (self.synset((tag, offset)) for offset in self.offsets(form, tag))
        return [Lemma(s, [word.lower() for word in s.words].index(form)) for s in synsets]

    def synset(self, address: Address) -> Synset:
        if (synset := self._synsets.get(address)) is None:
            data, offset = self.data(address[0]), address[1]
            line = data[offset : data.find(b"\n", offset)]
            synset = self._synsets.setdefault(address, self._parse(address, line))
        return synset

    def data(self, tag: str) -> bytes:
        """The lines of the synsets of a part of speech."""
        return self._bytes(f"data.{FILE_NAMES[tag]}")

    def all_synsets(self) -> Iterator[Synset]:
        """Every synset. They are not kept, and so are not the objects that `synset` gives."""
        for tag in FILE_NAMES:
            for line in self.data(tag).splitlines():
                if line[:8].isdigit():
                    yield self._parse((tag, int(line[:8])), line)

    def related(self, synset: Synset, *symbols: str) -> list[Synset]:
        """The synsets that pointers with these symbols join to this one as a whole."""
        pointers = (p for p in synset.pointers if p.symbol in symbols and p.words == "0000")
        return [self.synset(address) for address in dict.fromkeys(p.target for p in pointers)]

    def antonyms(self, lemma: Lemma) -> list[Lemma]:
        return [
            Lemma(self.synset(pointer.target), int(pointer.words[2:], 16) - 1)
            for pointer in lemma.synset.pointers
            if pointer.symbol == "!" and int(pointer.words[:2], 16) - 1 == lemma.position
        ]

    def name(self, synset: Synset) -> str:
        """A synset's name, such as `bass.n.01`. Satellites are numbered apart from adjectives."""
        (tag, own), word = synset.address, synset.words[0].lower()
        offsets = self.offsets(word, tag)
        if synset.type == "s":
            offsets = [offset for offset in offsets if self.data(tag)[offset + 12] == ord("s")]
        return f"{word}.{synset.type}.{offsets.index(own) + 1:02}"

    def key(self, lemma: Lemma) -> str:
        """A lemma's sense key, as senseidx(5) defines it."""
        synset, head = lemma.synset, ":"
        if synset.type == "s":
            adjective = self.related(synset, "&")[0]
            head = f"{adjective.words[0]}:{adjective.lexical_ids[0]:02}"
        numbers = f"{synset.lexicographer_file:02}:{synset.lexical_ids[lemma.position]:02}"
        return f"{lemma.word}%{_KEY_TYPES[synset.type]}:{numbers}:{head}".lower()

    def offsets(self, form: str, tag: str) -> list[int]:
        """Where an entry's synsets are in their data file, commonest first."""
        if (line := self.index(tag).get(form)) is None:
            return []
        try:
            _, count, *fields = line.split()
            return list(map(int, fields[-int(count) :]))
        except ValueError:
            raise self._damaged(f"the index's line for {form!r} is damaged") from None

    def _read_index(self, tag: str) -> dict[str, str]:
        return dict(_INDEX_LINE.findall(self._text(f"index.{FILE_NAMES[tag]}")))

    def _read_exceptions(self, tag: str) -> dict[str, list[str]]:
        rows = map(str.split, self._text(f"{FILE_NAMES[tag]}.exc").splitlines())
        return {row[0]: row[1:] for row in rows if row}

    def _parse(self, address: Address, line: bytes) -> Synset:
        try:
            head, _, gloss = line.decode().partition("|")
            offset, file, kind, size, *fields = head.split()
            if int(offset) != address[1]:
                raise ValueError(offset)
            end = 2 * int(size, 16)
            pointers = [
                Pointer(
                    fields[i], (fields[i + 2].replace("s", "a"), int(fields[i + 1])), fields[i + 3]
                )
                for i in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            ]
            words = [_MARKER.sub("", word) for word in fields[:end:2]]
            ids = [int(lexical_id, 16) for lexical_id in fields[1:end:2]]
            definition = _EXAMPLE.sub("", gloss).strip().strip("; ")
            return Synset(
                address, kind, int(file), words, ids, pointers, definition, _EXAMPLE.findall(gloss)
            )
        except (ValueError, IndexError):
            file = f"data.{FILE_NAMES[address[0]]}"
            raise self._damaged(f"{file} has no synset at byte {address[1]}") from None

    def _text(self, file: str) -> str:
        return self._bytes(file).decode(errors="replace")

    def _read_bytes(self, file: str) -> bytes:
        try:
            return read_file(self.path, file)
        except (OSError, zipfile.BadZipFile) as error:
            raise self._damaged(f"{file}: {getattr(error, 'strerror', None) or error}") from None

    def _damaged(self, reason: str) -> InputError:
        return InputError(f"cannot read WordNet in {self.path}: {reason}")


@cache
def open_database(path: Path) -> WordNetDatabase:
    return WordNetDatabase(path)
