"""Opening an index of either kind. One of words alone loads no code for vectors."""

from typing import TYPE_CHECKING

from firth.errors import InputError
from firth.io.files import Location
from firth.search import journal
from firth.search.bm25 import BM25
from firth.search.columns import VERSION
from firth.search.settings import BM25_KIND, VECTOR_KIND

if TYPE_CHECKING:
    from firth.search.vector_search import VectorSearch
    from firth.vectors.encoders import EncoderLike


def load_index(location: Location, encoder: "EncoderLike | None" = None) -> "BM25 | VectorSearch":
    """Open a saved `BM25` or `VectorSearch`, whichever the file holds."""
    commit = journal.read(location, [BM25_KIND, VECTOR_KIND], VERSION)
    if commit.kind == VECTOR_KIND:
        from firth.search.vector_search import VectorSearch

        return VectorSearch.restore(commit, encoder)
    if encoder is not None:
        raise InputError(f"{commit.state.name} has no vectors, and so no use for an encoder")
    return BM25.restore(commit)
