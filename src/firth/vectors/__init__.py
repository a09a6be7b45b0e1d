"""Word vectors: look-up, exact search and file formats."""

from firth.vectors.keys import UnknownWordError
from firth.vectors.ngrams import NGrams
from firth.vectors.vectors import Vectors

__all__ = ["NGrams", "UnknownWordError", "Vectors"]
