"""Text classification, from the mean of a text's word vectors."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from firth.analysis.analyzer import SIMPLE_CASED_WORDS
from firth.arrays import Array, offsets_from
from firth.core.filtering import kept
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.fields import as_text
from firth.corpus.readers import Reader
from firth.evaluate.benchmark import BenchmarkLexicon, numbered
from firth.evaluate.kinds.downstream import MAX_LABELS, Downstream
from firth.evaluate.sheets import Sheet
from firth.io.dialects import column, column_name
from firth.io.streams import iterator_stream
from firth.io.tables import SAMPLE_LINES, TableRow

_TEXT_NAMES = {"text", "sentence", "review", "content", "body", "document", "message", "tweet"}
_LABEL_NAMES = {"label", "class", "category", "sentiment", "target", "topic", "y"}
_LABEL_FIRST = re.compile(r"(?:__label__(\S+)|(-?\d{1,3}))\s+(?!__label__)(?=.*[^\W\d])(\S.*)")

Example = tuple[str, str]


@dataclass(frozen=True, eq=False)
class LabelledTexts(Downstream):
    kind = "classification"

    texts: list[str]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Records with a text and a label, or lines that start or end with one of a few labels."""
        if records := _records(sheet):
            examples = records.items(_named, "a text and its label")
        elif parse := _layout(sheet):
            examples = sheet.items(parse, "a label and a text")
        else:
            return None
        labels = [label.casefold() for label, _ in examples]
        if not 0 < len(set(labels)) <= MAX_LABELS:
            return None
        return cls(labels, None, [text for _, text in examples])

    def inputs(self, lexicon: BenchmarkLexicon) -> list[Ragged]:
        from firth.analysis.encoder import word_lister  # Other benchmarks need no Numba.

        texts = Strings.encode(self.texts, "replace")
        rows = word_lister(lexicon.vectors.rule or SIMPLE_CASED_WORDS).of(texts)
        ids = lexicon.ids([word for row in rows for word in row])
        return [kept(Ragged(ids, offsets_from(np.array([*map(len, rows)]))), ids >= 0)]

    def copies(self) -> Array:
        return numbered(self.texts)


def _records(sheet: Sheet) -> Sheet | None:
    """Rows of a label and a text, if the file is JSON or a table whose fields have such names."""
    if re.match(r'\s*\{\s*"', sheet.rows[0].text):
        fields, reader = re.findall(r'"(\w+)"\s*:', sheet.rows[0].text), Reader(format="jsonl")
        names = list(map(column_name, fields))
    else:
        # A text may have line breaks and any separator, so the corpus's reader takes over.
        for row in sheet.rows[:5]:
            fields = [field.strip('" ') for field in re.split("[\t,;|]", row.text)]
            names = list(map(column_name, fields))
            if column(names, _TEXT_NAMES) is not None and _LABEL_NAMES & set(names):
                break
        else:
            return None
        reader = Reader(format="tsv" if "\t" in row.text else "csv")
    wanted = [next((n for n in names if n in known), "") for known in (_LABEL_NAMES, _TEXT_NAMES)]
    if not all(wanted):
        return None
    label, text = (fields[names.index(name)] for name in wanted)
    stream = iterator_stream(f"{line}\n".encode() for line in sheet.lines)
    reader = replace(reader, fields=(text,))
    rows = []
    for batch in reader.batches([reader.stream_tasks(stream, sheet.name, [label])]):
        labels = batch.column(label).map(as_text).tolist()
        found = zip(batch.lines.tolist(), labels, batch.texts.decode(), strict=True)
        rows += [TableRow(line, "", [label, text.strip()]) for line, label, text in found]
    return replace(sheet, rows=rows)


def _layout(sheet: Sheet) -> Callable[[TableRow], Example | None] | None:
    parsers: list[Callable[[TableRow], Example | None]] = [_label_first]
    if sheet.separator:
        parsers = [partial(_in_column, label=0), partial(_in_column, label=-1), *parsers]
    for parse in filter(sheet.mostly, parsers):
        sample = sheet.rows[:: max(1, len(sheet.rows) // SAMPLE_LINES)]
        examples = list(filter(None, map(parse, sample)))
        labels = {label for label, _ in examples}
        longest = [max(len(field.split()) for field in text.split("\n")) for _, text in examples]
        is_prose = 2 * sum(words > 3 for words in longest) > len(examples)
        if is_prose and 2 <= 2 * len(labels) <= len(examples):
            return parse
    return None


def _named(row: TableRow) -> Example | None:
    return (row.fields[0], row.fields[1]) if all(row.fields) else None


def _label_first(row: TableRow) -> Example | None:
    match = _LABEL_FIRST.fullmatch(row.text.strip())
    return (match[1] or match[2], match[3]) if match else None


def _in_column(row: TableRow, label: int) -> Example | None:
    fields = list(row.fields)
    name = fields.pop(label)
    return (name, "\n".join(fields)) if name and name.count(" ") < 3 and any(fields) else None
