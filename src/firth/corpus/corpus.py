"""A corpus as raw documents."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

from firth.core.blocks import TOKEN_END, TextBlock
from firth.core.strings import Strings
from firth.corpus.batches import Batch, regroup, whole
from firth.corpus.fields import ID_FIELDS, FieldNames, Fields
from firth.corpus.ids import with_ids
from firth.corpus.in_memory import BOTH_WAYS, Items, source_in_memory
from firth.corpus.passages import passages
from firth.corpus.readers import Reader
from firth.corpus.selection import Selection, group_keys
from firth.corpus.settings import CorpusFormat, DocumentUnit, Errors
from firth.corpus.sources import Files, InMemory, Joined, Selected
from firth.corpus.word_rules import WordRuleLike
from firth.errors import InputError
from firth.io.files import Location
from firth.io.locations import find_files

# A list of more strings than this is taken for texts without a look at the disk.
_MAX_SUSPECTED_PATHS = 100


class Document(NamedTuple):
    """A text, with its id, its fields and where it was read."""

    text: str
    id: Any
    """The value of its id field, or else its position from 0 among all documents read."""
    fields: Fields
    """Its whole record, or its article's id, url and title."""
    file: str | None
    line: int
    """Where it starts in its file, or its row or item number, from 1."""


class Corpus:
    """Documents that are read afresh, a block at a time, on every pass.

    >>> Corpus("wiki/*.txt.xz")
    >>> Corpus("news.csv", field="body", where={"date.year": 2020}, unique=True)

    Parameters
    ----------
    sources
        Files, patterns, folders, URLs, objects in stores, or `-` for standard input.
    field
        The field of a record that holds its text, or several to join. By default, `text`.
    words
        The word rule, or its name.
    language
        A code or an English name. By default, each model finds it from a sample.
    document
        What a document is in plain text. Articles are those of WikiExtractor.
    format
        By default, each file's format is recognised from its name and its content.
    columns
        Names for the columns of a CSV or TSV file that has no header.
    errors
        `replace` reads undecodable bytes as U+FFFD instead of stopping.
    id_field
        The field that identifies a document. By default `id` or `_id`, if there is one.
    where
        For each field, the value that it must have, a collection of values, or a test.
    unique
        Keep only the first copy of each text.
    sample
        A share (a float) or a number (an int) of documents, chosen by `seed`.
    by
        The field by which `groups` divides the corpus; `date.year` is the year of field `date`.
    """

    def __init__(
        self,
        *sources: Location,
        field: str | Sequence[str] | None = None,
        words: WordRuleLike = "default",
        language: str | None = None,
        document: DocumentUnit = "line",
        format: CorpusFormat | None = None,
        columns: Sequence[str] | None = None,
        encoding: str = "utf-8",
        errors: Errors = "strict",
        id_field: str | None = None,
        where: Mapping[str, Any] | None = None,
        unique: bool = False,
        sample: float | None = None,
        seed: int = 0,
        by: str | None = None,
    ) -> None:
        if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
            raise TypeError(f"Corpus takes a location in each argument: {BOTH_WAYS}")
        names = _names("field", field), _names("columns", columns)
        reader = Reader(names[0], document, format, names[1], encoding, errors)
        selection = Selection(where or {}, unique, sample, seed)
        files = [file for source in sources for file in find_files(source)]
        source = Selected(Files(files, reader), selection)
        self._set_up(source, words, False, tuple(file.location for file in files), id_field, by)
        self.language = language

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[Any],
        *,
        words: WordRuleLike | None = None,
        language: str | None = None,
        field: str | Sequence[str] | None = None,
        errors: Errors = "strict",
        id_field: str | None = None,
        where: Mapping[str, Any] | None = None,
        unique: bool = False,
        sample: float | None = None,
        seed: int = 0,
        by: str | None = None,
    ) -> Self:
        """A corpus of strings, token lists or mappings, or of a table or one of its columns.

        Tables are those of pandas, Polars, Arrow and Hugging Face. A generator allows one pass.
        Token lists are never split, and their word rule changes nothing unless `words` is given.
        """
        selection = Selection(where or {}, unique, sample, seed)
        source = source_in_memory(texts, Reader(_names("field", field), errors=errors))
        tokenized = isinstance(source, Items) and source.tokenized
        if words is None:
            words = "whitespace" if tokenized else "default"
        corpus = cls.__new__(cls)
        corpus._set_up(Selected(source, selection), words, tokenized, (), id_field, by)
        corpus.language = language
        return corpus

    @classmethod
    def _joined(cls, corpora: Sequence["Corpus"]) -> Self:
        first = corpora[0]
        kinds = [(part.words, part.tokenized, part._id_field) for part in corpora]
        if any(kind != kinds[0] for kind in kinds):
            raise InputError(
                "corpora in a list need the same words and id_field, "
                "and to be all text or all token lists"
            )
        source = Selected(Joined([part.source for part in corpora]))
        locations = tuple(location for part in corpora for location in part.locations)
        corpus = cls.__new__(cls)
        corpus._set_up(source, first.words, first.tokenized, locations, first._id_field, None)
        if all(part.language == first.language for part in corpora):
            corpus.language = first.language
        return corpus

    def _set_up(
        self,
        source: Selected,
        words: WordRuleLike,
        tokenized: bool,
        locations: tuple[str, ...],
        id_field: str | None,
        by: str | None,
    ) -> None:
        self.source = source
        self.words = words
        self.tokenized = tokenized
        self.locations = locations
        self._id_field = id_field
        self._by = by

    locations: tuple[str, ...]
    """Every file that the corpus reads, in order."""
    words: WordRuleLike
    """The word rule as it was given. A corpus only carries it, for `analyzer_for` to read."""
    language: str | None = None
    """The language as it was given, which a corpus also only carries."""

    @property
    def id_field(self) -> str | None:
        """The field that identifies a document, if one was named."""
        return self._id_field

    @property
    def one_shot(self) -> bool:
        """Whether a second pass is an error, as it is for a pipe or a generator."""
        return self.source.one_shot

    @property
    def size_hint(self) -> int | None:
        """Roughly how many bytes of text there are, if that is known without reading them."""
        return self.source.size_hint()

    def __iter__(self) -> Iterator[str]:
        for block in self.blocks():
            yield from block.texts.decode()

    def documents(self) -> Iterator[Document]:
        """Each text with its id, its fields, its file and its line."""
        for batch, ids in self.identified_batches():
            texts = self.texts_of(batch).decode()
            yield from map(Document, texts, ids, batch.fields, batch.files, batch.lines.tolist())

    def blocks(self, cut: bool = False) -> Iterator[TextBlock]:
        """The texts, in blocks for kernels. With `cut`, a very long one spans several blocks."""
        for batch, unfinished in regroup(self.source.batches(), cut and not self.tokenized):
            yield TextBlock(self.texts_of(batch), unfinished)

    def raw_blocks(self) -> Iterator[TextBlock]:
        """As `blocks` with `cut`, but token lists stay as they are in `batches`."""
        for batch, unfinished in regroup(self.source.batches(), not self.tokenized):
            yield TextBlock(batch.texts, unfinished)

    def passages(self) -> Iterator[Strings]:
        """Blocks of running text: blank and indented lines stay with the line before them."""
        return map(self.texts_of, passages(self.source.batches(), cut=not self.tokenized))

    def batches(self, all_fields: bool = False, fields: Collection[str] = ()) -> Iterator[Batch]:
        """Whole documents as they were read, in which token lists keep their TOKEN_ENDs.

        Without `all_fields`, any field that is not among `fields` may be left out.
        """
        return whole(self.source.batches(None if all_fields else fields))

    def identified_batches(
        self, first: int = 0, fields: FieldNames = None
    ) -> Iterator[tuple[Batch, list[Any]]]:
        """`batches` with these fields, or all, and their ids. Default ids count from `first`."""
        if fields is not None:
            fields = [*fields, *([self._id_field] if self._id_field else ID_FIELDS)]
        batches = whole(self.source.batches(fields))
        moved = (replace(part, positions=part.positions + first) for part in batches)
        return with_ids(moved, self._id_field)

    def repeatable(self) -> Self:
        """Allow more passes over a pipe or a generator, by reading it into memory now."""
        if self.one_shot:
            batches = self.source.origin.batches(None)
            self.source = replace(self.source, origin=InMemory(batches))
        return self

    def groups(self, by: str | None = None) -> dict[Any, Self]:
        """A corpus for each value of a field, in order. Documents without one go under None."""
        if (by := by or self._by) is None:
            raise InputError("set by to the field that groups the documents")
        self.repeatable()
        groups = {}
        for text, key in group_keys(self.source.batches([by]), by):
            source = replace(self.source, groups=(*self.source.groups, (by, text)))
            groups[key] = self.with_source(source, self.locations)
        return groups

    def with_source(self, source: Selected, locations: tuple[str, ...] = ()) -> Self:
        """A corpus with these settings over other documents, such as a partition of its own."""
        corpus = copy(self)
        corpus.source, corpus.locations = source, locations
        return corpus

    def with_words(self, words: WordRuleLike) -> Self:
        """These documents under another word rule."""
        corpus = copy(self)
        corpus.words = words
        return corpus

    def __repr__(self) -> str:
        count = len(self.locations)
        return f"<Corpus of {count:,} file{'s' * (count > 1)}>" if count else "<Corpus of texts>"

    def texts_of(self, batch: Batch) -> Strings:
        if not self.tokenized:
            return batch.texts
        token_lists = batch.texts.to_bytes()
        return Strings.from_bytes([text[:-1].replace(TOKEN_END, b" ") for text in token_lists])


