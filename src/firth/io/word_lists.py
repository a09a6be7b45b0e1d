"""Small files of words: lists, and lists with counts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice, pairwise, zip_longest

from firth.errors import InputError
from firth.io.dialects import TITLE_ROWS, column, csv
from firth.io.files import Location
from firth.io.numerals import ERROR_CELL, count, is_missing
from firth.io.tables import TableFile, TableRow, read_table

_WORD_NAMES = {"word", "words", "term", "token", "stopword", "stopwords", "词", "词语", "単語"}
_COUNT_NAMES = {"count", "counts", "freq", "frequency", "frequencies", "wordcount", "occurrences"}
_COUNT = r"[-+]?\.?\d(?:[\d.,'’\xa0\u202f]*\d)?(?:[eE][-+]?\d+)?"
_ENTRY = re.compile(rf"(.*?\S)(?:\s++|[,;|])({_COUNT})(?:[\s,;|]+[A-Za-z_]+)?[\s,;|]*")
_COUNT_FIRST = re.compile(r"\s*(\d+)[\s,;]+(.*\S)\s*")  # As from `uniq -c`.
# jieba allows a tag without a count. After a Latin word, it would be the rest of a phrase.
_TAGGED = re.compile(r"(.*[\u2e80-\U0003ffff]) [a-z]{1,4}")
_QUOTED_WORD = re.compile(r'(?:^|\s)".+"(?:\s|$)')
_COMMENT = re.compile(r"(?:#+|//) +[^\W\d]")  # Not `#tag`, nor `# 12`, which counts the sign.
_TOTAL_NAMES = {"total", "grand total", "sum"}
_MAX_ENTRY = 2000

Entry = tuple[str, float | None]
"""A word, with any spaces before it, and its count if it has one."""


def read_words(location: Location) -> list[str]:
    """Every field of a list, or the column of a table whose header names one `word`."""
    table = read_table(location, ragged=True)
    headed = table.with_header(_WORD_NAMES) or table.below_title().with_header(_WORD_NAMES)
    # "word" may also be the first word of a plain list, or one among those of its first line.
    if headed and headed.rows and _is_tabular(headed):
        if not headed.separator and not headed.header[1:]:
            return [row.text.strip().strip('"') for row in headed]
        index = column(headed.names, _WORD_NAMES)
        return [word for row in headed if (word := row.field(index))]
    if table.rows[1:] and table.mostly(_has_word_and_number):
        raise InputError(f"{table.name} has numbers beside its words; name the words' column word")
    return [word for row in table for word in row.fields if word]


def _has_word_and_number(row: TableRow) -> bool | None:
    return {count(field) is None for field in row.fields if field} == {True, False} or None


def read_word_counts(
    location: Location, encoding: str | None = None, header: bool | None = None
) -> dict[str, float]:
    """Each word's count. One without is as rare as the rarest, and repeated words add up."""
    counts: dict[str, float] = {}
    table = read_table(location, comments=(), header=header, encoding=encoding)
    for _, (word, uses) in word_entries(table, header):
        if word := word.strip():
            counts[word] = counts.get(word, 0) + (uses or 0)
    if not counts and any(map(TableRow.has_number, table.rows)):
        raise InputError(f"{table.name} has counts but no words")
    rarest = min(filter(None, counts.values()), default=1)
    return {word: uses or rarest for word, uses in counts.items()}


