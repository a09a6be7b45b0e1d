"""The words or sentences of a block as output, made with no Python object for each."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firth.core.blocks import TextBlock
from firth.core.escapes import printable
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.results import Results
from firth.io.arrow import (
    TEXT,
    as_lists,
    content,
    from_arrow,
    from_numbers,
    from_python,
    joined,
    text_scalar,
    to_arrow,
)
from firth.io.json_text import json_values
from firth.text.lists import Lister, WordArrays

_LINE_BREAK = r"[\s\pZ]*[\n\v\f\r\x1c-\x1e\x{85}\x{2028}\x{2029}][\s\pZ]*"
_LAST_BYTES_OF_BREAKS = 0x85, 0xA8, 0xA9


@dataclass(frozen=True)
class WordLines:
    lister: Lister
    separator: str | None
    """What stands between words. With None the items are sentences, each on a line of its own."""
    is_json: bool
    offsets: bool
    is_terminal: bool
    """Only a terminal gets escapes, so that files lose nothing."""

    def of(self, block: TextBlock) -> bytes | memoryview:
        if self.is_json:
            runs = self.lister.arrays(block.texts, self.offsets)
            lines = pa.concat_arrays([_json_lists(run, self.offsets) for run in runs])
            if self.is_terminal:
                shown = from_arrow(lines).decode()
                lines = from_python([s if s.isprintable() else _in_ascii(s) for s in shown])
        elif self.separator is None:
            runs = self.lister.arrays(block.texts)
            lines = self._shown(_on_one_line(pa.concat_arrays([to_arrow(r.words) for r in runs])))
        else:
            lines = self._joined(block.texts, self.separator)
        text = content(joined(lines, "\n"))
        if block.unfinished:
            has_words = bool(content(lines[-1:]))
            return bytes(text[:-1]) + (self.separator or "").encode() * has_words
        return text

    def results(self, corpus: Corpus, is_joined: bool, batch: Batch) -> Results:
        if is_joined and self.separator is not None:
            return Results({"words": self._joined(corpus.texts_of(batch), self.separator)})
        runs = self.lister.arrays(corpus.texts_of(batch), self.offsets)
        name = "sentences" if self.separator is None else "words"
        columns = {name: [as_lists(run.offsets, to_arrow(run.words)) for run in runs]}
        if self.offsets:
            columns["starts"] = [as_lists(run.offsets, from_numbers(run.starts)) for run in runs]
            columns["ends"] = [as_lists(run.offsets, from_numbers(run.ends)) for run in runs]
        return Results({name: pa.concat_arrays(lists) for name, lists in columns.items()})

    def _joined(self, texts: Strings, separator: str) -> pa.Array:
        if self.is_terminal:
            return from_python([separator.join(map(printable, w)) for w in self.lister.of(texts)])
        return pa.concat_arrays(list(map(to_arrow, self.lister.joined(texts, separator))))

    def _shown(self, items: pa.Array) -> pa.Array:
        if not self.is_terminal:
            return items
        return to_arrow(Strings.encode(list(map(printable, from_arrow(items).decode()))))


def _json_lists(run: WordArrays, offsets: bool) -> pa.Array:
    items = json_values(to_arrow(run.words))
    if offsets:
        starts, ends = (from_numbers(bounds).cast(TEXT) for bounds in (run.starts, run.ends))
        items = joined("[", items, ", ", starts, ", ", ends, "]")
    return joined("[", pc.binary_join(as_lists(run.offsets, items), text_scalar(", ")), "]")


def _in_ascii(line: str) -> str:
    return json.dumps(json.loads(line))


def _on_one_line(sentences: pa.Array) -> pa.Array:
    """The sentences with a space for each line break. The pattern sees only those with one."""
    strings = from_arrow(sentences)
    data = strings.data[: strings.offsets[-1]]
    may_break = data < ord(" ")
    for byte in _LAST_BYTES_OF_BREAKS:
        may_break |= data == byte
    suspects = np.zeros(len(strings), np.uint8)
    suspects[np.searchsorted(strings.offsets, np.flatnonzero(may_break), "right") - 1] = True
    mask = from_numbers(suspects).cast(pa.bool_())
    mended = pc.replace_substring_regex(sentences.filter(mask), _LINE_BREAK, " ")
    return pc.replace_with_mask(sentences, mask, mended)
