"""TF-IDF and BM25, on the lines of the raw corpus, and retrieval quality on Cranfield."""

import gzip
import lzma
import random
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, raw_corpus, read_lines

QUERIES, QUERY_WORDS, SINGLE_QUERIES = 10_000, 8, 1000
CRANFIELD = DATA / "retrieval" / "cranfield"
QUESTIONS = CRANFIELD / "cran.qry"
RUSSIAN_BYTES = 10_000_000


def tfidf_firth(clock: Clock, lines: int | None, from_file: bool, **settings) -> Figures:
    import firth

    model = firth.Tfidf(words="sklearn", threads=THREADS, **settings)
    model.fit_transform(firth.Corpus(QUESTIONS) if from_file else read_lines(QUESTIONS))  # Compile.
    texts = firth.Corpus(raw_corpus()) if from_file else read_lines(raw_corpus())[:lines]
    return measured(clock, model, texts)


def tfidf_sklearn(clock: Clock, lines: int | None, from_file: bool, **settings) -> Figures:
    from sklearn.feature_extraction.text import TfidfVectorizer

    with raw_corpus().open(encoding="utf-8") as file:
        texts = file if from_file else read_lines(raw_corpus())[:lines]
        return measured(clock, TfidfVectorizer(**settings), texts)


def measured(clock: Clock, model, texts) -> Figures:
    import psutil

    before = psutil.Process().memory_info().rss / 1e6
    with clock:
        matrix = model.fit_transform(texts)
    return {"Added MB": (clock.peak_mb or before) - before, "Cells": matrix.nnz}


class FirthIndex:
    def __init__(self, texts: list[str] | Path, stems: bool = True) -> None:
        import firth

        settings = {} if stems else {"words": "default", "stop_words": "english"}
        self.model = firth.BM25(threads=THREADS, **settings).fit(texts)

    def search(self, queries: list[str], k: int = 10):
        return self.model.search(queries, k)


class Bm25sIndex:
    def __init__(
        self, texts: list[str] | Path, stems: bool = True, language: str = "english"
    ) -> None:
        import bm25s
        import Stemmer

        texts = read_lines(texts) if isinstance(texts, Path) else texts
        stemmer = Stemmer.Stemmer(language) if stems else None
        self.tokenize = partial(
            bm25s.tokenize, stopwords=language, stemmer=stemmer, show_progress=False
        )
        self.model = bm25s.BM25(backend="numba")
        self.model.index(self.tokenize(texts), show_progress=False)

    def search(self, queries: list[str], k: int = 10):
        threads = THREADS if len(queries) > 1 else 1
        tokens = self.tokenize(queries)
        return self.model.retrieve(tokens, k=k, n_threads=threads, show_progress=False)


def sample_queries(texts: list[str]) -> list[str]:
    """Words that are drawn from one line, stop words and all."""
    generator = random.Random(0)
    lines = generator.choices([text for text in texts if len(text) > 200], k=QUERIES)
    return [" ".join(generator.choices(line.split(), k=QUERY_WORDS)) for line in lines]


def cranfield() -> tuple[list[str], list[str], dict[str, dict[str, int]]]:
    """Titles with abstracts, queries, and grades from 1 to 4 (the best) by position."""

    def texts(content: str) -> list[str]:
        records = re.split(r"(?m)^\.I \d+\s*$", content)[1:]
        return [
            " ".join(re.findall(r"(?ms)^\.[TW]\s*$(.*?)(?=^\.[A-Z]\s*$|\Z)", r)) for r in records
        ]

    judgements: dict[str, dict[str, int]] = {}
    for line in read_lines(CRANFIELD / "cranqrel"):
        query, document, grade = map(int, line.split())
        if grade > 0:
            judgements.setdefault(str(query - 1), {})[str(document - 1)] = 5 - grade
    documents = gzip.decompress((CRANFIELD / "cran.all.1400.gz").read_bytes()).decode()
    return texts(documents), texts(QUESTIONS.read_text()), judgements


def search(clock: Clock, kind: type, stems: bool = True, from_file: bool = False) -> Figures:
    from firth.evaluate.retrieval import score_run

    abstracts, questions, judgements = cranfield()
    small = kind(abstracts, stems)  # This compiles, too.
    small.search(questions[:1])
    kind(QUESTIONS, stems)
    rows = zip(*(part.tolist() for part in small.search(questions)), strict=True)
    run = {query: dict(zip(*row, strict=True)) for query, row in enumerate(rows)}

    texts = read_lines(raw_corpus())
    queries, batch, single = sample_queries(texts), Clock(), Clock()
    with clock:
        index = kind(raw_corpus() if from_file else texts, stems)
    with batch:
        index.search(queries)
    with single:
        for query in queries[:SINGLE_QUERIES]:
            index.search([query])
    return {
        "Queries a second": QUERIES / batch.seconds,
        "One at a time": SINGLE_QUERIES / single.seconds,
        "Cranfield nDCG@10": score_run(run, judgements)["ndcg@10"],
    }


def russian_prose() -> list[str]:
    with lzma.open(DATA / "corpora" / "ru-prose.txt.xz") as file:
        return [line.decode() for line in file.readlines(RUSSIAN_BYTES) if line.strip()]


def index_russian(clock: Clock, build: Callable[[list[str]], object]) -> Figures:
    texts = russian_prose()
    build(texts[:1000])  # Compile.
    with clock:
        build(texts)
    return {}


def tfidf_case(lines: int | None = None, most: int = 1, from_file: bool = False) -> list[Contender]:
    source = {"lines": lines, "from_file": from_file}
    return [
        Contender("firth", partial(tfidf_firth, **source, ngrams=most), runs=3),
        Contender("scikit-learn", partial(tfidf_sklearn, **source, ngram_range=(1, most))),
    ]


def bm25_case(**options: bool) -> list[Contender]:
    return [
        Contender("firth", partial(search, kind=FirthIndex, **options), runs=3),
        Contender("bm25s", partial(search, kind=Bm25sIndex, **options)),
    ]


TASKS = [
    Task(
        "tfidf",
        "TF-IDF",
        {
            "words": tfidf_case(),
            "words, from a file": tfidf_case(from_file=True),
            "words, 2,000 lines": tfidf_case(2000),
            "words and pairs, 50,000 lines": tfidf_case(50_000, 2),
        },
        raw_corpus,
    ),
    Task(
        "bm25",
        "BM25",
        {
            "stems": bm25_case(),
            "stems, from a file": bm25_case(from_file=True),
            "no stems": bm25_case(stems=False),
            "Russian, 10 MB": [
                Contender("firth", partial(index_russian, build=FirthIndex), runs=3),
                Contender(
                    "bm25s", partial(index_russian, build=partial(Bm25sIndex, language="russian"))
                ),
            ],
        },
        raw_corpus,
    ),
]