def word_entries(table: TableFile, header: bool | None) -> Iterator[tuple[TableRow, Entry]]:
    """Yield rows of `word [count] [tag]` or of `count word`, or a table's words and counts.

    A spreadsheet's row of the total is left out. `header` is found out if it is None.
    """
    if header is not False:
        table = _with_header(table, bool(header))
    entries = _entries(table)
    top = list(islice(entries, len(table.rows)))
    if header is None and not table.header and (row := _uncounted_above_counts(top)):
        raise table.doubt(row, "a word without a count")
    total, doubtful, has_whole, has_decimals = 0.0, None, False, False
    for above, (row, (word, uses)) in enumerate(chain(top, entries)):
        if uses == total and above > 1 and word.strip().casefold() in _TOTAL_NAMES:
            continue
        if uses and "." in row.text and _may_be_thousands(uses, row.fields):
            doubtful = doubtful or (row.line, f"{uses:.3f}")
        elif uses:
            has_whole |= uses.is_integer()
            has_decimals |= not uses.is_integer()
        total += uses or 0
        yield row, (word, uses)
    if doubtful and has_whole and not has_decimals:
        raise InputError(
            f"{table.name}, line {doubtful[0]}: is {doubtful[1]} thousands, or a decimal? "
            "Write thousands with no mark, or a decimal with other than three digits"
        )


def _may_be_thousands(uses: float, fields: list[str]) -> bool:
    """Whether the count, and not only the word or another column, is written as 12.000 is."""
    return 1 <= uses < 1000 and f"{uses:.3f}" in fields and str(int(uses)) not in fields


def _entries(table: TableFile) -> Iterator[tuple[TableRow, Entry]]:
    columns = _columns(table)
    # R quotes each word, also between tabs and spaces, where quotes are otherwise text.
    is_quoted = table.separator in ("\t", None) and all(
        _QUOTED_WORD.search(row.text) for row in table.rows
    )
    is_count_first = not columns and table.mostly(
        lambda row: (
            _COUNT_FIRST.fullmatch(row.text[:_MAX_ENTRY])
            if _entry(row.text[:_MAX_ENTRY], table.separator)[1] is None
            else None
        )
    )
    for row in table:
        if not columns and len(row.text) > _MAX_ENTRY:
            raise table.error(
                row, f"a word list has one word a line, and this has {len(row.text):,} characters"
            )
        if columns:
            fields = dict(enumerate(_unstripped_fields(row.text, table.separator)))
            word, numeral = fields.get(columns[0], ""), row.field(columns[1])
            uses = count(numeral, table.separator)
            if numeral and uses is None and (ERROR_CELL.match(numeral) or not is_missing(numeral)):
                raise table.error(row, f"{numeral[:40]!r} is not a count")
        elif is_count_first and (swapped := _COUNT_FIRST.fullmatch(row.text)):
            word, uses = swapped[2], count(swapped[1])
        else:
            word, uses = _entry(row.text, table.separator)
            if cell := _bad_count(row, table.separator):
                raise table.error(row, f"{cell[:40]!r} is not a count")
        if uses and uses < 0:
            raise table.error(row, f"{uses:g} is not a count")
        if is_quoted and word[:1] == word[1:][-1:] == '"':
            word = word[1:-1].replace('""', '"').replace('\\"', '"')
        yield row, (word, uses)


def _bad_count(row: TableRow, separator: str | None) -> str | None:
    """A cell where a count is due that is neither one nor a tag, such as `about 1200`."""
    cell = row.fields[-1] if len(row.fields) == 2 else ""
    if ERROR_CELL.match(cell):
        return cell
    has_digits = separator and any(map(str.isdecimal, cell))
    return cell if has_digits and count(cell.strip('"')) is None else None


def _without_preamble(table: TableFile) -> TableFile:
    """Drop comments at the top, and phrases that an empty line sets off from a list of counts."""
    if table.header:
        return table
    table = replace(table, rows=list(dropwhile(lambda row: _COMMENT.match(row.text), table.rows)))
    body = table.below_title()
    titles = table.rows[: len(table.rows) - len(body.rows)]
    entries = (_entry(row.text[:_MAX_ENTRY], table.separator) for row in titles)
    is_title = titles and all(uses is None and " " in word.strip() for word, uses in entries)
    is_counted = all(row.has_number() for row in body.rows)
    return body if is_title and is_counted and not titles[0].has_number() else table


def _uncounted_above_counts(entries: list[tuple[TableRow, Entry]]) -> TableRow | None:
    """The last of a few first rows without a count, if all the others have one."""
    counted = [uses is not None or is_missing(row.fields[-1]) for row, (_, uses) in entries]
    first = counted.index(True) if any(counted[:TITLE_ROWS]) else 0
    return (
        entries[first - 1][0] if first and counted[first + 1 :] and all(counted[first:]) else None
    )


