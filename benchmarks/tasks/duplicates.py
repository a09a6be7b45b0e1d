"""Near-duplicates, from a file of raw text, beside rensa and FastSketchLSH."""

import json
import random
import re
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import made, made_of_lines, raw_corpus, read_lines
from benchmarks.tasks.index import sentences

PEERS = ("rensa==0.5.0", "fastsketchlsh==1.0.1")
HASHES, BANDS, PLANTED = 128, 16, 2000


def shingles(text: str, size: int) -> list[str]:
    """As the peers' users make them. Punctuation stays, since dropping it would take longer."""
    words = text.lower().split()
    if size == 1:
        return words
    grams = zip(*(words[start:] for start in range(size)), strict=False)
    return list(map(" ".join, grams)) or [" ".join(words)]


def planted(size: int) -> Path:
    """The raw corpus, and then changed copies of paragraphs with a Jaccard near .9 or under .6."""

    def write(path: Path) -> None:
        lines, draw = read_lines(raw_corpus()), random.Random(0)
        plain = (at for at, line in enumerate(lines) if re.fullmatch(r"[A-Za-z ,.\n]{300,}", line))
        chosen = list({lines[at]: at for at in plain}.values())
        draw.shuffle(chosen)
        pairs: dict[str, list[tuple[int, int]]] = {"near": [], "far": []}
        for at in chosen:
            kind, low, high = ("near", 0.9, 0.92) if at % 2 else ("far", 0.55, 0.599)
            words, own = lines[at].split(), set(shingles(lines[at], size))
            for place in reversed(range(len(words))):
                words[place] = f"x{draw.randrange(10**9)}"
                other = set(shingles(" ".join(words), size))
                if (jaccard := len(own & other) / len(own | other)) <= high:
                    break
            if jaccard >= low and len(pairs[kind]) < PLANTED:
                pairs[kind].append((at, len(lines)))
                lines.append(" ".join(words) + "\n")
        path.mkdir(exist_ok=True)
        (path / "text.txt").write_text("".join(lines), "utf-8")
        (path / "pairs.json").write_text(json.dumps(pairs))

    return made(f"planted-{size}", write)


def flagged(clock: Clock, find, path: Path, size: int):
    """Which documents are duplicates, and the memory that it took to tell."""
    import psutil

    with raw_corpus().open(encoding="utf-8") as file:
        find(made_of_lines("first-paragraphs.txt", lambda: islice(file, 2000)), size)
    before = psutil.Process().memory_info().rss
    with clock:
        flags = find(path, size)
    return flags, {"Added bytes a document": (1e6 * (clock.peak_mb or 0) - before) / len(flags)}


def measured(clock: Clock, find, size: int) -> Figures:
    flags, figures = flagged(clock, find, planted(size) / "text.txt", size)
    pairs = json.loads((planted(size) / "pairs.json").read_text())
    for kind, name in {"near": "Found at .9", "far": "Reported under .6"}.items():
        figures[name] = f"{sum(flags[copy] for _, copy in pairs[kind]):,} of {len(pairs[kind]):,}"
    return figures


def with_firth(path: Path, size: int):
    import numpy as np

    import firth

    firsts = firth.near_duplicates(path, ngrams=size, threads=THREADS)
    return firsts != np.arange(len(firsts))


def token_batches(path: Path, size: int):
    with path.open(encoding="utf-8", newline="\n") as file:
        while lines := list(islice(file, 500)):
            yield [shingles(line, size) for line in lines]


def with_rensa(path: Path, size: int, method: str):
    from rensa import RMinHash, RMinHashLSH

    token_sets = (tokens for batch in token_batches(path, size) for tokens in batch)
    matrix = getattr(RMinHash, method)(token_sets, HASHES, 0)
    return RMinHashLSH(0.8, HASHES, BANDS).query_duplicate_flags_matrix_one_shot(matrix)


def with_fastsketch(path: Path, size: int):
    import numpy as np
    from FastSketchLSH import LSH, FastSimilaritySketch

    sketch = partial(FastSimilaritySketch(size=HASHES).batch, num_threads=THREADS)
    matrix = np.concatenate(list(map(sketch, token_batches(path, size))))
    return LSH(HASHES, BANDS, num_threads=THREADS).insert_and_query_duplicates(matrix).astype(bool)


def many_sentences(clock: Clock) -> Figures:
    return flagged(clock, with_firth, sentences(), 5)[1]


def contenders(size: int) -> list[Contender]:
    peers = {
        "rensa": partial(with_rensa, method="digest_matrix_from_token_sets"),
        "rensa, sampling": partial(with_rensa, method="digest_matrix_from_token_sets_rho"),
        "FastSketchLSH": with_fastsketch,
    }
    run = partial(measured, size=size)
    return [
        Contender("firth", partial(run, find=with_firth), runs=3),
        *(Contender(name, partial(run, find=f), (*PEERS, "psutil")) for name, f in peers.items()),
    ]


TASKS = [
    Task(
        "duplicates",
        "Near-duplicates",
        {
            "paragraphs, 5-grams": contenders(5),
            "paragraphs, words": contenders(1),
            "2M sentences, 5-grams": [Contender("firth", many_sentences)],
        },
        lambda: (planted(5), planted(1), sentences()),
    )
]
