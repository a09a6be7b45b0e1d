"""Word counts to train a tokenizer on."""

from collections import Counter
from itertools import groupby

from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.io.tables import parse_table, without_index
from firth.io.word_lists import word_entries

_MAX_COUNT = 10**18


def read_counts(corpus: Corpus, header: bool | None = None) -> Counter[str]:
    """Add up a corpus's lines, each a word and its count. Spaces before a word belong to it."""
    counts: Counter[str] = Counter()
    for file, documents in groupby(corpus.documents(), lambda document: document.file):
        lines = ((document.line, document.text.rstrip("\r\n")) for document in documents)
        table = parse_table(str(file), lines)
        table = table if header is False else without_index(table)
        for row, (word, uses) in word_entries(table, header):
            if not word or uses is None or not uses.is_integer() or uses >= _MAX_COUNT:
                raise InputError(
                    f"{file}, line {row.line}: expected a word and then a whole number, "
                    f"not {row.text!r:.60}"
                )
            counts[word] += int(uses)
    return counts
