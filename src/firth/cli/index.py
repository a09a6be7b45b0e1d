"""`firth index`."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from dataclasses import replace as with_changes
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from firth.cli.corpus_options import (
    CorpusOptions,
    RawOptions,
    StopWordsOption,
    Where,
    conditions,
    listed_stop_words,
)
from firth.cli.options import Count, Output, Source, Threads
from firth.cli.output import JsonFlag, TextTable, print_text, render, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError
from firth.io.files import Location, check_writable
from firth.io.kinds import check_output
from firth.io.locks import locked
from firth.search.settings import (
    BM25_KIND,
    DEFAULT_WEIGHT,
    VECTOR_KIND,
    BM25Settings,
    IndexSettings,
)

if TYPE_CHECKING:
    from firth.search.bm25 import BM25
    from firth.search.index import Hit
    from firth.search.vector_search import VectorSearch

WordsOption = Annotated[
    str | None,
    Parameter(
        help="A word rule, such as `default` for no stems, `stem:spanish` or a segmenter's file. "
        "If none is given, words are found in all the forms of their language."
    ),
]
VectorsOption = Annotated[str | None, Parameter(metavar="MODEL")]

_RUN_DEPTH = 1000

app = App(name="index")


@options_from(BM25Settings, omit="words language stop_words bigrams fields keep_texts")
class IndexOptions(SettingOptions):
    pass


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _SearchOptions(CorpusOptions):
    words: WordsOption = None  # type: ignore[assignment]


@app.command(sort_key=0)
def build(
    *corpus: Source,
    output: Output,
    keep: tuple[str, ...] | None = None,
    no_texts: bool = False,
    vectors: VectorsOption = None,
    no_bm25: bool = False,
    weight: float = DEFAULT_WEIGHT,
    stop_words: StopWordsOption = str(BM25Settings.stop_words),
    settings: IndexOptions = IndexOptions(),
    reading: _SearchOptions = _SearchOptions(),
) -> None:
    """Index documents for search by their words, and with --vectors by their meaning.

    Parameters
    ----------
    output
        The index to write.
    keep
        A field to show with hits and to filter by. Repeat it for more.
    no_texts
        Leave the texts out of the index. It is smaller, and shows no snippets.
    vectors
        Word vectors, a sentence model's folder or hub name, or a `.npy` file of a row a document.
    no_bm25
        Search by the vectors alone.
    weight
        The share of the vectors in a score, from 0 to 1.
    """
    from firth.search.bm25 import BM25

    if vectors is None and (no_bm25 or weight != DEFAULT_WEIGHT):
        raise InputError("--no-bm25 and --weight need --vectors")
    documents = with_changes(reading, words=reading.words or "default").open(list(corpus))
    inputs = [*documents.locations, stop_words, *filter(None, [vectors])]
    try:
        check_output(output, inputs, kind=BM25_KIND)
    except InputError:
        check_output(output, inputs, kind=VECTOR_KIND)
    words = BM25(
        words=reading.words,
        stop_words=listed_stop_words(stop_words),
        fields=keep or (),
        keep_texts=not no_texts,
        progress=True,
        **settings.given(),
    )
    index: Any = words
    if vectors is not None:
        from firth.search.vector_search import VectorSearch

        shared = {setting.name: getattr(words, setting.name) for setting in fields(IndexSettings)}
        index = VectorSearch(_model(vectors), not no_bm25 and words, weight=weight, **shared)
    if not index.fit(documents, **_rows(vectors)).size_:
        raise InputError("the corpus is empty: it has no documents")
    _save(index, output)


@app.command(sort_key=2)
def add(
    index: str,
    /,
    *corpus: Source,
    replace: bool = False,
    vectors: VectorsOption = None,
    reading: RawOptions = RawOptions(),
) -> None:
    """Add documents to an index, by default from the same fields as its first ones.

    Parameters
    ----------
    index
        The index to change.
    replace
        Let a document replace one with the same id.
    vectors
        A `.npy` file of a row a document, or the model if the index could not keep it.
    """
    with _changing(index, reading.open(list(corpus)).locations):
        model = _load(index, vectors).set_params(progress=True)
        documents = model.snapshot_.schema.later_corpus(
            lambda field, id_field: with_changes(
                reading, field=reading.field or field, id_field=reading.id_field or id_field
            ).open(list(corpus))
        )
        _save(model.add(documents, replace=replace, **_rows(vectors)), index)


@app.command(sort_key=3)
def remove(index: str, /, *ids: str) -> None:
    """Remove documents from an index.

    Parameters
    ----------
    index
        The index to change.
    ids
        The documents' ids.
    """
    if not ids:
        raise InputError("name at least one id: firth index remove INDEX ID...")
    with _changing(index):
        _save(model := _load(index).remove(ids), index)
    if model.keeps_traces:
        print(f"`firth index compact {index}` erases them from the file.", file=sys.stderr)


@app.command(sort_key=4)
def compact(index: str, /) -> None:
    """Rewrite an index, which leaves no trace of removed documents.

    Parameters
    ----------
    index
        The index to rewrite.
    """
    with _changing(index):
        _save(_load(index), index, compact=True)


@app.command(sort_key=1)
def search(
    index: str,
    /,
    *query: str,
    k: Count = 10,
    where: Where = None,
    queries: str | None = None,
    query_field: str | None = None,
    judgements: Annotated[str | None, Parameter(name=["--judgements", "--qrels"])] = None,
    run: str | None = None,
    weight: float | None = None,
    exact: bool = False,
    vectors: VectorsOption = None,
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Find documents, or score the index on queries with known answers.

    Parameters
    ----------
    index
        A file from `firth index build`.
    query
        The words of one query.
    k
        How many documents to list, or the cut-off for the scores.
    where
        Search only documents with FIELD=VALUE. Repeat it to allow more values or test more fields.
    queries
        A file of queries: records with an id and a text, or lines, whose numbers are their ids.
    query_field
        The field of those records with the text, if not `text`.
    judgements
        Relevance judgements in TREC's or BEIR's layout. Prints nDCG, MAP, recall and MRR.
    run
        Write each query's best 1,000 documents to this file, in TREC's format.
    weight
        The share of the vectors in a score, if not the index's own.
    exact
        Compare the vectors of all documents, also in an index of 100,000 or more.
    vectors
        A `.npy` file of a row a query, or the model if the index could not keep it.
    """
    from firth.cli.trec import read_queries, run_queries, show_scores, write_run

    if bool(query) == bool(queries):
        raise InputError("give either the words of a query, or a file of them with --queries")
    if (judgements or run) and not queries:
        raise InputError("--judgements and --run need --queries, whose ids they go by")
    if run:
        check_output(run, filter(None, [index, queries, judgements]))
    model = _load(index, vectors).set_params(threads=threads)
    options: dict[str, Any] = {"where": conditions(where or ())} | _rows(vectors)
    if weight is not None:
        if model.KIND != VECTOR_KIND:
            raise InputError(f"{index} has no vectors to weigh: build it with --vectors")
        model.set_params(weight=weight)
    if model.KIND == VECTOR_KIND:
        options["exact"] = exact
    texts = read_queries(queries, query_field) if queries else {"": " ".join(query)}
    if judgements or run:
        found = run_queries(model, texts, max(k, _RUN_DEPTH), options)
        if judgements:
            show_scores(model, found, judgements, k, json)
        if run:
            write_run(found, run)
        return
    hits = dict(zip(texts, model.find_batch(list(texts.values()), k, **options), strict=True))
    if json:
        records = {name: [hit._asdict() for hit in row] for name, row in hits.items()}
        show(records if queries else records[""], as_json=True)
    elif not any(hits.values()):
        print(_why_nothing(model, options["where"]), file=sys.stderr)
    else:
        print_text(render(_table(hits, bool(queries))))


