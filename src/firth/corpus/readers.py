"""From files to batches: recognising formats, and parsing chunks on the threads that use them."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from io import BufferedReader
from itertools import groupby
from operator import itemgetter
from typing import get_args

import numpy as np

from firth.core.workers import chain_upstream, map_upstream
from firth.corpus import markup, plain
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError, Parse, Parsed, chunks, parse_lines
from firth.corpus.delimited import has_header, table_tasks
from firth.corpus.fields import DEFAULT_FIELD, FieldNames, FieldRequest
from firth.corpus.hive import with_partition_fields
from firth.corpus.json_values import is_json_lines, json_batches
from firth.corpus.settings import CorpusFormat, DocumentUnit, Errors
from firth.errors import InputError, check_choice
from firth.io.archives import ARCHIVE_SUFFIXES, members
from firth.io.downloads import LocalCopies
from firth.io.lines import check_encoding, recoded
from firth.io.locations import File
from firth.io.streams import file_suffix, iterator_stream, open_input
from firth.io.workbooks import is_workbook, workbook_csv

_RECORD_SUFFIXES: dict[str, CorpusFormat] = {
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
_COLUMNS_START = re.compile(rb'[^{]*\{\s*"[^"]*"\s*:\s*(?:\[|\{\s*"\d+"\s*:)')
_CHUNKS_AHEAD = 8
"""How much of each coming file is unpacked while an earlier one is being read."""
_KEPT_BYTES = 30 << 20
"""Once glibc has freed a buffer of this size, it reuses smaller ones and does not map them anew."""


@dataclass(frozen=True, eq=False)
class Input:
    """A file, or a file in an archive, as it was recognised."""

    name: str
    format: CorpusFormat
    has_entities: bool = False


Tasks = Iterator[tuple[Input, Parse]]


@dataclass(frozen=True)
class Reader:
    """How files become documents. `firth.Corpus` describes the settings."""

    fields: tuple[str, ...] = ()
    document: DocumentUnit = "line"
    format: CorpusFormat | None = None
    columns: tuple[str, ...] = ()
    encoding: str = "utf-8"
    errors: Errors = "strict"
    mixed: bool = False
    copies: LocalCopies | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        check_choice("document", self.document, get_args(DocumentUnit))
        check_choice("errors", self.errors, get_args(Errors))
        if self.format is not None:
            check_choice("format", self.format, get_args(CorpusFormat))
        check_encoding(self.encoding)

    def among(self, files: Iterable[File]) -> "Reader":
        """The reader for these files. If some are records, `fields` need not be in the others."""
        suffixes = {file_suffix(file.name) for file in files}
        mixed = not suffixes.isdisjoint([*_RECORD_SUFFIXES, *ARCHIVE_SUFFIXES])
        return replace(self, mixed=mixed, copies=LocalCopies())

    def request(self, file: str | None, wanted: FieldNames) -> FieldRequest:
        return FieldRequest(file, self.fields or (DEFAULT_FIELD,), wanted, self.errors)

    def batches(self, files: Iterable[Tasks], reads_ahead: bool = True) -> Iterator[Batch]:
        """The documents that each file's tasks give, in order."""
        np.empty(_KEPT_BYTES, np.uint8)
        done = map_upstream(_run, chain_upstream(files, _CHUNKS_AHEAD * reads_ahead))
        for input, results in groupby(done, itemgetter(0)):
            batches = self._documents(input, _numbered(input, map(itemgetter(1), results)))
            yield from with_partition_fields(batches, input.name)

    def tasks(self, file: File, wanted: FieldNames) -> Tasks:
        """Unpack and cut a file. Fields that are not wanted and hold no text may be left out."""
        with open_input(file.location, self.copies) as stream:
            for member, name in members(stream, file.name):
                yield from self.stream_tasks(member, name, wanted)

    def stream_tasks(self, stream: BufferedReader, name: str, wanted: FieldNames) -> Tasks:
        head = stream.peek()
        if is_workbook(name, head):
            reader = replace(
                self, encoding="utf-8", format="text" if self.format == "text" else "csv"
            )
            yield from reader.stream_tasks(workbook_csv(stream, name), name, wanted)
            return
        format = self.format or self.recognise(name, head)
        self._check(name, format, head)
        input = Input(name, format, plain.has_entities(format, head))
        try:
            for parse in self._parses(stream, format, self.request(name, wanted)):
                yield input, parse
        except LineError as error:
            raise error.at(name) from None

    def _check(self, name: str, format: CorpusFormat, head: bytes) -> None:
        codec = codecs.lookup(self.encoding).name
        if head.startswith(codecs.BOM_UTF8) and not codec.startswith("utf-8"):
            raise InputError(f"{name} is marked as UTF-8, so it cannot be read as {codec}")
        if not _is_plain(format):
            if self.document != "line":
                raise InputError(f"each record of {name} is a document, so leave document unset")
        elif self.fields and not self.mixed:
            raise InputError(f"{name} is plain text, which has no field {self.fields[0]!r}")
        elif self.document == "article" and format != "wiki" and head:
            raise InputError(f"{name} is not WikiExtractor's output, so it has no articles")

    def _parses(
        self, stream: BufferedReader, format: CorpusFormat, request: FieldRequest
    ) -> Iterator[Parse]:
        # Modules that import pyarrow are loaded only for the formats that need them.
        name = request.file or ""
        if format == "parquet":
            from firth.corpus.parquet import parquet_tasks

            return parquet_tasks(stream, request)
        if codecs.lookup(self.encoding).name != "utf-8" or format in markup.STARTS:
            stream = recoded(stream, name, self.encoding, self.errors)
        if format in markup.STARTS:
            end = "\n\n" if self.document == "paragraph" else "\n"
            texts = markup.markup_texts(stream, name, format)
            stream = iterator_stream((text + end).encode(errors="replace") for text in texts)
        if _is_plain(format):
            return (partial(parse_lines, c, request) for c in chunks(stream, cuts_lines=True))
        if format != "jsonl":
            return table_tasks(stream, format, self.columns, request)
        may_be_nested = self.may_be_nested(name, stream.peek())
        if is_json_lines(stream.peek(), may_be_nested):
            from firth.corpus.json_lines import parse_json_lines

            return (partial(parse_json_lines, chunk, request) for chunk in chunks(stream))
        return (partial(Parsed, [batch]) for batch in json_batches(stream, request, may_be_nested))

    def may_be_nested(self, name: str, head: bytes) -> bool:
        """Whether a JSON file could be one object, with the records or the columns in lists."""
        is_lines = file_suffix(name) in (".jsonl", ".ndjson")
        has_lists = any("." in field for field in self.fields) or _COLUMNS_START.match(head)
        return not is_lines and bool(has_lists)

    def _documents(self, input: Input, batches: Iterator[Batch]) -> Iterator[Batch]:
        if input.format == "wiki":
            batches = plain.without_tags(batches)
        if input.has_entities:
            batches = map(plain.unescaped, batches)
        if self.document == "paragraph":
            return plain.paragraphs(batches)
        if self.document == "article":
            return plain.articles(batches)
        return plain.whole_file(batches, input.name) if self.document == "file" else batches

    def recognise(self, name: str, head: bytes) -> CorpusFormat:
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
        if suffix in _RECORD_SUFFIXES and self.document != "file":
            return _RECORD_SUFFIXES[suffix]
        if marked := markup.recognise(name, suffix, text):
            return marked
        if self.document != "line":
            return "text"
        if _JSON_START.match(text) and (self.fields or suffix != ".txt"):
            return "jsonl"
        if self.mixed and self.fields and not self.columns and not has_header(text, self.fields[0]):
            return "text"
        return "csv" if self.fields or self.columns else "text"


def _is_plain(format: CorpusFormat) -> bool:
    return format in ("text", "wiki") or format in markup.STARTS


def _run(task: tuple[Input, Parse]) -> tuple[Input, Parsed | LineError]:
    try:
        return task[0], task[1]()
    except LineError as error:
        return task[0], error


def _numbered(input: Input, results: Iterable[Parsed | LineError]) -> Iterator[Batch]:
    """The batches of one file, with their lines counted from its start."""
    before = 0
    for result in results:
        if isinstance(result, LineError):
            raise result.at(input.name, before, "row" if input.format == "parquet" else "line")
        for batch in result.batches:
            yield replace(batch, lines=batch.lines + before)
        before += result.lines


def _is_binary(text: str) -> bool:
    """Whether a file's start is not text. Exports leave a stray NUL, so one proves nothing."""
    nuls = text.count("\0", 0, 512)
    return nuls > 3 or (nuls > 0 and "\ufffd" in text[:512]) or text.startswith("%PDF-")


def _binary_advice(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "seems to be UTF-16; set encoding to 'utf-16'"
    if head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar":
        return "is an office document or an archive in an archive; unpack it, or save it as text"
    return (
        "is a binary file, not text; leave it out, name its encoding, "
        "or set format to read it anyway"
    )
