"""Large indexes beside tantivy, hybrid search beside NumPy, and the quality of its ranking."""

import json
import lzma
import random
import re
import shutil
import statistics
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.harness import THREADS, WORK, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made, made_of_lines, raw_corpus, read_lines, zipf_corpus
from benchmarks.tasks.distillation import distilled
from benchmarks.tasks.documents import cranfield

TANTIVY = ("tantivy==0.27.0",)
SENTENCES, QUERIES, QUERY_WORDS, HYBRID_QUERIES = 2_000_000, 2000, 8, 100
GENERATED_MILLIONS = 180


def sentences() -> Path:
    def lines():
        for part in ("AA", "AB", "AC"):
            for line in read_lines(raw_corpus(f"enwiki-{part}")):
                yield from (f"{each}\n" for each in re.split(r"(?<=[.!?;]) ", line.strip()))

    return made_of_lines("wiki-sentences.txt", lambda: islice(lines(), SENTENCES))


def queries(without_stop_words: bool = False) -> list[str]:
    """Words that are drawn from one sentence."""

    def lines():
        from firth.text.stop_words import stop_set

        draw, dropped = random.Random(0), stop_set("english") if without_stop_words else ()
        long = [line for line in read_lines(sentences()) if len(line) > 100]
        for line in draw.choices(long, k=QUERIES):
            words = draw.choices(re.findall(r"[^\W_]+", line.lower()), k=QUERY_WORDS)
            yield " ".join([word for word in words if word not in dropped] or words) + "\n"

    return read_lines(made_of_lines(f"index-queries-{without_stop_words}.txt", lines))


def query_speeds(search) -> Figures:
    bare, whole = queries(True), queries()[:500]
    search(bare[:20])
    passes = {"Queries a second": bare, "Second pass": bare, "With stop words": whole}
    return {
        name: len(asked) / timeit.timeit(partial(search, asked), number=1)
        for name, asked in passes.items()
    }


def firth_index(clock: Clock) -> Figures:
    import firth

    def add(path: Path) -> None:
        firth.BM25.load(path).add(["One more sentence."]).save(path)

    path = WORK / "sentences.index"
    firth.BM25().fit(queries()).save(path)  # Load the kernels.
    add(path)
    with clock:
        firth.BM25(threads=THREADS).fit(firth.Corpus(sentences())).save(path)
    megabytes, index = path.stat().st_size / 1e6, firth.BM25.load(path).set_params(threads=THREADS)
    return {
        "Index MB": megabytes,
        **query_speeds(index.search),
        "Adding one, ms": 1000 * statistics.median(timeit.repeat(partial(add, path), number=1)),
    }


def tantivy_index(clock: Clock) -> Figures:
    import tantivy

    def add(texts) -> None:
        writer = tantivy.Index(schema, str(folder)).writer(1_000_000_000, THREADS)
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()

    def answer(query: str) -> None:
        searcher.search(index.parse_query(query, ["text"]), 10, count=False)

    def answer_all(texts: list[str]) -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(answer, texts))

    shutil.rmtree(folder := WORK / "tantivy", ignore_errors=True)
    folder.mkdir()
    builder = tantivy.SchemaBuilder()
    schema = builder.add_text_field("text", tokenizer_name="en_stem", index_option="freq").build()
    with clock, sentences().open(encoding="utf-8") as lines:
        add(lines)
    index = tantivy.Index(schema, str(folder))
    searcher, add_one = index.searcher(), partial(add, ["One more sentence."])
    return {
        "Index MB": sum(file.stat().st_size for file in folder.iterdir()) / 1e6,
        **query_speeds(answer_all),
        "Adding one, ms": 1000 * statistics.median(timeit.repeat(add_one, number=1)),
    }


def generated() -> Path:
    """Nine million lines of twenty words."""

    def write(path: Path) -> None:
        import numpy as np

        text = np.fromfile(zipf_corpus(GENERATED_MILLIONS), np.uint8)
        for start in range(0, len(text), 1 << 24):
            block = text[start : start + (1 << 24)]
            ends = np.flatnonzero(block <= ord(" "))
            block[ends], block[ends[19::20]] = ord(" "), ord("\n")
        text.tofile(path)

    return made("generated-documents.txt", write)


def within_budget(clock: Clock, memory: str) -> Figures:
    import firth

    index, path = firth.BM25(memory=memory, threads=THREADS), WORK / "generated.index"
    with clock:
        index.fit(firth.Corpus(generated())).save(path)
    return {"Documents": index.size_, "Index MB": path.stat().st_size / 1e6}


def hybrid_index() -> Path:
    def write(path: Path) -> None:
        import firth

        texts = read_lines(sentences())[:1_000_000]
        firth.VectorSearch(distilled(), bm25=True, memory="1GB").fit(texts).save(path)

    return made("hybrid.index", write)


def unseen_sentences() -> list[str]:
    def lines() -> list[str]:
        later = [line for line in read_lines(sentences())[1_000_000:] if 40 < len(line) < 120]
        return random.Random(0).sample(later, HYBRID_QUERIES)

    return read_lines(made_of_lines("hybrid-queries.txt", lines))