def _changing(location: str, inputs: Iterable[Location] = ()) -> AbstractContextManager[None]:
    """Hold this from loading an index to saving it, or another run's change would be lost."""
    check_writable(location, inputs)
    return locked(location)


def _model(vectors: str | None) -> str | None:
    return None if vectors is None or vectors.lower().endswith(".npy") else vectors


def _rows(vectors: str | None) -> dict[str, Any]:
    """The keyword that passes on rows which the user has computed."""
    if vectors is None or _model(vectors):
        return {}
    import numpy as np

    from firth.io.streams import reading_errors

    with reading_errors(vectors):
        return {"vectors": np.lib.format.open_memmap(Path(vectors).expanduser(), "r")}


def _load(location: str, vectors: str | None = None) -> "BM25 | VectorSearch":
    from firth.search.loading import load_index

    index = load_index(location, _model(vectors))
    if vectors and index.KIND != VECTOR_KIND:
        raise InputError(f"{location} has no vectors: build it with --vectors")
    return index


def _save(index: "BM25 | VectorSearch", location: str, compact: bool = False) -> None:
    index.save(location, compact=compact)
    print(f"Saved {location}, with {index.size_:,} documents.", file=sys.stderr)


def _why_nothing(index: "BM25 | VectorSearch", where: dict[str, list[str]]) -> str:
    from firth.corpus.fields import listing

    for name, values in where.items():
        if not any(mask.any() for mask in index.snapshot_.allowed({name: values})):
            known = listing(dict.fromkeys(map(str, index.values(name))))
            return f"No document has {listing(values)} as its {name}, whose values are {known}."
    return "No document matches."


def _table(hits: dict[str, list["Hit"]], names_queries: bool) -> TextTable:
    rows = [(name, hit) for name, row in hits.items() for hit in row]
    first = rows[0][1]
    kept = slice(0 if names_queries else 1, -1 if first.snippet is None else None)
    values = [
        [name, str(hit.id), hit.score, *map(_shown, hit.fields.values()), hit.snippet][kept]
        for name, hit in rows
    ]
    return TextTable(["query", "id", "score", *first.fields, "text"][kept], values)


def _shown(value: object) -> str | None:
    return None if value is None else str(value)
