"""Scoring a search against relevance judgements, by trec_eval's definitions."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from firth.errors import InputError, check_integer, import_extra
from firth.io.dialects import TITLE_ROWS
from firth.io.files import Location
from firth.io.numerals import DOTTED_THOUSANDS, ERROR_CELL, is_missing, number, whole_number
from firth.io.tables import TableRow, read_table

Judgements = dict[str, dict[str, int]]

_MAX_GRADE = 1000
_COLUMNS = (
    {"queryid", "query", "qid", "topic", "topicid"},
    {"corpusid", "docid", "documentid", "document", "doc", "docno", "did"},
    {"score", "relevance", "rel", "grade", "label"},
)


def read_judgements(location: Location) -> Judgements:
    """Rows of query, document and grade, as BEIR has them, or with TREC's second column."""
    table = read_table(location, _COLUMNS)
    named = table.columns(*_COLUMNS)

    def parsed(row: TableRow) -> tuple[str, str, int] | None:
        if not named and len(row.fields) not in (3, 4):
            return None
        query, document, grade = map(row.field, named or (0, -2, -1))
        value = number(grade)
        if value is None or not value.is_integer() or abs(value) > _MAX_GRADE:
            return None
        is_broken = ERROR_CELL.match(query) or ERROR_CELL.match(document)
        return (query, document, int(value)) if query and document and not is_broken else None

    judgements: Judgements = {}
    for position, row in enumerate(table):
        if item := parsed(row):
            judgements.setdefault(item[0], {})[item[1]] = item[2]
        elif judgements or table.header or position >= TITLE_ROWS or _is_judgement(row):
            raise InputError(
                f"{table.name}, line {row.line}: expected a query, a document and a whole grade"
            )
    if not judgements:
        raise InputError(f"{table.name} has no rows of a query, a document and a whole grade")
    _check_points(table.name, [document for row in judgements.values() for document in row])
    return judgements


def _check_points(name: str, ids: list[str]) -> None:
    """Among whole numbers, a spreadsheet has made `1.200` of the id 1200."""
    others = [id for id in ids if not id.isdecimal()]
    if 0 < len(others) < len(ids) and all(map(DOTTED_THOUSANDS.fullmatch, others)):
        raise InputError(f"{name}: is the id {others[0]} thousands? Write ids with no mark")


def _is_judgement(row: TableRow) -> bool:
    """Whether a row that does not parse is a broken judgement, and no title or header."""
    grade = row.fields[-1]
    has_value = row.has_number() or is_missing(grade) or any(map(str.isdecimal, grade))
    return row.width > 1 and has_value


def _id(value: object) -> str:
    return whole_number(str(value)) or str(value)


def score_run(
    run: Mapping[Any, Mapping[Any, float]], judgements: Mapping[Any, Mapping[Any, int]], k: int = 10
) -> dict[str, float]:
    """Means over the run's judged queries. One that found nothing scores 0.

    Both arguments map a query's id to documents' ids, and those to scores or to grades. A higher
    grade is better, and one of 1 or more is relevant. MAP and `recall` cover all that was found.
    """
    scores = list(score_queries(run, judgements, k).values())
    return {"queries": len(scores)} | {
        name: fmean(own[name] for own in scores) for name in scores[0]
    }


def score_queries(
    run: Mapping[Any, Mapping[Any, float]], judgements: Mapping[Any, Mapping[Any, int]], k: int
) -> dict[str, dict[str, float]]:
    """The figures of each judged query."""
    pytrec_eval = import_extra("pytrec_eval", "trec")
    check_integer("k", k, 1, 10**6)
    grades = {_id(q): {_id(d): int(g) for d, g in row.items()} for q, row in judgements.items()}
    found = {_id(q): {_id(d): float(s) for d, s in row.items()} for q, row in run.items()}
    judged = [query for query in found if grades.get(query)]
    if not judged:
        raise InputError(
            f"no query has judgements: the queries' ids start with {list(found)[:3]}, "
            f"and the judgements' with {list(grades)[:3]}"
        )
    names = {
        f"ndcg@{k}": f"ndcg_cut_{k}",
        "map": "map",
        f"recall@{k}": f"recall_{k}",
        "recall": "set_recall",
        "mrr": "recip_rank",
    }
    evaluator = pytrec_eval.RelevanceEvaluator(grades, set(names.values()))
    scores = evaluator.evaluate({query: found[query] for query in judged if found[query]})
    return {
        query: {name: scores.get(query, {}).get(measure, 0) for name, measure in names.items()}
        for query in judged
    }
