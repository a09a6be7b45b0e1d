"""Reading segmented text."""

import re
from collections.abc import Iterable, Iterator

from firth.errors import InputError
from firth.io.files import Location
from firth.io.lines import text_lines
from firth.io.streams import display_name

_SAMPLE_LINES = 100
_CONLL_ROW = re.compile(r"(\d{1,9})([-.]\d{1,9})?\t([^\t]+)\t.*\t")
# People's Daily brackets compounds, as in "[中央/n 电台/n]nt", and may number each line.
_TAGGED = re.compile(r"\[?(.+)/[A-Za-z]+\d?(?:\]/?[A-Za-z]*)?")
_TAGGED_CHARACTER = re.compile(r"\S\s+[BIMES](?:-\w+)?")
_LINE_NUMBER = re.compile(r"^\d{8}(?:-\d+){3}/m")


def read_segmented(location: Location, encoding: str | None = None) -> list[list[str]]:
    """The words of each sentence, from CoNLL-U or from lines of words with spaces between them.

    If nearly all words have the form `word/tag`, the tags are dropped.
    """
    numbered = [row for row in text_lines(location, encoding) if row[1]]
    lines = [line for _, line in numbered]
    if any(map(_CONLL_ROW.match, lines[:_SAMPLE_LINES])):
        return list(_conll_sentences(numbered, display_name(location)))
    if lines and all(map(_TAGGED_CHARACTER.fullmatch, lines[:_SAMPLE_LINES])):
        raise InputError(
            f"{display_name(location)} has a character and its tag on each line; "
            "write a sentence a line, with spaces between its words"
        )
    sample = " ".join(lines[:_SAMPLE_LINES]).split()
    if sum(bool(_TAGGED.fullmatch(word)) for word in sample) > 0.8 * len(sample):
        return [list(map(_untagged, _LINE_NUMBER.sub("", line).split())) for line in lines]
    return [line.split() for line in lines]


def _untagged(token: str) -> str:
    return tagged[1] if (tagged := _TAGGED.fullmatch(token)) else token


def _conll_sentences(lines: Iterable[tuple[int, str]], name: str) -> Iterator[list[str]]:
    """A range of words stands for its parts, as it is what the text has."""
    words: list[str] = []
    covered = 0
    for number, line in lines:
        if line.startswith("#"):
            continue
        if not (row := _CONLL_ROW.match(line)):
            raise InputError(f"{name}, line {number}: not a row of CoNLL-U, as the others are")
        first, rest = int(row[1]), row[2] or ""
        if rest.startswith(".") or first <= covered:
            covered *= first < covered or bool(rest)
            continue
        if first == 1 and words:
            yield words
            words = []
        words.append(row[3])
        covered = int(rest[1:] or 0)
    if words:
        yield words
