"""Reading the fields that a model was trained on, when the user names none."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from firth.corpus.corpus import Corpus
from firth.corpus.fields import DEFAULT_FIELD
from firth.errors import InputError


def named_fields(corpus: Corpus) -> tuple[str, ...]:
    """The fields that hold the corpus's texts, unless they are the default."""
    reader = getattr(corpus.source.origin, "reader", None)
    return () if reader is None or reader.fields == (DEFAULT_FIELD,) else reader.fields


def preferring(corpus: Corpus, fields: Sequence[str]) -> Corpus:
    """The corpus with its texts in these fields, if it names none and its records have them.

    A pipe or a generator stays as it is, since a look would use it up.
    """
    usual: Any = corpus.source.origin
    if not fields or corpus.one_shot or not hasattr(usual, "reader") or usual.reader.fields:
        return corpus
    try:
        first = next(copy(usual).batches(()), None)
        if first is None or first.records[0].is_plain:
            return corpus
    except InputError:
        first = None
    preferred = copy(usual)
    preferred.reader = replace(usual.reader, fields=tuple(fields))
    try:
        next(preferred.batches(()), None)
    except InputError:
        if first is None:
            raise
        return corpus
    return corpus.with_source(replace(corpus.source, origin=preferred), corpus.locations)
