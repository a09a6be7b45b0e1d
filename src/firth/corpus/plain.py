"""Lines of plain text or of WikiExtractor's output, gathered into documents."""

import html
import html.entities
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from firth.arrays import offsets_from
from firth.core.strings import Strings, padded
from firth.corpus.batches import Batch
from firth.corpus.fields import NO_FIELDS, ArticleFields, FieldValues
from firth.corpus.records import MappingRecords

WIKI_START = re.compile(r'\s*<doc id="[^"]*"[^\n]* title="')
_TAG = re.compile(rb'<doc ((?:\w+="[^"]*" )+)title="(.*)">\s*|</doc>\s*')
_WIKI_JSON = re.compile(rb'\{"id": "\d+", "revid": "\d*", "url": ')
# What the article itself had as an entity is escaped twice.
_ENTITY = re.compile(rb"&(?:amp;(?=#?\w{1,31};))?(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,31};)")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def has_entities(format: str, head: bytes) -> bool:
    """Whether a file that starts so is WikiExtractor's, which escapes `&`, `<` and `>`."""
    return format == "wiki" or (format == "jsonl" and bool(_WIKI_JSON.match(head)))


def unescaped(batch: Batch) -> Batch:
    """The batch with characters in place of HTML's entities."""
    data, offsets = batch.texts.data, batch.texts.offsets
    pieces: list[bytes | memoryview] = []
    lengths, done = np.diff(offsets), 0
    for at in np.flatnonzero(data[: batch.size] == ord("&")).tolist():
        row = offsets.searchsorted(at, "right") - 1
        if at >= done and (entity := _ENTITY.match(data.data, at, offsets[row + 1])):
            name = entity[1].decode()
            text = html.unescape(f"&{name}") if name[0] == "#" else html.entities.html5.get(name)
            if text:
                pieces += [data.data[done:at], text.encode()]
                lengths[row] += len(pieces[-1]) - len(entity[0])
                done = entity.end()
    if not pieces:
        return batch
    texts = Strings(padded(*pieces, data.data[done : batch.size]), offsets_from(lengths))
    return replace(batch, texts=texts)


def without_tags(lines: Iterable[Batch]) -> Iterator[Batch]:
    """Drop WikiExtractor's tags, and give each line its article's id, url and title."""
    article: object = NO_FIELDS
    for batch in lines:
        data, offsets = batch.texts.data, batch.texts.offsets
        rows, articles = [], [article]
        for row in np.flatnonzero(data[offsets[:-1]] == ord("<")).tolist():
            tag = _TAG.fullmatch(data[offsets[row] : offsets[row + 1]].tobytes())
            if tag and (row or not batch.continues):
                if tag[1]:
                    attributes = _ATTRIBUTE.findall(tag[1].decode())
                    article = ArticleFields(attributes, title=html.unescape(tag[2].decode()))
                rows.append(row)
                articles.append(article)
        is_text = np.ones(len(batch), bool)
        is_text[rows] = False
        if is_text.any():
            fields = FieldValues(articles, np.cumsum(~is_text))
            records = MappingRecords(batch.records[0].file, fields, is_plain=True)
            yield replace(batch, records=(records,)).keep(is_text)


def paragraphs(lines: Iterable[Batch]) -> Iterator[Batch]:
    """Paragraphs, each with the blank lines after it, so that no text is lost."""
    after_blank = after_text = False
    for batch, starts in _article_starts(lines):
        texts = batch.texts
        blank = np.maximum.reduceat(texts.data[: batch.size], texts.offsets[:-1]) <= ord(" ")
        if batch.continues:
            blank[0] &= after_blank
        breaks = ~blank & np.r_[after_blank and not batch.continues, blank[:-1]]
        if not after_text:
            breaks[np.argmin(blank)] = False
        after_blank, after_text = bool(blank[-1]), after_text or not blank.all()
        yield batch.merge(starts | breaks)


def articles(lines: Iterable[Batch]) -> Iterator[Batch]:
    for batch, starts in _article_starts(lines):
        merged = batch.merge(starts)
        (records,) = merged.records
        yield replace(merged, records=(MappingRecords(records.file, records.mappings().map(dict)),))


def whole_file(lines: Iterable[Batch], file: str) -> Iterator[Batch]:
    """One document, even if the file is empty."""
    started = False
    for batch in lines:
        texts = Strings(batch.texts.data, np.array([0, batch.size], np.int64))
        yield replace(_only_document(texts, file), continues=started)
        started = True
    if not started:
        yield _only_document(Strings.from_bytes([b""]), file)


def _only_document(texts: Strings, file: str) -> Batch:
    return Batch.of(texts, MappingRecords.none(file, 1), np.ones(1, np.int64))


def _article_starts(lines: Iterable[Batch]) -> Iterator[tuple[Batch, np.ndarray]]:
    """Mark the lines that start an article, or the file."""
    previous = None
    for batch in lines:
        values, codes = batch.records[0].mappings()
        identities = np.fromiter(map(id, values), np.uint64, len(values))[codes]
        yield batch, np.r_[values[codes[0]] is not previous, identities[1:] != identities[:-1]]
        previous = values[codes[-1]]
