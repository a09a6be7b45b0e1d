"""Labelled texts for the classifier's benchmarks, and the scikit-learn pipelines to beat."""

import csv
import gzip
import json
import lzma
import os
import random
from collections import defaultdict
from pathlib import Path

from benchmarks.inputs import DATA, prepared_corpus, read_lines

NLTK_CORPORA = Path(os.environ.get("NLTK_DATA", Path.home() / "nltk_data"), "corpora")

Example = tuple[str, str]
"""A label and a text."""
Parts = dict[str, list[Example]]


def sst(kind: str) -> Parts:
    def part(name: str) -> list[Example]:
        path = DATA / "classification" / "sst" / f"stsa.{kind}.{name}.gz"
        with gzip.open(path, "rt", encoding="utf-8", errors="replace") as file:
            return [(line[0], line[2:]) for line in file]

    return {name: part(name) for name in ("train", "dev", "test")}


def trec() -> Parts:
    def part(name: str) -> list[Example]:
        lines = (NLTK_CORPORA / "qc" / f"{name}.txt").read_text("latin-1").splitlines()
        return [(line.partition(":")[0], line.partition(" ")[2]) for line in lines if line]

    train = shuffled(part("train"))
    return {"train": train[500:], "dev": train[:500], "test": part("test")}


def ag_news() -> Parts:
    path = DATA / "classification" / "ag_news" / "test.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = shuffled([(label, f"{title} {text}") for label, title, text in csv.reader(file)])
    return {"train": rows[:5320], "dev": rows[5320:6080], "test": rows[6080:]}


def clinc(kind: str) -> Parts:
    """`oos_val` and `oos_test` have texts that are out of scope: no label fits them."""
    path = DATA / "classification" / "clinc150" / f"data_{kind}.json.xz"
    parts = json.loads(lzma.decompress(path.read_bytes()))
    parts["dev"] = parts.pop("val")
    return {name: [(label, text) for text, label in rows] for name, rows in parts.items()}


def reuters() -> Parts:
    """The stories with one topic, which has from 1 to 2,840 of them."""
    parts, folder = defaultdict(list), NLTK_CORPORA / "reuters"
    for name, *labels in map(str.split, (folder / "cats.txt").read_text().splitlines()):
        if len(labels) == 1:
            part = "test" if name.startswith("test") else "train"
            parts[part].append((labels[0], (folder / name).read_text("latin-1")))
    return parts


def movie_reviews() -> Parts:
    """Whole reviews, of about 750 words."""
    files = sorted((NLTK_CORPORA / "movie_reviews").glob("*/*.txt"))
    rows = shuffled([(file.parent.name, file.read_text("latin-1")) for file in files])
    return {"train": rows[:1000], "test": rows[1000:]}


def xquad(language: str) -> Parts:
    """Questions, labelled by which of 48 articles they ask about. A paragraph's stay together."""
    path = DATA / "retrieval" / "xquad" / f"xquad.{language}.json.xz"
    parts = defaultdict(list)
    for label, article in enumerate(json.loads(lzma.decompress(path.read_bytes()))["data"]):
        for at, paragraph in enumerate(article["paragraphs"]):
            rows = [(str(label), item["question"]) for item in paragraph["qas"]]
            parts["test" if at % 2 else "train"] += rows
    return parts


def made_up(labels: int) -> Parts:
    """Texts of 9 common words, and 3 of their label's 6, which other labels may have too."""
    generator = random.Random(0)
    words = ["".join(generator.choices("aeioubdfgklmnprst", k=6)) for _ in range(21_000)]
    own = [generator.sample(words[1000:], 6) for _ in range(labels)]

    def row(label: int) -> Example:
        text = generator.choices(words[:1000], k=9) + generator.sample(own[label], 3)
        return str(label), " ".join(generator.sample(text, len(text)))

    rows = [row(at % labels) for at in range(52_000)]
    return {"train": rows[:50_000], "test": rows[50_000:]}


def wikipedia() -> Parts:
    """Paragraphs, labelled by which tenth of the corpus they are from."""
    lines = read_lines(prepared_corpus())
    rows = shuffled([(str(10 * at // len(lines)), line) for at, line in enumerate(lines)])
    return {"train": rows[50_000:], "test": rows[:50_000]}


def shuffled(rows: list[Example]) -> list[Example]:
    random.Random(0).shuffle(rows)
    return rows


def few(rows: list[Example], count: int, seed: int) -> list[Example]:
    """So many random texts of each label."""
    by_label, generator = defaultdict(list), random.Random(seed)
    for row in rows:
        by_label[row[0]].append(row)
    return [row for group in by_label.values() for row in generator.sample(group, count)]


def thinned(rows: list[Example], label: str, share: float) -> list[Example]:
    """With only so many texts of one label that they are this share of all."""
    others = [row for row in rows if row[0] != label]
    count = round(len(others) * share / (1 - share))
    return others + [row for row in rows if row[0] == label][:count]


def pipeline(program: str):
    """Sublinear TF-IDF of words, pairs and character n-grams, under a balanced linear model."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    model = {"LinearSVC": LinearSVC, "LogisticRegression": LogisticRegression}[program]
    return make_pipeline(features, model(class_weight="balanced"))
