"""Texts for calls that take strings, from whatever may stand for a corpus."""

from collections.abc import Iterator, Sequence
from typing import Any

from firth.core.strings import Strings
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus


def listed_texts(source: Any) -> Sequence[str] | Strings | None:
    """The source, if it is strings in memory, which kernels read where they lie.

    This is for texts that a fitted model is asked about, which may well be the names of files.
    """
    if type(source) is not list:
        if isinstance(source, Strings):
            return source
        if isinstance(source, str):
            raise TypeError("expected many texts, not one string: write [text], or Corpus(path)")
        if not isinstance(source, tuple):
            return None
    return source if not source or isinstance(source[0], str) else None


def text_list(texts: CorpusLike) -> list[str]:
    """All the texts as Python's strings, for a model that takes no blocks."""
    listed = listed_texts(texts)
    return list(listed if isinstance(listed, list | tuple) else as_corpus(texts))


def as_texts(source: Any) -> Any:
    """Texts for a call that takes only strings: those of a table, a column or a corpus too."""
    if type(source) is list or type(source) is tuple or isinstance(source, Strings | Iterator):
        return source
    corpus = source if isinstance(source, Corpus) else Corpus.from_texts(source)
    if corpus.tokenized and corpus is not source:
        raise TypeError("expected strings, not lists of them")
    return list(corpus)
