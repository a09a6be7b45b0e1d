"""Search by BM25 (Robertson et al. 1994)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from firth.analysis.analyzer import Analyzer
from firth.core.ragged import Ragged
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.io.files import Location
from firth.search import journal
from firth.search.columns import VERSION, as_bits
from firth.search.ids import Id
from firth.search.index import Hit, Index, Where, formula_of, one_query, schema_for
from firth.search.settings import BM25_KIND, BM25Settings
from firth.search.snapshot import Snapshot


@dataclass(eq=False, repr=False, kw_only=True)
class BM25(BM25Settings, Index):
    """An index of documents. A match is a document with a query's word, in some form.

    >>> indices, scores = BM25().fit(["red fox", "blue owl"]).search(["foxes", "cat"])
    >>> indices.tolist()
    [[0], []]

    `variant`, `k1`, `b` and `delta` may be changed after `fit`. A query that runs while another
    thread changes the index gives the old answer or the new one.
    """

    KIND = BM25_KIND

    def fit(
        self, documents: CorpusLike, y: None = None, *, ids: Iterable[Id] | None = None
    ) -> Self:
        """Index the documents. Their ids are `ids`, those of their records, or their positions."""
        formula_of(self).checked()
        corpus = as_corpus(documents)
        return self._fit(corpus, schema_for(corpus, self, self), ids)

    def add(
        self, documents: CorpusLike, *, ids: Iterable[Id] | None = None, replace: bool = False
    ) -> Self:
        """Index more documents. With `replace`, each takes the place of one that has its id."""
        return self._add(documents, ids, replace)

    @property
    def analyzer_(self) -> Analyzer:
        """The word rule that reads documents and queries, as it was chosen for the language."""
        return self.snapshot_.schema.analyzer

    def search(
        self, queries: CorpusLike, k: int = 10, *, where: Where = None
    ) -> tuple[Ragged, Ragged]:
        """The indices and scores of each query's k best matches. Of equals, the earlier is first.

        `where` maps a field to a value, to several or to a test, and applies before the k are cut.
        """
        return self._indices(queries, k, where)

    def find(self, query: str, k: int = 10, *, where: Where = None) -> list[Hit]:
        """`search` for one query, with each match's id, fields and snippet."""
        return self._find(one_query(query), k, where)[0]

    def find_batch(
        self, queries: Iterable[str], k: int = 10, *, where: Where = None
    ) -> list[list[Hit]]:
        """`find` for each query."""
        return self._find(queries, k, where)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved index. Its postings and texts are memory-mapped."""
        return cls.restore(journal.read(location, [cls.KIND], VERSION))

    @classmethod
    def restore(cls, commit: journal.Commit) -> Self:
        snapshot = Snapshot.restore(commit)
        return cls.describing(commit, snapshot)._opened(commit, snapshot)

    @classmethod
    def describing(cls, commit: journal.Commit, snapshot: Snapshot) -> Self:
        """A model, not yet fitted, with the settings of a saved one."""
        analyzer = snapshot.schema.analyzer
        model = cls(
            words=analyzer.word_rule,
            stop_words=sorted(analyzer.stop_words),
            bigrams=analyzer.bigrams,
        ).set_params(**commit.state.field("formula", dict))
        formula_of(model).checked()
        return model

    def _search(
        self, snapshot: Snapshot, queries: CorpusLike, k: int, where: Where, **options: Any
    ) -> tuple[Ragged, Ragged]:
        allowed = list(map(as_bits, snapshot.allowed(where))) if where else None
        return snapshot.searcher(formula_of(self)).search(queries, k, allowed, self.threads)

    def _ranking(self) -> dict[str, Any]:
        return {"formula": formula_of(self).checked()._asdict()}
