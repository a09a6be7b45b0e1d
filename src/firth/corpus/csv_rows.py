"""Chunks of CSV or TSV as rows, which Arrow parses.

Arrow does not say on which line a row starts, and lets broken quotes pass, so where quoted cells
lie is worked out here first.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from firth.arrays import Array, Bytes, Offsets
from firth.core.strings import Strings
from firth.corpus.arrow_records import needed_columns, table_batch
from firth.corpus.chunks import CR, LF, TAIL_BYTES, Chunk, LineError, Parsed, after_last, find_all
from firth.corpus.fields import FieldRequest
from firth.io.arrow import content, from_arrow, from_numbers, joined, to_arrow, to_numbers

_QUOTE, _SPACE = b'" '


class _Quotes(NamedTuple):
    """The runs of quotes in some text."""

    starts: Offsets
    is_open: Array
    """Whether a cell is open before each run, and after the last."""
    resets: Offsets
    """The starts of the runs after which no cell is open, whatever came before."""
    broken: Offsets
    """The starts of the runs that close a cell which then goes on."""

    def outside(self, positions: Offsets) -> Offsets:
        kept: Offsets = positions[~self.is_open[np.searchsorted(self.starts, positions)]]
        return kept


@dataclass(frozen=True)
class CsvLayout:
    """How the rows of one table are written."""

    header: Sequence[str]
    """A distinct name for each column."""
    written: Sequence[str]
    """The header as the file has it, less unnamed columns at the end, which a row may omit."""
    separator: str
    is_quoted: bool
    is_spaced: bool
    """Whether spaces after a separator are no part of a cell."""

    def boundary(self, data: Bytes, newline: int) -> int:
        """The end of the last whole row. Usually the last few lines tell."""
        end = after_last(data, newline)
        for start in dict.fromkeys((after_last(data[: max(0, end - TAIL_BYTES)], newline), 0)):
            quotes = self._quotes(data[start:end], newline)
            if not start and not quotes.is_open[-1]:
                return end
            if len(quotes.resets) or not start:
                ends = quotes.outside(find_all(data[start:end], newline))
                if len(ends) and (not start or ends[-1] > quotes.resets[0]):
                    return start + int(ends[-1]) + 1
        return 0

    def parse(self, chunk: Chunk, request: FieldRequest) -> Parsed:
        chunk = chunk.validated(request.errors)
        lines = chunk.lines()
        if not len(lines):
            return Parsed()
        quotes = self._quotes(chunk.data[: chunk.size], chunk.newline)
        firsts = np.flatnonzero(~quotes.is_open[np.searchsorted(quotes.starts, lines.offsets[:-1])])
        rows, numbers = Strings(chunk.data, np.r_[lines.offsets[firsts], chunk.size]), firsts + 1
        if len(quotes.broken):
            row = np.searchsorted(rows.offsets, quotes.broken[0], "right") - 1
            raise self._malformed(numbers[row], "a cell goes on after its closing quote")
        if quotes.is_open[-1]:
            raise self._malformed(numbers[-1], "a quote is never closed")
        if self.is_spaced:
            rows = self._without_spaces(rows, quotes)
        if len(idle := self._idle_rows(rows)):
            kept = np.delete(np.arange(len(rows)), idle)
            rows, numbers = from_arrow(to_arrow(rows).take(from_numbers(kept))), numbers[kept]
        if not len(rows):
            return Parsed((), len(lines))
        columns = needed_columns(self.header, request.text_fields, request.wanted)
        table = self._table(to_arrow(rows), list(columns))
        if table is None:
            table = self._table(self._evened(rows, numbers, chunk.newline), list(columns))
        if table is None:
            raise self._stray_line_end(rows, numbers, chunk.newline)
        return Parsed([table_batch(table, numbers, self.header, request)], len(lines))

    def _table(self, rows: pa.Array, columns: list[str]) -> pa.Table | None:
        """The rows' cells, unless some row has more or fewer than the header."""
        text = content(rows)
        try:
            table = read_csv(
                pa.BufferReader(text),
                ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self.header),
                ParseOptions(
                    delimiter=self.separator,
                    quote_char=self.is_quoted and '"',
                    newlines_in_values=True,
                ),
                ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(self.header, pa.string()),
                    include_columns=columns,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table if len(table) == len(rows) else None

    def _quotes(self, data: Bytes, newline: int) -> _Quotes:
        """An odd run at a cell's start opens or closes. Elsewhere it closes, or is mere text."""
        found = find_all(data if self.is_quoted else data[:0], _QUOTE)
        firsts = np.flatnonzero(np.diff(found, prepend=-2) > 1)
        starts, lengths = found[firsts], np.diff(firsts, append=len(found))
        before, after = starts - 1, starts + lengths
        while self.is_spaced and (spaces := (data[before] == _SPACE) & (before >= 0)).any():
            before -= spaces
        edges = np.zeros(256, bool)
        edges[[ord(self.separator), newline]] = True
        starts_cell, is_odd = edges[data[before]] | (before < 0), (lengths & 1).astype(bool)
        toggles, resets = np.cumsum(is_odd & starts_cell), is_odd & ~starts_cell
        is_open = np.r_[0, toggles - np.maximum.accumulate(toggles * resets) & 1].astype(bool)
        edges[[CR, LF]] = True
        goes_on = ~edges[data.take(after, mode="clip")] & (after < len(data))
        broken = (is_open[:-1] | starts_cell) & ~is_open[1:] & goes_on
        return _Quotes(starts, is_open, starts[resets], starts[broken])

    def _without_spaces(self, rows: Strings, quotes: _Quotes) -> Strings:
        separators = quotes.outside(find_all(rows.data[: rows.offsets[-1]], ord(self.separator)))
        spaces, found = np.r_[rows.offsets[:-1], separators + 1], [separators[:0]]
        while len(spaces := spaces[rows.data[spaces] == _SPACE]):
            found.append(spaces)
            spaces = spaces + 1
        dropped = np.sort(np.concatenate(found))
        offsets = rows.offsets - np.searchsorted(dropped, rows.offsets)
        return Strings(np.delete(rows.data, dropped), offsets)

    @property
    def _blank(self) -> str:
        """A pattern for cells that are all empty."""
        return rf"(?:[\s{_literal(self.separator)}]|\"\s*\")*$"

    def _idle_rows(self, rows: Strings) -> Offsets:
        """The empty rows, and the header, which files that were joined end to end repeat."""
        names = [f'"?{_literal(name)}"?' for name in self.written]
        header = _literal(self.separator).join(names) if len(names) > 1 else ""
        starts, may_start = rows.offsets[:-1], np.zeros(256, bool)
        may_start[list(f' \t\n\f\r"\ufeff{self.separator}{self.written[0][:1]}'.encode())] = True
        suspects = np.flatnonzero(may_start[rows.data[starts + (rows.data[starts] == _QUOTE)]])
        if not len(suspects):  # The pattern would take a quarter of the time.
            return suspects
        texts = to_arrow(rows).take(from_numbers(suspects))
        is_idle = pc.match_substring_regex(texts, f"^\ufeff?(?:{header})?{self._blank}")
        idle: Offsets = suspects[to_numbers(is_idle)]
        return idle

    def _evened(self, rows: Strings, numbers: Offsets, newline: int) -> pa.Array:
        """The rows with as many cells as the header, if that takes only empty ones to mend."""
        data, width = rows.data[: rows.offsets[-1]], len(self.header)
        separators = self._quotes(data, newline).outside(find_all(data, ord(self.separator)))
        firsts, ends = np.searchsorted(separators, rows.offsets), rows.offsets[1:].copy()
        cells = np.diff(firsts) + 1
        ends[cells > width] = separators[firsts[:-1][cells > width] + width - 1]
        # Each row's cells, and then its surplus.
        halves = to_arrow(Strings(data, np.r_[np.c_[rows.offsets[:-1], ends].ravel(), len(data)]))
        kept, surplus = (halves.take(from_numbers(np.arange(n, len(halves), 2))) for n in (0, 1))
        is_wrong = ~to_numbers(pc.match_substring_regex(surplus, f"^{self._blank}"))
        for row in np.flatnonzero(is_wrong | (cells < len(self.written)))[:1]:
            cause = f"it has {cells[row]} cell{'s' * int(cells[row] > 1)}"
            raise self._malformed(numbers[row], f"{cause} but there are {width} columns")
        missing = from_numbers(np.maximum(width - cells, 0))
        padding = pc.binary_repeat(to_arrow(Strings.encode([self.separator]))[0], missing)
        return joined(pc.ascii_rtrim(kept, "\r\n"), padding, "\n")

    def _stray_line_end(self, rows: Strings, numbers: Offsets, newline: int) -> LineError:
        data = rows.data[: rows.offsets[-1]]
        returns = self._quotes(data, newline).outside(find_all(data, CR))
        stray = returns[~np.isin(rows.data[returns + 1], (CR, LF))]
        row = np.searchsorted(rows.offsets, stray[0], "right") - 1 if len(stray) else 0
        return self._malformed(numbers[row], "a cell holds a line end")

    def _malformed(self, line: int, cause: str) -> LineError:
        fix = (
            f"put a cell with {self.separator!r}, a line end or a quote in quotes, "
            "and double the quotes inside"
        )
        if self.separator == "\t" and self.is_quoted:
            fix += ", or set format to 'unquoted-tsv'"
        return LineError(int(line), f"the row is malformed ({cause}); {fix}")


def _literal(text: str) -> str:
    """A pattern of RE2's for just this text."""
    return re.sub(r"\W", lambda match: f"\\x{{{ord(match[0]):x}}}", text)
