"""Retrieval, from a folder in BEIR's layout: documents, queries and relevance judgements."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.core.topk import top_k
from firth.corpus.corpus import Corpus
from firth.corpus.fields import as_text
from firth.errors import InputError
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.retrieval import Judgements, read_judgements, score_queries
from firth.evaluate.sheets import Sheet
from firth.evaluate.statistics import Statistic

_DEPTH = 100
_FILES = (["corpus.*"], ["queries.*"], ["qrels/test.*", "qrels.*", "qrels/dev.*"])


@dataclass(frozen=True)
class JudgedQueries(Benchmark):
    kind = "retrieval"
    figures = ("ndcg@10", f"recall@{_DEPTH}", "mrr")
    takes_encoders = True

    documents: dict[str, str]
    queries: dict[str, str]
    judgements: Judgements

    @classmethod
    def recognize(cls, sheet: Sheet) -> None:
        """No single file is one."""

    @classmethod
    def in_folder(cls, folder: Path) -> Self | None:
        files = [
            next((file for pattern in patterns for file in sorted(folder.glob(pattern))), None)
            for patterns in _FILES
        ]
        if not (files[0] and files[1] and files[2]):
            return None
        judgements = read_judgements(files[2])
        queries = {name: text for name, text in _texts(files[1]).items() if name in judgements}
        if not queries:
            raise InputError(f"{files[2]} judges none of the queries of {files[1]}")
        return cls(_texts(files[0]), queries, judgements)

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return np.ones(len(self.queries), bool)

    def measure(self, trial: Trial) -> Statistics:
        texts = list(self.documents.values()), list(self.queries.values())
        documents, queries = trial.lexicon.text_directions(*texts)
        ids, run = list(self.documents), {}
        for name, query in zip(self.queries, queries, strict=True):
            cosines = documents @ query
            found = top_k(cosines, _DEPTH) if query.any() else ()
            run[name] = {ids[at]: cosines[at] for at in found}
        scores = score_queries(run, self.judgements, 10).values()
        names = "ndcg@10", "recall", "mrr"
        return [Statistic(trial.items, np.array([own[name] for own in scores])) for name in names]


def _texts(file: Path) -> dict[str, str]:
    """Each record's text by its id, after its title if it has one."""
    return {
        as_text(record.id): f"{record.fields.get('title') or ''} {record.text}".strip()
        for record in Corpus(file).documents()
    }
