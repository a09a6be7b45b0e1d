"""From files of each format to token ids, and how commands that read and write use two threads."""

import contextlib
import csv
import gzip
import io
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import made, raw_corpus, read_lines
from benchmarks.tasks.encoding import model_file

FORMATS = {
    "Text": "txt",
    "JSON Lines": "jsonl",
    "gzip": "jsonl.gz",
    "zstd": "jsonl.zst",
    "Parquet": "parquet",
    "CSV": "csv",
}
PACKED_FILES = 16
SMALL_LINES = 20_000
COMMANDS = {
    "tokenizer encode": "tokenizer encode {tokenizer} {corpus} -o {output}",
    "text stats": "text stats {corpus}",
    "text words": "text words {corpus} -o {output}",
    "text sentences": "text sentences {corpus} -o {output}",
    "index build": "index build {corpus} -o {output}",
    "classifier predict": "classifier predict {classifier} {corpus} -o {output}",
}


def lines() -> list[str]:
    return [line for part in "ABC" for line in read_lines(raw_corpus(f"enwiki-A{part}"))]


def write(suffix: str, texts: list[str], path: Path) -> None:
    if suffix == "txt":
        path.write_bytes("".join(texts).encode())
        return
    rows = [
        {"id": number, "source": "wiki", "text": text[:-1]} for number, text in enumerate(texts)
    ]
    if suffix == "parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=10_000)
    elif suffix == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
    else:
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        if suffix == "jsonl.gz":
            content = gzip.compress(content, 6)
        elif suffix == "jsonl.zst":
            import pyarrow as pa

            content = pa.compress(content, "zstd", asbytes=True)
        path.write_bytes(content)


def files(suffix: str, size: str = "large") -> list[str]:
    """The documents in one file, or in several if they are compressed."""

    def fill(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        texts = lines() if size == "large" else read_lines(raw_corpus())[:SMALL_LINES]
        step = -(-len(texts) // (PACKED_FILES if "." in suffix else 1))
        for first in range(0, len(texts), step):
            write(suffix, texts[first : first + step], folder / f"{first:07}.{suffix}")

    return sorted(map(str, made(f"reading-{size}-{suffix}", fill).iterdir()))


def classifier() -> Path:
    def train(path: Path) -> None:
        import firth

        texts = read_lines(raw_corpus())[:SMALL_LINES]
        labels = [4 * number // len(texts) for number in range(len(texts))]
        firth.Classifier(epochs=1).fit(texts, labels).save(path)

    return made("reading-classifier.firth", train)


def prepare() -> None:
    model_file("GPT-2")
    classifier()
    for suffix in FORMATS.values():
        files(suffix), files(suffix, "small")


def scratch() -> tempfile.TemporaryDirectory:
    """In memory if possible, as a peer's result is."""
    return tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None)


def with_firth(clock: Clock, suffix: str) -> Figures:
    import firth
    from firth.corpus.shards import write_shards

    tokenizer = firth.Tokenizer.load(model_file("GPT-2"))
    for size, timing in (("small", contextlib.nullcontext()), ("large", clock)):
        with scratch() as folder, timing:
            corpus = firth.Corpus(*files(suffix, size))
            manifest = write_shards(corpus, tokenizer, folder, threads=THREADS)
    return {"Tokens": manifest["tokens"]}


def with_gigatoken(clock: Clock, suffix: str) -> Figures:
    import awkward
    import gigatoken

    source = {
        "txt": partial(gigatoken.TextFileSource, separator="\n"),
        "parquet": gigatoken.ParquetFileSource,
    }.get(suffix, gigatoken.JsonlFileSource)
    tokenizer = gigatoken.Tokenizer(model_file("GPT-2"))
    tokenizer.encode_files(source(files(suffix, "small")))
    with clock:
        rows = tokenizer.encode_files(source(files(suffix)))
    return {"Tokens": int(awkward.sum(awkward.num(rows)))}


def command(clock: Clock, line: str, threads: int) -> Figures:
    from firth.cli import run

    names = {"tokenizer": model_file("GPT-2"), "classifier": classifier()}
    for size, timing in (("small", contextlib.nullcontext()), ("large", clock)):
        (corpus,) = files("jsonl", size)
        with scratch() as folder, contextlib.redirect_stdout(io.StringIO()):
            words = [w.format(corpus=corpus, output=f"{folder}/out", **names) for w in line.split()]
            started = time.process_time()
            with timing:
                assert run([*words, "--threads", str(threads)]) == 0
    return {
        "MB/s": Path(corpus).stat().st_size / clock.seconds / 1e6,
        "CPU seconds": time.process_time() - started,
    }


def from_files(suffix: str) -> list[Contender]:
    peer = Contender("gigatoken", partial(with_gigatoken, suffix=suffix), ("gigatoken",), runs=3)
    ours = Contender("firth", partial(with_firth, suffix=suffix), runs=3)
    return [ours] if suffix == "csv" else [ours, peer]


TASKS = [
    Task(
        "reading",
        "From files to token ids",
        {name: from_files(suffix) for name, suffix in FORMATS.items()},
        prepare,
    ),
    Task(
        "reading-threads",
        "Commands on one thread and on two",
        {
            f"`{name}`": [
                Contender(label, partial(command, line=line, threads=threads))
                for label, threads in (("2 threads", 2), ("1 thread", 1))
            ]
            for name, line in COMMANDS.items()
        },
        prepare,
        ratio="Gain",
    ),
]