def hybrid_firth(clock: Clock, weight: float | None = None) -> Figures:
    import firth

    index, asked = firth.load_index(hybrid_index()), unseen_sentences()
    index.set_params(threads=THREADS, weight=weight or index.weight)
    exact = index.search(asked, exact=True)[0].tolist()
    index.find("Load the kernels.")
    with clock:
        found = [[hit.id for hit in index.find(query)] for query in asked]
    shared = [len({*ours} & {*best}) / 10 for ours, best in zip(found, exact, strict=True)]
    return {"Of the exact top ten": statistics.fmean(shared)}


def hybrid_numpy(clock: Clock) -> None:
    import numpy as np

    import firth

    index = firth.load_index(hybrid_index())
    rows, asked = index.vectors(), index.encoder_.transform(unseen_sentences())
    with clock:
        for query in asked:
            np.argpartition(rows @ query, -10)


def snippets(clock: Clock, size: int) -> None:
    import firth

    with raw_corpus().open(encoding="utf-8") as file:
        index = firth.BM25(keep_texts=True).fit([file.read(size)])
    index.find("anarchism")
    with clock:
        for _ in range(1000):
            index.find("political philosophy of the state")


def scifact() -> tuple[list[str], list[str], dict[str, dict[str, int]]]:
    """As `cranfield`."""
    import firth

    folder = DATA / "retrieval" / "scifact"
    documents = list(firth.Corpus(folder / "corpus.*", field=["title", "text"]).documents())
    claims = list(firth.Corpus(folder / "queries.*").documents())
    places = {str(document.id): str(at) for at, document in enumerate(documents)}
    known = firth.read_judgements(next(folder.rglob("*.tsv*")))
    judgements = {
        str(at): {places[name]: grade for name, grade in known[str(claim.id)].items()}
        for at, claim in enumerate(claims)
        if str(claim.id) in known
    }
    return [each.text for each in documents], [each.text for each in claims], judgements


def xquad(language: str) -> tuple[list[str], list[str], dict[str, dict[str, int]]]:
    """As `cranfield`. A question's own paragraph is its answer."""
    with lzma.open(DATA / "retrieval" / "xquad" / f"xquad.{language}.json.xz") as file:
        paragraphs = [each for topic in json.load(file)["data"] for each in topic["paragraphs"]]
    asked = [(at, qa["question"]) for at, each in enumerate(paragraphs) for qa in each["qas"]]
    judgements = {str(number): {str(at): 1} for number, (at, _) in enumerate(asked)}
    return [each["context"] for each in paragraphs], [text for _, text in asked], judgements


COLLECTIONS = {
    "SciFact": scifact,
    "Cranfield": cranfield,
    "XQuAD English": partial(xquad, "en"),
    "XQuAD Russian": partial(xquad, "ru"),
}


def trained(collection: str) -> Path:
    def write(path: Path) -> None:
        import firth

        firth.train(COLLECTIONS[collection]()[0], threads=THREADS).save(path)

    return made(f"vectors of {collection}.firth", write)


def ranking(clock: Clock, encoder, bm25: bool = True) -> Figures:
    """`encoder` gives one for a collection's name."""
    import firth

    figures: Figures = {}
    with clock:
        for name, read in COLLECTIONS.items():
            texts, asked, judgements = read()
            index = firth.VectorSearch(encoder(name), bm25) if encoder else firth.BM25()
            rows = zip(*(part.tolist() for part in index.fit(texts).search(asked)), strict=True)
            run = {query: dict(zip(*row, strict=True)) for query, row in enumerate(rows)}
            figures[name] = firth.score_run(run, judgements)["ndcg@10"]
    return figures


TASKS = [
    Task(
        "index",
        "A large index",
        {
            "2M sentences": [
                Contender("firth", firth_index, runs=3),
                Contender("tantivy", tantivy_index, TANTIVY),
            ]
        },
        lambda: (queries(), queries(True)),
    ),
    Task(
        "index-memory",
        "An index within a budget",
        {"9M generated": [Contender("memory 2GB", partial(within_budget, memory="2GB"))]},
        generated,
        ratio=None,
    ),
    Task(
        "hybrid",
        "Hybrid search",
        {
            "1M sentences": [
                Contender("firth", hybrid_firth),
                Contender("firth, weight 1", partial(hybrid_firth, weight=1)),
                Contender("NumPy", hybrid_numpy),
            ]
        },
        lambda: (hybrid_index(), unseen_sentences()),
    ),
    Task(
        "snippets",
        "Snippets",
        {
            name: [Contender("firth", partial(snippets, size=size))]
            for name, size in {"10 kB": 10**4, "600 kB": 6 * 10**5, "60 MB": 6 * 10**7}.items()
        },
        raw_corpus,
        ratio=None,
    ),
    Task(
        "ranking",
        "Ranking by words and meaning",
        {
            "words alone": [Contender("BM25", partial(ranking, encoder=None))],
            **{
                name: [
                    Contender("hybrid", partial(ranking, encoder=encoder)),
                    Contender("vectors alone", partial(ranking, encoder=encoder, bm25=False)),
                ]
                for name, encoder in {
                    "distilled from Wikipedia": lambda _: distilled(),
                    "vectors of the corpus": trained,
                }.items()
            },
        },
        lambda: (distilled(), *map(trained, COLLECTIONS)),
        timed=False,
    ),
]
