"""Choosing a reader for a file."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import BufferedReader
from typing import Literal, get_args

from firth.corpus import plain
from firth.corpus.batches import Batch
from firth.corpus.delimited import has_header, table_records
from firth.corpus.lines import line_batches, numbered_lines
from firth.corpus.objects import json_records, pack, parquet_records, with_texts
from firth.errors import InputError, check_choice
from firth.io.lines import check_encoding
from firth.io.locations import File
from firth.io.streams import file_suffix, open_input
from firth.io.workbooks import is_workbook, workbook_csv

Unit = Literal["line", "paragraph", "file", "article"]
Format = Literal["text", "wiki", "jsonl", "csv", "tsv", "unquoted-tsv", "parquet"]
Errors = Literal["strict", "replace"]

_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".tab": "tsv",
    ".tsv": "tsv",
    ".xlsx": "csv",
}
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')


@dataclass(frozen=True)
class Reader:
    """How files become documents. `firth.Corpus` describes the settings."""

    fields: tuple[str, ...] = ()
    document: Unit = "line"
    format: Format | None = None
    columns: tuple[str, ...] = ()
    encoding: str = "utf-8"
    errors: Errors = "strict"
    mixed: bool = False

    def __post_init__(self) -> None:
        check_choice("document", self.document, get_args(Unit))
        check_choice("errors", self.errors, get_args(Errors))
        if self.format is not None:
            check_choice("format", self.format, get_args(Format))
        check_encoding(self.encoding)

    def among(self, files: Iterable[File]) -> "Reader":
        """The reader for these files. If some are records, `fields` need not be in the others."""
        return replace(self, mixed=any(file_suffix(file.name) in _SUFFIXES for file in files))

    def batches(self, file: File, all_fields: bool) -> Iterator[Batch]:
        """A file's documents. Without `all_fields`, fields that hold no text may be left out."""
        with open_input(file.location) as stream:
            yield from self.stream_batches(stream, file.name, all_fields)

    def stream_batches(
        self, stream: BufferedReader, name: str, all_fields: bool
    ) -> Iterator[Batch]:
        if is_workbook(name, stream.peek()):
            reader = replace(
                self, encoding="utf-8", format="text" if self.format == "text" else "csv"
            )
            yield from reader.stream_batches(workbook_csv(stream, name), name, all_fields)
            return
        format = self.format or self.recognise(name, stream.peek())
        codec = codecs.lookup(self.encoding).name
        if stream.peek().startswith(codecs.BOM_UTF8) and not codec.startswith("utf-8"):
            raise InputError(f"{name} is marked as UTF-8, so it cannot be read as {codec}")
        lines = line_batches(stream, name, self.encoding, self.errors)
        if format in ("text", "wiki"):
            yield from self._text_batches(lines, name, format)
            return
        if self.document != "line":
            raise InputError(f"each record of {name} is a document, so leave document unset")
        if format == "parquet":
            records = parquet_records(stream, name, self.fields, all_fields)
        elif format == "jsonl":
            records = json_records(numbered_lines(lines), name)
        else:
            texts = (text for _, text in numbered_lines(lines))
            records = table_records(texts, name, format, self.fields, self.columns)
        origin = f"{name}, {'row' if format == 'parquet' else 'line'}"
        yield from pack(with_texts(records, self.fields, origin, self.errors), name)

    def _text_batches(self, lines: Iterator[Batch], name: str, format: str) -> Iterator[Batch]:
        if self.fields and not self.mixed:
            raise InputError(f"{name} is plain text, which has no field {self.fields[0]!r}")
        if format == "wiki":
            lines = plain.without_tags(lines)
        elif self.document == "article" and next(lines, None):
            raise InputError(f"{name} is not WikiExtractor's output, so it has no articles")
        if self.document == "paragraph":
            return plain.paragraphs(lines)
        if self.document == "article":
            return plain.articles(lines)
        return plain.whole_file(lines, name) if self.document == "file" else lines

    def recognise(self, name: str, head: bytes) -> Format:
        if head.startswith(b"PAR1\x15"):
            return "parquet"
        if is_workbook(name, head):
            return "csv"
        suffix = file_suffix(name)
        text = head[:4096].decode(self.encoding, "replace").removeprefix("\ufeff")
        if suffix != ".parquet" and _is_binary(text):
            raise InputError(f"{name} {_binary_advice(head)}")
        if plain.WIKI_START.match(text):
            return "wiki"
        if self.document != "line":
            return "text" if self.document == "file" else _SUFFIXES.get(suffix, "text")
        if suffix in _SUFFIXES:
            return _SUFFIXES[suffix]
        if _JSON_START.match(text) and (self.fields or suffix != ".txt"):
            return "jsonl"
        if self.mixed and self.fields and not self.columns and not has_header(text, self.fields[0]):
            return "text"
        return "csv" if self.fields or self.columns else "text"


def _is_binary(text: str) -> bool:
    """Whether a file's start is not text. Exports leave a stray NUL, so one proves nothing."""
    nuls = text.count("\0", 0, 512)
    return nuls > 3 or (nuls > 0 and "\ufffd" in text[:512]) or text.startswith("%PDF-")


def _binary_advice(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "seems to be UTF-16; set encoding to 'utf-16'"
    if head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar":
        return "is an archive or an office document, not text; unpack it, or save it as text"
    return (
        "is a binary file, not text; leave it out, name its encoding, "
        "or set format to read it anyway"
    )
