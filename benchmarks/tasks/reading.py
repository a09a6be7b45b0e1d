"""From files of each format to token ids, and how commands that read and write use two threads."""

import contextlib
import csv
import gzip
import io
import json
import operator
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.gil import gil_samples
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
LINES = {"tiny": 100, "small": SMALL_LINES, "third": 194_000, "large": None}
COMMANDS = {
    "tokenizer encode": "tokenizer encode {tokenizer} {corpus} -o {output}",
    "text stats": "text stats {corpus}",
    "text words": "text words {corpus} -o {output}",
    "text sentences": "text sentences {corpus} -o {output}",
    "index build": "index build {corpus} -o {output}",
    "classifier predict": "classifier predict {classifier} {corpus} -o {output}",
}

AMOUNTS = {"a third": ("third", 1), "all": ("large", 1), "all, twice": ("large", 2)}
"""The threads' caches of words are full only at the end of the file."""
STREAMED = {
    "`tokenizer encode`, Parquet": (COMMANDS["tokenizer encode"], "parquet"),
    "`text stats`, CSV": (COMMANDS["text stats"], "csv"),
    "`text words`, JSON Lines": (COMMANDS["text words"], "jsonl"),
    "`text sentences`, CSV to Parquet": (COMMANDS["text sentences"] + ".parquet", "csv"),
    "`classifier predict`, JSON Lines": (COMMANDS["classifier predict"], "jsonl"),
    "`Tfidf.fit`, word pairs, `max_terms=50_000`": ("", "jsonl"),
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
        texts = lines()[: LINES[size]]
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
    (
        files("jsonl", "tiny"),
        files("jsonl", "third"),
        files("csv", "third"),
        files("parquet", "third"),
    )


def scratch() -> tempfile.TemporaryDirectory:
    """In memory if possible, as a peer's result is."""
    return tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None)


def cached(paths: list[str]) -> list[str]:
    """The files, read once, so that whoever comes first does not wait for the disk."""
    for path in paths:
        with Path(path).open("rb", 0) as file:
            while file.read(1 << 20):
                pass
    return paths


def with_firth(clock: Clock, suffix: str) -> Figures:
    import firth
    from firth.corpus.shards import write_shards

    tokenizer = firth.Tokenizer.load(model_file("GPT-2"))
    for size, timing in (("small", contextlib.nullcontext()), ("large", clock)):
        paths = cached(files(suffix, size))
        with scratch() as folder, timing:
            manifest = write_shards(firth.Corpus(*paths), tokenizer, folder, threads=THREADS)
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
    paths = cached(files(suffix))
    with clock:
        rows = tokenizer.encode_files(source(paths))
    return {"Tokens": int(awkward.sum(awkward.num(rows)))}


def run_command(clock: Clock, line: str, threads: int, *corpus: str) -> None:
    from firth.cli import run

    names = {"tokenizer": model_file("GPT-2"), "classifier": classifier()}
    with scratch() as folder, contextlib.redirect_stdout(io.StringIO()), clock:
        before, after = (
            [word.format(output=f"{folder}/out", **names) for word in half.split()]
            for half in line.split("{corpus}")
        )
        assert run([*before, *corpus, *after, "--threads", str(threads)]) == 0


def command(clock: Clock, line: str, threads: int) -> Figures:
    """Start-up, such as loading a model, is what the command takes on a hundred lines."""
    sizes = "small", "tiny", "large"
    (small,), (tiny,), (large,) = (cached(files("jsonl", size)) for size in sizes)
    run_command(start_up := Clock(), line, threads, small)
    with gil_samples() as before:
        run_command(start_up, line, threads, tiny)
    with gil_samples() as samples:
        run_command(clock, line, threads, large)
    clock.seconds -= start_up.seconds
    free, held = map(operator.sub, samples, before)
    return {
        "MB/s": Path(large).stat().st_size / clock.seconds / 1e6,
        "GIL %": 100 * held / (free + held),
    }


def streamed(clock: Clock, line: str, suffix: str, size: str, times: int) -> None:
    paths = files(suffix, size) * times
    if line:
        run_command(clock, line, THREADS, *paths)
        return
    import firth

    with clock:
        firth.Tfidf(ngrams=2, max_terms=50_000, threads=THREADS).fit(firth.Corpus(*paths))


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
                Contender(label, partial(command, line=line, threads=threads), runs=3)
                for label, threads in (("2 threads", 2), ("1 thread", 1))
            ]
            for name, line in COMMANDS.items()
        },
        prepare,
        ratio="Gain",
    ),
    Task(
        "reading-memory",
        "Memory as the input grows",
        {
            name: [
                Contender(
                    label, partial(streamed, line=line, suffix=suffix, size=size, times=times)
                )
                for label, (size, times) in AMOUNTS.items()
            ]
            for name, (line, suffix) in STREAMED.items()
        },
        prepare,
        ratio=None,
    ),
]