CorpusLike = Corpus | os.PathLike[str] | Iterable[Any]


def as_corpus(source: CorpusLike) -> Corpus:
    """Accept corpora, paths, texts or token lists wherever a corpus is due."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, os.PathLike):
        return Corpus(source)
    if isinstance(source, str):
        raise TypeError(f"a string could be a location or a text: {BOTH_WAYS}")
    if isinstance(source, list | tuple) and source:
        if all(isinstance(item, os.PathLike) for item in source):
            return Corpus(*source)
        if all(isinstance(item, Corpus) for item in source):
            return Corpus._joined(source)
        if len(source) <= _MAX_SUSPECTED_PATHS and all(map(_names_a_file, source)):
            raise TypeError(f"these strings are all names of files: {BOTH_WAYS}")
    return Corpus.from_texts(source)


def _names_a_file(item: object) -> bool:
    # Unlike Path.is_file, this answers False for a text that is too long to be a name.
    return isinstance(item, str) and os.path.isfile(os.path.expanduser(item))  # noqa: PTH111, PTH113


def _names(setting: str, names: str | Sequence[str] | None) -> tuple[str, ...]:
    if names is None or isinstance(names, str):
        return () if names is None else (names,)
    if not isinstance(names, Iterable) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{setting} must be a name or a list of names, not {names!r}")
    return tuple(names)
