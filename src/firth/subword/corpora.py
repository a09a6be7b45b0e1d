"""The one place where tokenizers reach up to the corpus layer, whose word rules use tokenizers."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from firth.distributed.cluster import Cluster, Future

if TYPE_CHECKING:
    from firth.corpus.corpus import Corpus


def open_corpus(source: Any) -> "Corpus":
    from firth.corpus.corpus import as_corpus

    return as_corpus(source)


def map_corpus(
    function: Callable[["Corpus"], Any], corpus: "Corpus", cluster: Cluster, progress: str | None
) -> Iterator[Future]:
    from firth.corpus.mapping import map_parts

    return map_parts(function, corpus, cluster, progress)
