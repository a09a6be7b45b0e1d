"""Small files of words: lists, and lists with counts."""

import re
from collections.abc import Iterator

from firth.core.errors import InputError
from firth.core.files import Location
from firth.core.streams import display_name, open_input
from firth.text.lines import line_batches, numbered_lines
from firth.text.readers import Reader

_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*[.,]?\d+(?:[eE][-+]?\d+)?)"
_ENTRY = re.compile(
    rf'"?(?P<word>.+?)"?(?:\s*[\t;|]\s*|\s*,\s*|\s+)"?(?P<count>{_NUMBER})"?'
    r'(?:[\s,;|]+"?[A-Za-z_]+"?)?[\s,;|]*',
    re.ASCII,
)
# jieba allows a tag without a count. After a Latin word, it would be the rest of a phrase.
_TAGGED = re.compile(r"(?P<word>.*[\u2e80-\U0003ffff]) [a-z]{1,4}")
_MAX_ENTRY = 1000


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
    for number, line in text_lines(location, encoding):
        if len(line) > _MAX_ENTRY:
            raise InputError(
                f"{display_name(location)}, line {number}: a word list has one word a line, "
                f"and this has {len(line):,} characters"
            )
        word, count = _entry(line)
        if not 0 <= count < 1e300:
            raise InputError(f"{display_name(location)}, line {number}: {count:g} is not a count")
        if word:
            counts[word] = counts.get(word, 0) + count
    rarest = min(filter(None, counts.values()), default=1)
    return {word: count or rarest for word, count in counts.items()}


def _entry(line: str) -> tuple[str, float]:
    fields = line.split("\t") if "\t" in line else line.split(" ")
    if 2 <= len(fields) <= 3 and fields[1].isdecimal():  # The usual line, quickly.
        return fields[0].strip(), float(fields[1])
    if entry := _ENTRY.fullmatch(line):
        is_grouped = re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", entry["count"])
        return entry["word"], float(entry["count"].replace(",", "" if is_grouped else "."))
    if "\t" in line:
        return fields[0].strip(), 0
    return (tagged["word"] if (tagged := _TAGGED.fullmatch(line)) else line.rstrip(",;")), 0
