"""Texts to classify or to learn from, a block at a time."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from firth.core.blocks import TextBlock, WordBlock
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.fields import MISSING, ArticleFields, Fields, listing, lookup
from firth.errors import FirthWarning, InputError
from firth.models.classifier.labels import (
    PREFIX,
    Labels,
    cut_labels,
    field_labels,
    given_labels,
    marked_labels,
)

LabelsLike = Iterable[Any] | str | None

DEFAULT_FIELD = "label"


def corpus_of(texts: CorpusLike) -> Corpus:
    if isinstance(texts, str):
        raise TypeError("expected many texts, not one string: write [text], or Corpus(path)")
    return as_corpus(texts)


class Examples:
    """A corpus without its `__label__` words. One pass over its blocks collects the labels."""

    def __init__(self, texts: CorpusLike, labels: LabelsLike, separator: str | None) -> None:
        self.corpus = corpus_of(texts)
        self._field, self._separator = labels if isinstance(labels, str) else None, separator
        self._given = None if labels is None or isinstance(labels, str) else given_labels(labels)
        if separator is not None and (self._given or not separator):
            raise InputError("separator must be what stands between the labels in a field")
        self._found: list[Labels] = []
        self._count = self._unlabelled = 0
        self._first_unlabelled = ""
        self._file = ""
        self._lacking: Fields | None = None
        """A record of that file, for as long as none of them has had labels."""

    def blocks(self) -> Iterator[TextBlock]:
        corpus = self.corpus
        for batch in corpus.batches(all_fields=not self._given):
            texts, marked = cut_labels(corpus.texts_of(batch))
            self._count += len(batch)
            if not self._given:
                self._found.append(Labels.concatenate(list(self._labels_of(batch, marked))))
                self._note_unlabelled(batch, self._found[-1])
            yield TextBlock(texts)
        self._end_file()

    def labels(self) -> Labels:
        """After the pass."""
        if not self._count:
            raise InputError("there are no texts")
        labels = self._given or Labels.concatenate(self._found)
        if len(labels.sets) != self._count:
            raise InputError(f"there are {self._count:,} texts, but {len(labels.sets):,} labels")
        if not labels.names:
            raise InputError(
                f"no text has a label: give labels, or write them in the texts as {PREFIX}name"
            )
        if self._unlabelled:
            message = f"texts with no label are left out: {self._first_unlabelled}"
            more = f" and {self._unlabelled - 1:,} more" * (self._unlabelled > 1)
            warnings.warn(message + more, FirthWarning, stacklevel=3)
        return labels

    def _labels_of(self, batch: Batch, marked: WordBlock) -> Iterator[Labels]:
        """A part for each file in the batch, as each has its own way of giving labels."""
        changes = np.flatnonzero(batch.files[1:] != batch.files[:-1]) + 1
        for first, end in pairwise([0, *changes.tolist(), len(batch)]):
            records, file = batch.fields[first:end], batch.files[first] or "the corpus"
            is_plain = not records[0] or isinstance(records[0], ArticleFields)
            if is_plain and self._field is not None:
                raise InputError(f"plain text has no field {self._field!r} to take labels from")
            name = self._field or DEFAULT_FIELD
            values = [] if is_plain else [lookup(record, name) for record in records]
            spans = slice(marked.offsets[first], marked.offsets[end])
            has_field = any(value is not MISSING for value in values)
            is_marked = is_plain or (self._field is None and spans.start < spans.stop)
            if file != self._file:
                self._end_file()
                self._file, self._lacking = file, records[0]
            if has_field or is_marked:
                self._lacking = None
            if is_marked and not has_field:
                offsets = marked.offsets[first : end + 1] - spans.start
                starts, ends = marked.starts[spans], marked.ends[spans]
                yield marked_labels(WordBlock(marked.data, starts, ends, offsets))
            else:
                yield field_labels(values, self._separator)

    def _end_file(self) -> None:
        """Records without the field are only unlabelled, unless that is all of a file."""
        if self._lacking is not None:
            raise InputError(
                f"{self._file}: there is no field {self._field or DEFAULT_FIELD!r}; "
                f"set labels to the one with the labels: {listing(self._lacking)}"
            )

    def _note_unlabelled(self, batch: Batch, labels: Labels) -> None:
        if labels.known.all():
            return
        texts = batch.texts.take(rows := np.flatnonzero(~labels.known)).to_bytes()
        rows = rows[[bool(text.strip()) for text in texts]]  # A blank line is no loss.
        if len(rows) and not self._unlabelled:
            file, line = batch.files[rows[0]], batch.lines[rows[0]]
            self._first_unlabelled = f"{file}, line {line}" if file else f"item {line}"
        self._unlabelled += len(rows)
