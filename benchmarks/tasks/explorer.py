"""How soon the explorer's page is usable, and how fast it answers and draws."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from benchmarks.harness import Clock, Contender, Figures, Task
from benchmarks.inputs import made, raw_corpus, read_lines
from benchmarks.tasks.documents import sample_queries
from benchmarks.tasks.vectors import model as trained_model

WORDS, DIM, DOCUMENTS, QUERIES, FRAMES = 400_000, 300, 100_000, 100, 120

_HAS_MAP_AND = """(selector) => document.querySelector(selector) !== null
  && /PCA|t-SNE/.test(document.querySelector(".status").textContent)"""
_PAN = """async (frames) => {
  const canvas = document.querySelector("canvas");
  for (let frame = 0; frame < frames; frame++) {
    const key = frame % 8 < 4 ? "ArrowLeft" : "ArrowRight";
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await new Promise(requestAnimationFrame);
  }
}"""


def large_model() -> Path:
    def write(path: Path) -> None:
        import numpy as np

        import firth

        random = np.random.default_rng(0)
        matrix = random.standard_normal((WORDS, DIM), np.float32)
        matrix += random.standard_normal((200, DIM), np.float32)[random.integers(200, size=WORDS)]
        words, counts = [f"word{i}" for i in range(WORDS)], 10**8 // np.arange(1, WORDS + 1)
        firth.Vectors(words, matrix, counts=counts, rule="default").save(path)

    return made("large.firth", write)


def large_index() -> Path:
    def write(path: Path) -> None:
        import firth

        texts = [line for line in read_lines(raw_corpus()) if len(line) > 200][:DOCUMENTS]
        records = [{"text": text, "words": len(text.split())} for text in texts]
        index = firth.VectorSearch(trained_model(), bm25=True, fields=["words"], keep_texts=True)
        index.fit(firth.Corpus.from_texts(records, field="text")).save(path)

    return made("large.index", write)


@contextmanager
def command(model: Path, clock: Clock) -> Iterator[str]:
    import psutil

    arguments = [sys.executable, "-m", "firth", "explore", model, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
            clock.peak_mb = psutil.Process(process.pid).memory_info().rss / 1e6
        finally:
            process.terminate()


@contextmanager
def browser_page() -> Iterator:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1440, "height": 900})


def ask(url: str, question: str) -> dict:
    with build_opener(ProxyHandler({})).open(f"{url}api/{question}") as response:
        return json.load(response)


def opening(clock: Clock, file: Callable[[], Path], state: str, answer: str) -> Figures:
    """`answer` selects what the page shows for the `state` in its address."""
    with browser_page() as page, ExitStack() as running, clock:
        started = time.perf_counter()
        page.goto(f"{running.enter_context(command(file(), clock))}#{state}")
        page.wait_for_function(_HAS_MAP_AND, arg=answer)
        unclustered = time.perf_counter() - started
        page.wait_for_function(_HAS_MAP_AND, arg=".legend")
    return {"Seconds without clusters": unclustered}


opening_model = partial(opening, file=large_model, state="word=word7", answer=".words")
opening_index = partial(opening, file=large_index, state="query=roman+army", answer=".hits mark")


def searches(clock: Clock) -> Figures:
    """As on the page, where the first ones meet the map's t-SNE."""
    texts = sample_queries(read_lines(raw_corpus()))[:QUERIES]
    with command(large_index(), clock) as url:
        ask(url, "document_groups")
        ask(url, "document_tsne")
        questions = (urlencode({"query": text, "where": "words=50.."}) for text in texts)
        return answer_times(clock, url, [f"search?{question}" for question in questions])


def answer_times(clock: Clock, url: str, questions: list[str]) -> Figures:
    times = []
    with clock:
        for question in questions:
            started = time.perf_counter()
            ask(url, question)
            times.append(1000 * (time.perf_counter() - started))
    return {"Median ms": statistics.median(times), "Slowest ms": max(times)}


def queries(clock: Clock, during_tsne: bool) -> Figures:
    with command(large_model(), clock) as url:
        ask(url, "map")
        while during_tsne and not ask(url, "tsne?size=30000")["progress"]:
            time.sleep(0.2)
        return answer_times(clock, url, [f"neighbours?word=word{n * 3989}" for n in range(QUERIES)])


def panning(clock: Clock) -> Figures:
    with browser_page() as page, command(large_model(), clock) as url:
        page.goto(f"{url}#projection=pca&size=100000")
        page.wait_for_selector(".legend")
        with clock:
            page.evaluate(_PAN, FRAMES)
    return {"Frames a second": FRAMES / clock.seconds}


def tsne(clock: Clock) -> Figures:
    import numpy as np
    from scipy.spatial import KDTree

    import firth

    with command(trained_model(), clock) as url:
        ask(url, "map")
        with clock:
            while (report := ask(url, "tsne"))["state"] != "done":
                time.sleep(0.5)
    points = np.column_stack([report["x"], report["y"]])
    vectors = firth.Vectors.load(trained_model(), limit=len(points))
    true, shown = vectors.nearest(vectors.words)[0].tolist(), KDTree(points).query(points, 11)[1]
    kept = [len(set(row) & set(near)) for row, near in zip(true, shown.tolist(), strict=True)]
    return {"Neighbours kept": np.mean(kept) / 10}


TASKS = [
    Task(
        "explorer",
        "The explorer",
        {
            "From the command to a usable page": [Contender("firth", opening_model, runs=3)],
            f"{QUERIES} neighbour queries": [
                Contender("firth", partial(queries, during_tsne=False)),
                Contender("firth, during t-SNE", partial(queries, during_tsne=True)),
            ],
            "Panning 100,000 words": [Contender("firth", panning)],
        },
        large_model,
        ratio=None,
    ),
    Task(
        "explorer-documents",
        "The explorer's documents",
        {
            "From the command to a usable page": [Contender("firth", opening_index, runs=3)],
            f"{QUERIES} filtered searches": [Contender("firth, during t-SNE", searches)],
        },
        large_index,
        ratio=None,
    ),
    Task(
        "explorer-tsne",
        "The explorer's t-SNE",
        {"10,000 words": [Contender("firth", tsne)]},
        trained_model,
        ratio=None,
    ),
]
