"""Evaluation, translation and meaning shift, on our own vectors of Wikipedia."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made, raw_corpus, read_lines

INTRINSIC = ["similarity", "analogy", "categorization", "outliers", "qvec", "cognitive"]
TRAINING_WORDS, TEST_WORDS = 5000, 1500
SWAPPED = {"church": "energy", "cells": "film", "bird": "treaty"}
SWAPPED |= {second: first for first, second in SWAPPED.items()}
MERGED = {"river": "music", "acid": "king", "software": "island"}


def model(part: str) -> Path:
    def write(path: Path) -> None:
        import firth

        firth.train(raw_corpus(part), "skipgram", subsample=1e-4, window=8).save(path)

    return made(f"{part}.skipgram.firth", write)


def evaluation(clock: Clock, paths: list[str]) -> Figures:
    import json

    command = [sys.executable, "-m", "firth", "evaluate", model("enwiki-AA"), "--json", "--on"]
    with clock:
        done = subprocess.run(
            [*command, *(DATA / p for p in paths)], check=True, capture_output=True
        )
    (scores,) = json.loads(done.stdout).values()
    return {"Benchmarks": len(scores)}


def translation(clock: Clock, supervised: bool, refine: int) -> Figures:
    """MUSE's split: the first 5,000 English words to learn from, and the next 1,500 to test on."""
    import firth
    from firth.vectors.dictionaries import read_dictionary

    english, spanish = (firth.Vectors.load(model(f"{code}wiki-AA")) for code in ("en", "es"))
    pairs = read_dictionary(DATA / "crosslingual" / "muse-en-es.dict.gz")
    ranks = {word: rank for rank, word in enumerate(dict(pairs))}
    training = [pair for pair in pairs if ranks[pair[0]] < TRAINING_WORDS]
    test = [pair for pair in pairs if 0 <= ranks[pair[0]] - TRAINING_WORDS < TEST_WORDS]
    with clock:
        alignment = firth.align(english, spanish, training if supervised else None, refine=refine)
        precision = alignment.precision(test)
    return {"Covered": precision.covered, "CSLS": precision.csls, "Cosine": precision.cosine}


def shift(clock: Clock, planted: dict[str, str]) -> Figures:
    """Alternate lines of 15 MB are the two groups. In the second, some words replace others."""
    import re

    import firth

    lines = read_lines(raw_corpus())[:34_000]
    later = [
        re.sub(r"\w+", lambda m: planted.get(m[0].lower(), m[0]), line) for line in lines[1::2]
    ]
    firth.train(lines[:100], "skipgram")  # Compile.
    with clock:
        result = firth.meaning_shift({"before": lines[::2], "after": later}, threads=THREADS)
    changed = {word.word for word in result.changed}
    return {
        "Tested": len(result.words),
        "Swapped": f"{len(changed & set(SWAPPED))} of {len(planted.keys() & SWAPPED.keys())}",
        "Merged": f"{len(changed & set(MERGED.values()))} of {len(planted.keys() & MERGED.keys())}",
        "Others": len(changed - set(planted.values())),
    }


def models() -> list[Path]:
    return [model("enwiki-AA"), model("eswiki-AA")]


EWT = [f"segmentation/en_ewt-ud-{part}.conllu.gz" for part in ("train", "test")]
SST = [f"classification/sst/stsa.binary.{part}.gz" for part in ("train", "test")]

TASKS = [
    Task(
        "evaluate",
        "Evaluation",
        {
            case: [Contender("firth evaluate", partial(evaluation, paths=paths))]
            for case, paths in {"intrinsic": INTRINSIC, "SST-2": SST, "EWT tagging": EWT}.items()
        },
        partial(model, "enwiki-AA"),
        ratio=None,
    ),
    Task(
        "align",
        "Translation",
        {
            case: [
                Contender(f"refine={n}", partial(translation, supervised=supervised, refine=n))
                for n in (0, 5)
            ]
            for case, supervised in {"dictionary": True, "shared words": False}.items()
        },
        models,
        ratio=None,
    ),
    Task(
        "shift",
        "Meaning shift",
        {
            f"{len(planted)} planted": [Contender("firth", partial(shift, planted=planted))]
            for planted in ({}, SWAPPED | MERGED)
        },
        raw_corpus,
        ratio=None,
    ),
]
