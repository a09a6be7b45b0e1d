"""The one place where tokenizers reach up to the corpus layer, whose word rules use tokenizers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus


def open_corpus(source: Any) -> "Corpus":
    from firth.corpus.corpus import as_corpus

    return as_corpus(source)
