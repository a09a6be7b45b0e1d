"""The pairs of words that a dictionary's definitions relate (Tissier et al. 2017)."""

import os
import re
from collections.abc import Iterable, Mapping

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.encoder import Encoder
from firth.arrays import offsets_from
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.errors import InputError
from firth.io.tables import TableRow, read_table
from firth.models.settings.vectors import DefinitionsLike

STRONG_WEIGHT = 6
"""Two words that are each in the other's definition are drawn this many times as often."""
_STOP_SHARE, _LEAST_STOP_USES = 0.02, 20
"""A word in more than this share and number of the entries, such as `of`, relates nothing."""
_COLUMNS = (
    {"word", "term", "headword", "lemma", "entry"},
    {"definition", "definitions", "gloss", "meaning", "description"},
)
_COLON = re.compile(r"[^:,;]{1,60}: ")
_EXPECTED = "a word and its definition"


def read_definitions(dictionary: DefinitionsLike) -> list[tuple[str, str]]:
    """Each headword with a definition. A word may have several."""
    if isinstance(dictionary, str | os.PathLike):
        return _read_file(dictionary)
    entries = dictionary.definitions() if hasattr(dictionary, "definitions") else dictionary
    if not isinstance(entries, Mapping):
        raise InputError(
            "dictionary must be a file, a WordNet, or a mapping from words to definitions, "
            f"not {type(dictionary).__name__}"
        )
    found = []
    for word, texts in entries.items():
        for text in texts if isinstance(texts, list | tuple) else [texts]:
            if not isinstance(word, str) or not isinstance(text, str):
                raise InputError(f"a dictionary has words and texts, not {(word, text)!r:.60}")
            found.append((word, text))
    return found


def _read_file(location: str | os.PathLike[str]) -> list[tuple[str, str]]:
    table = read_table(location, _COLUMNS)
    named = table.columns(*_COLUMNS)
    # Where the first field is mostly a phrase, the commas or semicolons are a definition's own.
    has_fields = table.separator == "\t" or table.mostly(
        lambda row: None if " " in row.fields[0].strip() else row
    )
    has_colons = not has_fields and table.mostly(lambda row: _COLON.match(row.text))

    def entry(row: TableRow) -> tuple[str, str] | None:
        if named:
            word, *rest = map(row.field, named)
        else:
            word, *rest = (
                row.fields if has_fields else row.text.split(":" if has_colons else None, 1)
            )
        text = " ".join(rest).strip()
        return (word.strip().removesuffix(":"), text) if word and text else None

    if not any(map(entry, table.rows)):
        raise InputError(f"{table.name} is not a dictionary, whose lines are {_EXPECTED}")
    return table.items(entry, _EXPECTED)


def related_words(
    entries: Iterable[tuple[str, str]], corpus: EncodedCorpus, threads: int
) -> Ragged:
    """For each word, those that define it and that it defines, repeated by their weight."""
    from scipy.sparse import csr_array, diags_array

    entries, size = list(entries), len(corpus.vocabulary)
    forms = corpus.rule.normalize([word for word, _ in entries])
    heads = corpus.vocabulary.find(Strings.encode(forms, "surrogateescape"))
    texts = [text for (_, text), head in zip(entries, heads.tolist(), strict=True) if head >= 0]
    used = Encoder(corpus.rule, corpus.vocabulary).encode(texts, threads)
    heads = np.repeat(heads[heads >= 0], used.lengths)
    is_pair = (used.values >= 0) & (used.values != heads)
    heads, words = np.divmod(
        np.unique(heads[is_pair] * np.int64(size) + used.values[is_pair]), size
    )
    most = max(_STOP_SHARE * len(np.unique(heads)), _LEAST_STOP_USES)
    is_stop = np.bincount(words, minlength=size) > most
    kept = ~is_stop[words] & ~is_stop[heads]
    if not kept.any():
        raise InputError("the dictionary defines no word of the corpus by another of its words")
    defines = csr_array((np.ones(kept.sum(), np.int8), (heads[kept], words[kept])), (size, size))
    pairs = defines + defines.T
    # A word predicts itself too, so that it has a target in common with those that predict it.
    pairs = (pairs + diags_array(2 * (pairs.sum(axis=1) > 0), dtype=np.int8)).tocsr()
    weights = np.where(pairs.data > 1, STRONG_WEIGHT, 1)
    offsets = offsets_from(weights)[pairs.indptr]
    return Ragged(np.repeat(pairs.indices, weights).astype(np.int32), offsets)