def _is_tabular(table: TableFile) -> bool:
    """Whether a header fits the rows below it, in a file that is more than a plain list."""
    if len(table.header) == 1:
        return table.name.lower().endswith((".csv", ".tsv", ".xlsx", ".json"))
    return table.mostly(lambda row: len(row.fields) == len(table.header) or None)


def _with_header(table: TableFile, is_stated: bool) -> TableFile:
    if found := _with_known_header(table):
        return found
    table = _without_preamble(table)
    if is_stated:  # Between spaces, the words of a header need not be one for each column.
        table = table.with_stated_header()
        return table if table.separator else replace(table, header=[])
    if table.separator is None:  # There, unknown names may be a phrase without a count.
        return table
    return table.with_header_above_numbers(1) or table.with_header_above_numbers(0) or table


def _with_known_header(table: TableFile) -> TableFile | None:
    if (counted := table.with_header(_COUNT_NAMES)) and counted.header[1:]:
        index = column(counted.names, _COUNT_NAMES)
        # Between spaces, a title such as "My word counts" has the names too.
        has_counts = any(count(row.field(index)) is not None for row in counted.rows)
        if table.separator or has_counts or not counted.header[2:]:
            return counted
    worded = table.with_header(_WORD_NAMES)
    is_phrase = worded and not table.separator and (worded.header[1:] or not _is_tabular(worded))
    return None if is_phrase else worded


def _columns(table: TableFile) -> tuple[int, int | None] | None:
    """The columns of words and counts in a spreadsheet's export, which may have any others too."""
    is_wide = table.mostly(lambda row: row.fields[2:] or None)
    is_table = (table.header or is_wide) if table.separator else table.header[2:]
    if not table.rows or not is_table:
        return None
    columns = list(zip_longest(*(row.fields for row in table.rows), fillvalue=""))
    values = [[v for f in fields if (v := count(f)) is not None] for fields in columns]
    numeric = [i for i in range(len(columns)) if 2 * len(values[i]) > len(table.rows)]
    word, uses = column(table.names, _WORD_NAMES), column(table.names, _COUNT_NAMES)
    if word is None:
        word = max(range(len(columns)), key=lambda i: (i not in numeric, len(set(columns[i]))))
    if uses is None:
        counting_up = [i for i in numeric if all(b == a + 1 for a, b in pairwise(values[i]))]
        others = [i for i in numeric if i != word and (i not in counting_up or not is_wide)]
        uses = next(iter(others), None)
    return word, uses


def _unstripped_fields(text: str, separator: str | None) -> list[str]:
    """A line's fields with their spaces, since byte-level tokenizers count " the" apart."""
    if separator in ("\t", None) or text.count('"') % 2:
        return text.split(separator)
    return next(csv.reader([text.replace("\r", "")], delimiter=separator), [])


def _entry(text: str, separator: str | None) -> Entry:
    if "\t" in text:
        separator = "\t"
    if separator and separator in text:
        word, numeral, *_ = *_unstripped_fields(text, separator), ""
        uses = count(numeral := numeral.strip(' "'), separator)
        has_none = not numeral.strip() or is_missing(numeral)
        if uses is not None or (word and (separator == "\t" or has_none)):
            return word, uses
    word, _, rest = text.partition(" ")
    numeral, _, tag = rest.partition(" ")
    if word and numeral.isdecimal() and (not tag or (tag.isalpha() and tag.isascii())):
        return word, count(numeral)  # Most lines need no pattern.
    if word and numeral == "NaN":  # The other marks may be the rest of a phrase.
        return word, None
    if (entry := _ENTRY.fullmatch(text)) and (uses := count(entry[2])) is not None:
        return entry[1], uses
    tagged = _TAGGED.fullmatch(text := text.rstrip())
    return tagged[1] if tagged else text.rstrip(",;"), None
