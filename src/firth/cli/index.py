"""`firth index`."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from firth.cli.corpus_options import CorpusOptions, conditions
from firth.cli.options import Source, Threads
from firth.cli.output import JsonFlag, TextTable, print_text, render, show
from firth.cli.setting_options import SettingOptions, options_from
from firth.cli.word_output import RawOptions
from firth.errors import InputError
from firth.io.files import Location, check_writable
from firth.io.kinds import check_output
from firth.io.locks import locked
from firth.search.settings import BM25Settings

if TYPE_CHECKING:
    from firth.search.bm25 import BM25, Hit

StopWordsOption = Annotated[
    str, Parameter(help="`english`, `english-long`, `none`, or a file of words to leave out.")
]
Where = Annotated[tuple[str, ...] | None, Parameter(metavar="FIELD=VALUE")]

_RUN_DEPTH = 1000

app = App(name="index")


@options_from(BM25Settings, omit="words language stop_words bigrams fields keep_texts")
class IndexOptions(SettingOptions):
    pass


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _StemmedOptions(CorpusOptions):
    words: str = "stem"


@app.command(sort_key=0)
def build(
    *corpus: Source,
    output: Annotated[str, Parameter(name=["-o", "--output"])],
    keep: tuple[str, ...] | None = None,
    no_texts: bool = False,
    stop_words: StopWordsOption = str(BM25Settings.stop_words),
    settings: IndexOptions = IndexOptions(),
    reading: _StemmedOptions = _StemmedOptions(),
) -> None:
    """Index documents for search by BM25.

    Parameters
    ----------
    output
        The index to write.
    keep
        A field to show with hits and to filter by. Repeat it for more.
    no_texts
        Leave the texts out of the index. It is smaller, and shows no snippets.
    """
    from firth.search.bm25 import BM25

    documents = reading.open(list(corpus))
    check_output(output, [*documents.locations, stop_words], kind="bm25")
    index = BM25(
        words=documents.words,
        stop_words=listed_stop_words(stop_words),
        fields=keep or (),
        keep_texts=not no_texts,
        progress=True,
        **settings.given(),
    ).fit(documents)
    if not index.ids_:
        raise InputError("the corpus is empty: it has no documents")
    _save(index, output)


@app.command(sort_key=2)
def add(
    index: str, /, *corpus: Source, replace: bool = False, reading: RawOptions = RawOptions()
) -> None:
    """Add documents to an index, under the index's own word rule.

    Parameters
    ----------
    index
        The index to change.
    replace
        Let a document replace one with the same id.
    """
    documents = reading.open(list(corpus))
    with _changing(index, documents.locations):
        _save(_load(index).set_params(progress=True).add(documents, replace=replace), index)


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
        _save(_load(index).remove(ids), index)


@app.command(sort_key=1)
def search(
    index: str,
    /,
    *query: str,
    k: Annotated[int, Parameter(name=["-k", "--k"])] = 10,
    where: Where = None,
    queries: str | None = None,
    query_field: str | None = None,
    judgements: Annotated[str | None, Parameter(name=["--judgements", "--qrels"])] = None,
    run: str | None = None,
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
    """
    from firth.cli.trec import read_queries, run_queries, show_scores, write_run

    if bool(query) == bool(queries):
        raise InputError("give either the words of a query, or a file of them with --queries")
    if (judgements or run) and not queries:
        raise InputError("--judgements and --run need --queries, whose ids they go by")
    if run:
        check_output(run, filter(None, [index, queries, judgements]))
    model, filters = _load(index).set_params(threads=threads), conditions(where or ())
    texts = read_queries(queries, query_field) if queries else {"": " ".join(query)}
    if judgements or run:
        found = run_queries(model, texts, max(k, _RUN_DEPTH), filters)
        if judgements:
            show_scores(model, found, judgements, k, json)
        if run:
            write_run(found, run)
        return
    hits = dict(zip(texts, model.find_batch(list(texts.values()), k, where=filters), strict=True))
    if json:
        records = {name: [hit._asdict() for hit in row] for name, row in hits.items()}
        show(records if queries else records[""], as_json=True)
    elif not any(hits.values()):
        print("No document matches.", file=sys.stderr)
    else:
        print_text(render(_table(hits, bool(queries))))


def listed_stop_words(option: str) -> str | list[str]:
    from firth.io.word_lists import read_words
    from firth.text.stop_words import names_stop_list

    if option == "auto" or names_stop_list(option):
        return option
    if not Path(option).expanduser().exists():
        raise InputError(f"--stop-words takes none, a language or a file, and {option} is neither")
    return [word for entry in read_words(option) for word in entry.split()]


def _changing(location: str, inputs: Iterable[Location] = ()) -> AbstractContextManager[None]:
    """Hold this from loading an index to saving it, or another run's change would be lost."""
    check_writable(location, inputs)
    return locked(location)


def _load(location: str) -> "BM25":
    from firth.search.bm25 import BM25

    return BM25.load(location)


def _save(index: "BM25", location: str) -> None:
    index.save(location)
    print(f"Saved {location}, with {len(index.ids_):,} documents.", file=sys.stderr)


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
