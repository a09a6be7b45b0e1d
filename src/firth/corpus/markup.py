"""The text of web pages, subtitles and treebanks, as the lines of a plain file."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from itertools import groupby
from typing import Literal

from firth.errors import InputError
from firth.io.limits import MAX_RECORD_BYTES, RecordTooLongError
from firth.io.lines import NumberedLines, stream_lines

Markup = Literal["html", "subtitles", "conllu"]

_UNSEEN_TAGS = ["script", "style", "template", "noscript", "svg", "iframe", "rt", "rp"]
_BLOCK_TAGS = (
    "address,article,aside,blockquote,br,caption,dd,details,div,dt,fieldset,figcaption,figure,"
    "footer,form,h1,h2,h3,h4,h5,h6,header,hr,legend,li,main,nav,ol,option,p,pre,section,summary,"
    "table,title,tr,ul"
)
_BREAK = "\u2029"
_HTML_SPACE = re.compile(r"[ \t\r\n\f]+")
_TIME = r"(?:\d+:)?\d\d?:\d\d?[,.]\d+"
_YOUTUBE_TIMING = rf"\d+:{_TIME},\d+:{_TIME}\s*(?:\n|$)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}|{_YOUTUBE_TIMING}")
_FRAMES = re.compile(r"\{\d+\}\{\d+\}")
_CUE_TAG = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}")

STARTS: dict[Markup, re.Pattern[str]] = {
    "html": re.compile(
        r"(?is)\s*(?>(?:(?:<\?xml.*?\?>|<!--.*?-->)\s*+)*)<(?:!doctype html|html[\s>])"
    ),
    "subtitles": re.compile(
        rf"\s*(?:WEBVTT\b|\[Script Info\]|\d+\s+{_TIME}\s*-->|{_YOUTUBE_TIMING}|{_FRAMES.pattern})"
    ),
    "conllu": re.compile(r"\s*(?:#.*\n)*1(?:-\d+)?\t(?:[^\t\n]+\t){5}[\d_]+(?:\t[^\t\n]+){3}\n"),
}
"""How a file of each format begins."""
_SUFFIXES: dict[str, Markup] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa"), "subtitles"),
    ".conllu": "conllu",
}
_WIKI_DUMP = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<mediawiki[\s>]")


def recognise(name: str, suffix: str, start: str) -> Markup | None:
    """The markup of a file that starts so. It is an error if its text cannot be told from it."""
    if _WIKI_DUMP.match(start):
        raise InputError(
            f"{name} is a raw MediaWiki dump, full of templates; extract its text first, with "
            "python -m wikiextractor.WikiExtractor DUMP -o FOLDER"
        )
    start = start.replace("\r\n", "\n")
    found = next((format for format, first in STARTS.items() if first.match(start)), None)
    if (
        not found
        and suffix not in _SUFFIXES
        and start.lstrip().startswith("<?xml" if suffix != ".xml" else "<")
    ):
        raise InputError(
            f"{name} is XML; set format to 'html' to drop its tags, or to 'text' to keep them"
        )
    # What only bears the name of subtitles would give no text at all.
    is_named = suffix in _SUFFIXES and (_SUFFIXES[suffix] != "subtitles" or "-->" in start)
    return found or (_SUFFIXES[suffix] if is_named else None)


def markup_texts(stream: BufferedReader, name: str, format: str) -> Iterator[str]:
    """Each block of a page, cue of subtitles or sentence of a treebank. The stream is UTF-8."""
    if format == "html":
        return filter(None, _html_blocks(stream, name))
    read: Callable[[Iterable[tuple[int, str]], str], Iterable[str]]
    read = _cues if format == "subtitles" else _sentence
    paragraphs = _paragraphs(stream_lines(stream, name, "utf-8"), name)
    return (text for lines in paragraphs for text in read(lines, name) if text)


def _html_blocks(stream: BufferedReader, name: str) -> Iterator[str]:
    from selectolax.lexbor import LexborHTMLParser

    source = bytearray()
    while data := stream.read(1 << 16):
        source += data
        if len(source) > MAX_RECORD_BYTES:
            raise RecordTooLongError(name)
    page = LexborHTMLParser(bytes(source))
    page.strip_tags(_UNSEEN_TAGS)
    for node in reversed(page.css("pre")):
        node.replace_with(_BREAK.join(["", *node.text().split("\n"), ""]))
    for selector, mark in ((_BLOCK_TAGS, _BREAK), ("td,th,button", " ")):
        for node in page.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    text = page.root.text() if page.root else ""
    return map(str.strip, _HTML_SPACE.sub(" ", text).split(_BREAK))


def _paragraphs(lines: NumberedLines, name: str) -> Iterator[list[tuple[int, str]]]:
    for is_blank, run in groupby(lines, lambda line: not line[1].strip()):
        paragraph, size = [], 0
        for number, line in () if is_blank else run:
            paragraph.append((number, line))
            if (size := size + len(line) + 200) > MAX_RECORD_BYTES:  # With Python's overhead.
                raise RecordTooLongError(f"{name}, line {paragraph[0][0]}")
        if paragraph:
            yield paragraph


def _cues(lines: Iterable[tuple[int, str]], name: str) -> Iterator[str]:
    """SubRip, WebVTT and SBV have a cue below each timing; SubStation and MicroDVD, one a line."""
    cues: list[list[str]] = []
    for _, line in lines:
        if line.startswith("Dialogue:"):
            cues.append(re.split(r"\\[Nnh]", line.split(",", 9)[-1]))
        elif _FRAMES.match(line):
            cues.append(re.sub(r"\{[^{}]*\}", "", line).split("|"))
        elif _TIMING.match(line):
            if cues and cues[-1] and cues[-1][-1].strip().isdecimal():  # No blank line before it.
                cues[-1].pop()
            cues.append([])
        elif cues and not line.startswith("Comment:"):
            cues[-1].append(line)
    return (" ".join(html.unescape(_CUE_TAG.sub("", " ".join(cue))).split()) for cue in cues)


def _sentence(lines: Iterable[tuple[int, str]], name: str) -> Iterator[str]:
    """Its `text` comment, or else its tokens as they were written."""
    text, written_up_to = "", 0
    for number, line in lines:
        if line.startswith("#"):
            if stated := re.match(r"#\s*text\s*=(.*)", line):
                yield stated[1].strip()
                return
            continue
        fields = line.split("\t")
        if len(fields) != 10 or not re.fullmatch(r"\d{1,9}(?:[-.]\d{1,9})?", fields[0]):
            raise InputError(f"{name}, line {number}: a word of CoNLL-U has ten fields")
        # A range such as 1-2 is the written form of the words after it, and 1.1 is not written.
        if "." not in fields[0] and (last := int(fields[0].rpartition("-")[2])) > written_up_to:
            text += fields[1] + " " * ("SpaceAfter=No" not in fields[9].split("|"))
            written_up_to = last
    yield text.strip()
