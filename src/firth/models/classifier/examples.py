"""Texts to classify or to learn from, a block at a time."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array
from firth.core.blocks import TextBlock, WordBlock
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.fields import as_text, listing
from firth.corpus.preferred import named_fields, preferring
from firth.corpus.records import Records
from firth.corpus.spellings import label_key
from firth.errors import FirthWarning, InputError
from firth.io.numerals import number
from firth.models.classifier.labels import (
    PREFIX,
    Label,
    Labels,
    cut_labels,
    field_labels,
    given_labels,
    is_column,
    marked_labels,
    with_prefix,
)
from firth.models.classifier.spellings import check_numbers, merged
from firth.models.classifier.weights import checked_sample_weight

LabelsLike = Iterable[Label | Iterable[Label] | None] | str | None
"""A label or a list of labels for each text, or the name of the field that has them."""
WeightsLike = ArrayLike | str | None
"""A number for each text, or the name of the field that has them."""

DEFAULT_FIELD = "label"


class Layout(NamedTuple):
    """Where the training records had their texts and labels, if not in the default fields."""

    text: tuple[str, ...] = ()
    labels: str | None = None
    separator: str | None = None


DEFAULT_LAYOUT = Layout()


def corpus_of(texts: CorpusLike) -> Corpus:
    if isinstance(texts, str):
        raise TypeError("expected many texts, not one string: write [text], or Corpus(path)")
    return as_corpus(texts)


class Examples:
    """A corpus without its `__label__` words. One pass collects its labels and weights.

    What the arguments leave open is as in the `usual` layout, for records that have its fields.
    `label_words` are labels although they lack the prefix.
    """

    def __init__(
        self,
        texts: CorpusLike,
        labels: LabelsLike | Labels,
        separator: str | None = None,
        sample_weight: WeightsLike = None,
        usual: Layout = DEFAULT_LAYOUT,
        label_words: tuple[str, ...] = (),
    ) -> None:
        self.corpus = preferring(corpus_of(texts), usual.text)
        self._field, self._separator = labels if isinstance(labels, str) else None, separator
        self.layout = Layout(named_fields(self.corpus), self._field, separator)
        if separator == "":
            raise InputError("separator must be what stands between the labels in a field")
        self._given = None
        if labels is not None and not isinstance(labels, str):
            self._given = labels if isinstance(labels, Labels) else given_labels(labels, separator)
        self._is_verbatim = bool(self._given) and not is_column(labels) and not separator
        self._usual, self._sample_weight = usual, sample_weight
        self._label_words, self._reads_field = label_words, False
        self._found: list[Labels] = []
        self._weights: list[Array] = []
        self._count = self._unlabelled = 0
        self._first_unlabelled = ""
        self._file = ""
        self._lacking: list[str] | None = None
        """The fields of that file, for as long as none of its records has had labels."""

    def blocks(self) -> Iterator[TextBlock]:
        return (block for _, block in self.batches())

    def batches(self) -> Iterator[tuple[Batch, TextBlock]]:
        corpus, weight = self.corpus, self._sample_weight
        for batch in corpus.batches(all_fields=isinstance(weight, str) or not self._given):
            texts, marked = cut_labels(with_prefix(corpus.texts_of(batch), self._label_words))
            if self._given:
                known = self._given.known[self._count : self._count + len(batch)]
            else:
                parts = [self._labels_of(*run, marked) for run in batch.runs()]
                self._found.append(Labels.concatenate(parts))
                known = self._found[-1].known
            self._note_unlabelled(batch, known)
            self._count += len(batch)
            if isinstance(weight, str):
                self._weights.append(_weights_in(batch, weight))
            yield batch, TextBlock(texts)
        self._end_file()

    def labels(self, stacklevel: int = 3) -> Labels:
        """After the pass, as they are spelt."""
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
            warnings.warn(message + more, FirthWarning, stacklevel=stacklevel)
        return labels

    def labels_to_learn(self) -> Labels:
        """After the pass. Only the labels of a list or an array may look alike."""
        labels = self.labels(5) if self._is_verbatim else merged(self.labels(5))
        if not self._given:
            check_numbers(labels.names)
        names, keys = labels.names, dict[str, Any]()
        for name in names:
            if (twin := keys.setdefault(label_key(name), name)) is not name:
                message = (
                    f"the labels {twin!r} and {name!r} look alike, but count as different ones"
                )
                warnings.warn(message, FirthWarning, stacklevel=4)
                break
        # A column of ids or of the texts themselves is easily named by mistake.
        most = max(4 if self._reads_field else 1000, 0.9 * np.count_nonzero(labels.known))
        if not labels.listed and len(names) > most:
            raise InputError(
                f"nearly every text has a label of its own, such as {names[-1]!r:.40}; "
                "are these the right labels?"
            )
        return labels

    def weights(self) -> Array:
        """After the pass, each text's sample weight."""
        if self._sample_weight is None:
            return np.ones(self._count)
        given = np.concatenate(self._weights) if self._weights else self._sample_weight
        return checked_sample_weight(given, self._count)

    def _labels_of(self, rows: slice, records: Records, marked: WordBlock) -> Labels:
        """Each file has its own way of giving labels."""
        if records.is_plain and self._field is not None:
            raise InputError(f"plain text has no field {self._field!r} to take labels from")
        name, usual = self._field, self._usual
        if name is None:
            has_usual = usual.labels and not records.column(usual.labels).is_absent
            name = usual.labels if usual.labels and has_usual else DEFAULT_FIELD
        column = records.column(name)
        spans = slice(marked.offsets[rows.start], marked.offsets[rows.stop])
        has_field = not records.is_plain and not column.is_absent
        is_marked = records.is_plain or (self._field is None and spans.start < spans.stop)
        if (file := records.file or "the corpus") != self._file:
            self._end_file()
            self._file, self._lacking = file, records.names()
        if has_field or is_marked:
            self._lacking = None
        if is_marked and not has_field:
            offsets = marked.offsets[rows.start : rows.stop + 1] - spans.start
            starts, ends = marked.starts[spans], marked.ends[spans]
            return marked_labels(WordBlock(marked.data, starts, ends, offsets))
        self._reads_field, is_usual = True, name == (usual.labels or DEFAULT_FIELD)
        return field_labels(column, self._separator or (usual.separator if is_usual else None))

    def _end_file(self) -> None:
        """Records without the field are only unlabelled, unless that is all of a file."""
        if self._lacking is not None:
            raise InputError(
                f"{self._file}: there is no field {self._field or DEFAULT_FIELD!r}; "
                f"set labels to the one with the labels: {listing(self._lacking)}"
            )

    def _note_unlabelled(self, batch: Batch, known: Array) -> None:
        if known.all():
            return
        texts = batch.texts.take(rows := np.flatnonzero(~known)).to_bytes()
        rows = rows[[bool(text.strip()) for text in texts]]  # A blank line is no loss.
        if len(rows) and not self._unlabelled:
            self._first_unlabelled = batch.origin(rows[0])
        self._unlabelled += len(rows)


def _weights_in(batch: Batch, field: str) -> Array:
    column = batch.column(field)
    weights: Array = np.array([number(as_text(v)) for v in column.values], float)[column.codes]
    if (wrong := np.isnan(weights)).any():
        origin = batch.origin(int(wrong.argmax()))
        raise InputError(f"{origin}: the field {field!r} has no number to weigh the text by")
    return weights
