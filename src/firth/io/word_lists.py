"""Small files of words: lists, and lists with counts."""

import re
from itertools import pairwise, zip_longest

from firth.errors import InputError
from firth.io.files import Location
from firth.io.lines import text_lines
from firth.io.rows import column_name, find_separator, number, split_fields
from firth.io.streams import display_name

_GROUPED = r"[1-9]\d{0,2}(?:[,\xa0\u202f]\d{3})+"
_NUMBER = rf"{_GROUPED}|[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_ENTRY = re.compile(
    rf'"?(?P<word>.+?)"?(?:\s*[\t;|]\s*|\s*,\s*|\s+)"?(?P<count>{_NUMBER})"?'
    r'(?:[\s,;|]+"?[A-Za-z_]+"?)?[\s,;|]*',
)
# jieba allows a tag without a count. After a Latin word, it would be the rest of a phrase.
_TAGGED = re.compile(r"(?P<word>.*[\u2e80-\U0003ffff]) [a-z]{1,4}")
_COUNT_FIRST = re.compile(r"(\d+)[\s,;]+(.*\D)")  # As from `uniq -c`.
_FIELD_ENDS = (",", ";", "|", '"')
_HEADINGS = {"word", "words", "term", "token", "词", "词语", "単語"}
_TITLE_LINES = 5
_MAX_ENTRY = 1000
_SAMPLE_LINES = 100


def read_word_counts(location: Location, encoding: str | None = None) -> dict[str, float]:
    """Lines of `word [count] [tag]`, as in jieba's dictionaries, or with tabs or commas.

    A word without a count is as rare as the rarest, and the counts of a repeated word add up.
    """
    counts: dict[str, float] = {}
    lines = _without_other_columns([row for row in text_lines(location, encoding) if row[1]])
    sample = [line[:_MAX_ENTRY] for _, line in lines[:_SAMPLE_LINES]]
    counted_first = sum(bool(_COUNT_FIRST.fullmatch(s)) and not _entry(s)[1] for s in sample)
    for at, line in lines:
        if len(line) > _MAX_ENTRY:
            raise InputError(
                f"{display_name(location)}, line {at}: a word list has one word a line, "
                f"and this has {len(line):,} characters"
            )
        if 2 * counted_first > len(sample) and (swapped := _COUNT_FIRST.fullmatch(line)):
            line = f"{swapped[2]}\t{swapped[1]}"
        word, count = _entry(line)
        if not 0 <= count < 1e300:
            raise InputError(f"{display_name(location)}, line {at}: {count:g} is not a count")
        if word:
            counts[word] = counts.get(word, 0) + count
    rarest = min(filter(None, counts.values()), default=1)
    return {word: count or rarest for word, count in counts.items()}


def _without_other_columns(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A spreadsheet's export may have a header, row numbers and more, in any order."""
    separator = find_separator([line for _, line in lines[:_SAMPLE_LINES]])
    if separator is None:
        return lines
    sample = [split_fields(line, separator) for _, line in lines[:_SAMPLE_LINES]]
    headed = [bool(_HEADINGS.intersection(map(column_name, row))) for row in sample[:_TITLE_LINES]]
    first = headed.index(True) + 1 if any(headed) else 0
    if first and any(map(_is_number, sample[first - 1])):  # It is an entry for such a word.
        first = 0
    lines, sample = lines[first:], sample[first:]
    if 2 * sum(len(row) > 2 for row in sample) <= len(sample):
        return lines
    columns = list(zip_longest(*sample, fillvalue=""))
    is_numeric = [2 * sum(map(_is_number, cells)) > len(cells) for cells in columns]
    word = max(range(len(columns)), key=lambda at: (not is_numeric[at], len(set(columns[at]))))
    numeric = [at for at in range(len(columns)) if is_numeric[at] and not _counts_up(columns[at])]
    count = next(iter(numeric), len(columns))
    rows = ((at, dict(enumerate(split_fields(line, separator)))) for at, line in lines)
    return [(at, row.get(word, "") + "\t" + row.get(count, "")) for at, row in rows]


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(_NUMBER, cell))


def _counts_up(cells: tuple[str, ...]) -> bool:
    values = [value for value in map(number, cells) if value is not None]
    return all(after == before + 1 for before, after in pairwise(values))


def _entry(line: str) -> tuple[str, float]:
    fields = line.split("\t") if "\t" in line else line.split(" ")
    if 2 <= len(fields) <= 3 and fields[1].isdecimal() and not fields[0].endswith(_FIELD_ENDS):
        return fields[0].strip(), float(fields[1])
    if entry := _ENTRY.fullmatch(line):
        count = entry["count"]
        # A file with semicolons comes from where 2.000 is two thousand.
        if re.fullmatch(_GROUPED, count.replace(".", ",") if ";" in line else count):
            count = re.sub(r"\D", "", count)
        return entry["word"], float(count.replace(",", "."))
    if "\t" in line:
        return fields[0].strip(), 0
    return (tagged["word"] if (tagged := _TAGGED.fullmatch(line)) else line.rstrip(",;")), 0
