"""Small files of words: lists, and lists with counts."""

import re
from collections.abc import Iterator

from firth.core.errors import InputError
from firth.core.files import Location
from firth.core.streams import display_name, open_input
from firth.text.lines import line_batches, numbered_lines
from firth.text.readers import Reader

_GROUPED = r"[1-9]\d{0,2}(?:[,\xa0\u202f]\d{3})+"
_NUMBER = rf"{_GROUPED}|[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_ENTRY = re.compile(
    rf'"?(?P<word>.+?)"?(?:\s*[\t;|]\s*|\s*,\s*|\s+)"?(?P<count>{_NUMBER})"?'
    r'(?:[\s,;|]+"?[A-Za-z_]+"?)?[\s,;|]*',
)
# jieba allows a tag without a count. After a Latin word, it would be the rest of a phrase.
_TAGGED = re.compile(r"(?P<word>.*[\u2e80-\U0003ffff]) [a-z]{1,4}")
_COUNT_FIRST = re.compile(r"(\d+)[\s,;]+(.*\D)")  # As from `uniq -c`.
_MAX_ENTRY = 1000
_SAMPLE_LINES = 100


def text_lines(
    location: Location, encoding: str = "utf-8", strip: bool = True
) -> Iterator[tuple[int, str]]:
    """Each line's number and text; with `strip`, less the whitespace around it."""
    Reader(encoding=encoding)  # Checks the name.
    with open_input(location) as stream:
        batches = line_batches(stream, display_name(location), encoding, "strict")
        for number, line in numbered_lines(batches):
            yield number, line.strip() if strip else line


def read_word_counts(location: Location, encoding: str = "utf-8") -> dict[str, float]:
    """Lines of `word [count] [tag]`, as in jieba's dictionaries, or with tabs or commas.

    A word without a count is as rare as the rarest, and the counts of a repeated word add up.
    """
    counts: dict[str, float] = {}
    lines = [row for row in text_lines(location, encoding) if row[1]]
    sample = [line[:_MAX_ENTRY] for _, line in lines[:_SAMPLE_LINES]]
    counted_first = sum(bool(_COUNT_FIRST.fullmatch(s)) and not _entry(s)[1] for s in sample)
    for number, line in lines:
        if len(line) > _MAX_ENTRY:
            raise InputError(
                f"{display_name(location)}, line {number}: a word list has one word a line, "
                f"and this has {len(line):,} characters"
            )
        if 2 * counted_first > len(sample) and (swapped := _COUNT_FIRST.fullmatch(line)):
            line = f"{swapped[2]}\t{swapped[1]}"
        word, count = _entry(line)
        if not 0 <= count < 1e300:
            raise InputError(f"{display_name(location)}, line {number}: {count:g} is not a count")
        if word:
            counts[word] = counts.get(word, 0) + count
    rarest = min(filter(None, counts.values()), default=1)
    return {word: count or rarest for word, count in counts.items()}


def _entry(line: str) -> tuple[str, float]:
    fields = line.split("\t") if "\t" in line else line.split(" ")
    if 2 <= len(fields) <= 3 and fields[1].isdecimal() and fields[0][-1] not in ',;|"':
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
