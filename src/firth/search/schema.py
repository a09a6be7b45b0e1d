"""What all the segments of an index have in common."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from firth.analysis.analyzer import Analyzer
from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.io.storage import Part, Stored
from firth.rules import stored_rule
from firth.search.columns import as_stored
from firth.search.snippets import SnippetReader

if TYPE_CHECKING:
    from firth.vectors.encoders import TextEncoder


@dataclass(frozen=True, eq=False)
class Schema:
    analyzer: Analyzer
    fields: tuple[str, ...]
    """Those that are kept, for hits and filters."""
    keeps_texts: bool
    has_words: bool = True
    dim: int = 0
    """The width of the vectors, if there are any."""
    encoder: "TextEncoder | None" = None
    text_fields: tuple[str, ...] = ()
    """Where the first documents had their text. With `id_field`, the default for later ones."""
    id_field: str | None = None

    @cached_property
    def snippet_reader(self) -> SnippetReader:
        return SnippetReader(self.analyzer)

    @cached_property
    def stored(self) -> Stored:
        names = "fields", "keeps_texts", "has_words", "dim", "text_fields", "id_field"
        metadata = {name: getattr(self, name) for name in names}
        part = Part(self.analyzer.arrays(), metadata | {"analyzer": self.analyzer.settings()})
        if self.encoder is not None:
            from firth.vectors.encoders import stored_encoder

            if (encoder := stored_encoder(self.encoder)) is not None:
                part = part.holding("encoder", encoder)
        return as_stored(part)

    def later_corpus(self, read: Callable[[tuple[str, ...] | None, str | None], Corpus]) -> Corpus:
        """`read(text fields, id field)`, with those of the first documents if the new have them."""
        fields, id_field = self.text_fields, self.id_field
        names = [*fields, *filter(None, [id_field])]
        try:
            corpus = read(None, None)
            batch = (
                next(corpus.batches(fields=names), None) if names and not corpus.one_shot else None
            )
        except InputError:  # Such as that there is no field `text`.
            return read(fields or None, id_field)
        if batch is None:
            return corpus
        present = {name for name in names if not batch.column(name).is_absent}
        has_texts = fields and present >= {*fields}
        return read(fields if has_texts else None, id_field if id_field in present else None)

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        encoder = None
        if "encoder" in stored.metadata:
            from firth.vectors.encoders import restore_encoder

            encoder = restore_encoder(stored.part("encoder"))
        id_field = stored.metadata.get("id_field")
        schema = cls(
            stored_rule(stored, "analyzer"),
            tuple(map(str, stored.field("fields", list))),
            stored.field("keeps_texts", bool),
            stored.field("has_words", bool),
            stored.field("dim", int),
            encoder,
            tuple(map(str, stored.field("text_fields", list))),
            None if id_field is None else str(id_field),
        )
        vars(schema)["stored"] = stored
        return schema

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
