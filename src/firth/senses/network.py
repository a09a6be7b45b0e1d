"""All of WordNet as arrays: its senses, its glosses, and a graph of its synsets.

Reading it takes several seconds, so the arrays are kept in the user's cache folder.
"""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from firth.arrays import Array, Floats, Ids, Offsets
from firth.errors import InputError
from firth.native.cache import cached
from firth.senses.database import Synset, WordNetDatabase, read_file
from firth.text.patterns import word_set
from firth.text.stop_words import stop_set

_VERSION = 1
"""Raise it when the arrays change, so that the cache is built again."""

FUNCTION_WORDS = stop_set("english") | word_set(
    """am us may mine s t n't 's 'm 're 've 'll 'd ca wo one ones itself himself herself
    themselves oneself something someone somebody up out off over under down through between
    without against within during before after more most only too especially usually e g etc"""
)
"""WordNet has no entry for these in their usual use: "in" is an inch there, and "he" is helium."""

_TAGS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_WORD = re.compile(r"[a-z]+")
# A word in a gloss links to each sense that has at least this share of its uses.
_LEAST_SHARE = 0.15
_EXAMPLE_WEIGHT = 0.5


class SynsetGraph(NamedTuple):
    """The graph of synsets as CSR, with each edge listed from both its ends."""

    offsets: Offsets
    neighbours: Ids
    weights: Floats
    degrees: Floats


@dataclass(frozen=True, eq=False)
class SenseInventory:
    """All senses, numbered by word, then by part of speech, then commonest first."""

    keys: list[str]
    synsets: Ids
    uses: Floats
    """How often each was tagged in a corpus, plus a little that falls with its rank."""

    def entry(self, form: str, tag: str) -> range:
        return self._entries.get((form, tag), range(0))

    def readings(self, word: str, base_forms: Callable[[str, str], Iterable[str]]) -> list[int]:
        """The senses of a word in any inflection and any part of speech."""
        return [
            s for tag in "nvar" for form in base_forms(word, tag) for s in self.entry(form, tag)
        ]

    @cached_property
    def _entries(self) -> dict[tuple[str, str], range]:
        entries = list(map(_entry_of, self.keys))
        firsts = {entry: sense for sense, entry in reversed(list(enumerate(entries)))}
        lasts = {entry: sense for sense, entry in enumerate(entries)}
        return {entry: range(first, lasts[entry] + 1) for entry, first in firsts.items()}


@dataclass(frozen=True, eq=False)
class WordNetArrays:
    inventory: SenseInventory
    names: list[str]
    glosses: list[str]
    examples: list[str]
    synonyms: list[str]
    """For each synset, its words with commas between them."""
    graph: SynsetGraph


Arrays = dict[str, Array]

_TEXTS = ("names", "glosses", "examples", "synonyms")


@cache
def load_network(path: Path) -> WordNetArrays:
    files = sorted(path.glob("*.*")) if path.is_dir() else [path]
    stamp = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]

    def build() -> Arrays:
        logging.getLogger("firth.compile").info(
            "Reading all of WordNet; later runs skip this step."
        )
        return _arrays(_read(path))

    return _restored(cached(["wordnet", _VERSION, stamp], build))


def _arrays(network: WordNetArrays) -> Arrays:
    inventory = network.inventory
    arrays = {"synsets": inventory.synsets, "uses": inventory.uses, **network.graph._asdict()}
    texts = {name: getattr(network, name) for name in _TEXTS} | {"keys": inventory.keys}
    return arrays | {k: np.frombuffer("\n".join(v).encode(), np.uint8) for k, v in texts.items()}


def _restored(arrays: Arrays) -> WordNetArrays:
    keys, names, glosses, examples, synonyms = (
        arrays[name].tobytes().decode().split("\n") for name in ("keys", *_TEXTS)
    )
    graph = SynsetGraph(*(arrays[name] for name in SynsetGraph._fields))
    inventory = SenseInventory(keys, arrays["synsets"], arrays["uses"])
    return WordNetArrays(inventory, names, glosses, examples, synonyms, graph)


def _entry_of(key: str) -> tuple[str, str]:
    form, _, rest = key.partition("%")
    return form, _TAGS[rest[0]]


def _read(path: Path) -> WordNetArrays:
    try:
        rows = [line.split() for line in read_file(path, "index.sense").decode().splitlines()]
    except OSError:
        raise InputError(
            f"{path} has no index.sense, which Debian keeps in the package wordnet-sense-index"
        ) from None
    rows.sort(key=lambda row: (_entry_of(row[0]), int(row[2])))
    database = WordNetDatabase(path)
    synsets = list(database.all_synsets())
    numbers = {synset.address: number for number, synset in enumerate(synsets)}
    inventory = SenseInventory(
        [row[0] for row in rows],
        np.array([numbers[_entry_of(row[0])[1], int(row[1])] for row in rows], np.int32),
        np.array([int(row[3]) + 1 / int(row[2]) for row in rows], np.float32),
    )
    glosses = [synset.gloss for synset in synsets]
    examples = ["; ".join(synset.examples) for synset in synsets]
    links = _relations(synsets, numbers) + _mentions(
        glosses, examples, inventory, database.base_forms
    )
    links = (links + links.T).tocsr().astype(np.float32)
    offsets, neighbours = links.indptr.astype(np.int64), links.indices.astype(np.int32)
    graph = SynsetGraph(
        offsets, neighbours, links.data, np.maximum(links.sum(axis=1), np.float32(1))
    )
    synonyms = [",".join(synset.words).replace("_", " ") for synset in synsets]
    names = [database.name(synset) for synset in synsets]
    return WordNetArrays(inventory, names, glosses, examples, synonyms, graph)


def _relations(synsets: list[Synset], numbers: dict[tuple[str, int], int]) -> Any:
    """Half a link for each pointer, as nearly every one has its reverse."""
    pairs = {
        (number, numbers[pointer.target])
        for number, synset in enumerate(synsets)
        for pointer in synset.pointers
    }
    entries = (np.full(len(pairs), 0.5), tuple(np.array(sorted(pairs)).T))
    return scipy.sparse.csr_array(entries, (len(synsets), len(synsets)))


def _mentions(
    glosses: list[str], examples: list[str], inventory: SenseInventory, base_forms: Any
) -> Any:
    """Links from each synset to the likely senses of the words in its gloss and examples."""
    columns: dict[str, int] = {}
    entries = [
        (weight, row, columns.setdefault(word, len(columns)))
        for texts, weight in ((glosses, 1), (examples, _EXAMPLE_WEIGHT))
        for row, text in enumerate(texts)
        for word in dict.fromkeys(_WORD.findall(text.lower()))
        if word not in FUNCTION_WORDS
    ]
    readings = []
    uses, synsets = inventory.uses.tolist(), inventory.synsets.tolist()
    for word, column in columns.items():
        senses = inventory.readings(word, base_forms)
        total = sum(uses[sense] for sense in senses)
        shares = ((uses[sense] / total, column, synsets[sense]) for sense in senses)
        readings += [share for share in shares if share[0] >= _LEAST_SHARE]
    size = len(glosses)
    return _sparse(entries, (size, len(columns))) @ _sparse(readings, (len(columns), size))


def _sparse(entries: list[Any], shape: tuple[int, int]) -> Any:
    values, rows, columns = zip(*entries, strict=True)
    return scipy.sparse.csr_array((np.array(values, float), (rows, columns)), shape)
