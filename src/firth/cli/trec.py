"""A file of queries, and what an index finds for them: a run, in TREC's terms."""

from typing import Any

from firth.cli.output import TextTable, show
from firth.corpus.corpus import Corpus
from firth.corpus.fields import as_text
from firth.errors import InputError
from firth.io.streams import open_output
from firth.search.ids import IdList
from firth.search.index import Index

Run = dict[Any, dict[Any, float]]


def read_queries(location: str, field: str | None) -> dict[str, str]:
    texts: dict[str, str] = {}
    for batch, ids in (corpus := Corpus(location, field=field)).identified_batches(first=1):
        for name, text in zip(map(as_text, ids), corpus.texts_of(batch).decode(), strict=True):
            if name in texts:
                raise InputError(f"{location} gives the id {name!r} to more than one query")
            if text.strip():
                texts[name] = text
    if not texts:
        raise InputError(f"{location} has no queries")
    return texts


def run_queries(model: Any, texts: dict[str, str], depth: int, options: dict[str, Any]) -> Run:
    indices, scores = model.search(list(texts.values()), depth, **options)
    known = model.ids_
    ids = [[known[index] for index in row] for row in indices.tolist()]
    rows = zip(texts, ids, scores.tolist(), strict=True)
    return {name: dict(zip(*row, strict=True)) for name, *row in rows}


def show_scores(model: Index, found: Run, location: str, k: int, as_json: bool) -> None:
    from firth.evaluate.retrieval import read_judgements, score_run

    judgements = read_judgements(location)
    judged = IdList(name for row in judgements.values() for name in row)
    if not (model.snapshot_.find(judged) >= 0).any():
        raise InputError(
            f"{location} names none of the index's documents, whose ids start with "
            f"{model.ids_[:3]}: build the index with --id-field"
        )
    scores = score_run(found, judgements, k)
    show(scores, TextTable(list(scores), [list(scores.values())]), as_json=as_json)


def write_run(found: Run, location: str) -> None:
    with open_output(location) as output:
        for query, row in found.items():
            for rank, (document, score) in enumerate(row.items(), 1):
                line = f"{query} Q0 {document} {rank} {score:.7g} firth"
                if len(line.split()) != 6:
                    raise InputError(f"TREC's format cannot hold the ids {query!r}, {document!r}")
                output.write(f"{line}\n".encode())
