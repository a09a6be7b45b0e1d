"""All-words disambiguation."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made, prepared_corpus

SETS = {
    "senseval2": "SE2",
    "senseval3": "SE3",
    "semeval2007": "SE07",
    "semeval2013": "SE13",
    "semeval2015": "SE15",
    "all": "All",
}


def word_vectors():
    import firth

    def write(path) -> None:
        corpus = firth.Corpus(prepared_corpus(), words="whitespace")
        firth.train(corpus, "skipgram", threads=THREADS).save(path)

    return firth.Vectors.load(made("senses.skipgram.firth", write))


def disambiguate(clock: Clock, method: str) -> Figures:
    import firth

    vectors = word_vectors() if method == "vectors" else None
    chooser = firth.Disambiguator(method, vectors=vectors, threads=THREADS)
    chooser.disambiguate("The river bank")  # Compile.
    with clock:
        scores = chooser.evaluate(DATA / "wsd/ALL.data.xml.gz", DATA / "wsd/ALL.gold.key.txt")
    return {column: 100 * scores[name].f1 for name, column in SETS.items()}


def nltk_data() -> Path:
    """The installed WordNet, laid out as NLTK's own copy is."""
    import nltk

    import firth

    def write(path: Path) -> None:
        wordnet, folder = firth.WordNet(), path / "corpora" / "wordnet"
        folder.mkdir(parents=True)
        nltk.data.path.append(str(wordnet.path.parent))
        for name in wordnet.reader.fileids():
            (folder / name).write_text(wordnet.reader.open(name).read(), "utf-8", newline="")

    return made("nltk_data", write)


def look_up(clock: Clock, program: str, question: str) -> None:
    os.environ["NLTK_DATA"] = str(nltk_data())
    arguments = {
        ("firth", "senses"): ["-m", "firth", "senses", "bass"],
        ("firth", "compare"): ["-m", "firth", "senses", "compare", "dog.n.01", "cat.n.01"],
        ("NLTK", "senses"): ["-c", f"{NLTK}; [s.definition() for s in w.synsets('bass')]"],
        ("NLTK", "compare"): [
            "-c",
            f"{NLTK}; w.synset('dog.n.01').lch_similarity(w.synset('cat.n.01'))",
        ],
    }[program, question]
    with clock:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


NLTK = "from nltk.corpus import wordnet as w"
METHODS = ("pagerank", "vectors", "first", "lesk")
TASKS = [
    Task(
        "senses",
        "Word senses",
        {"F1": [Contender(method, partial(disambiguate, method=method)) for method in METHODS]},
        word_vectors,
        ratio=None,
    ),
    Task(
        "wordnet",
        "WordNet",
        {
            f"`firth senses {line}`": [
                Contender(name, partial(look_up, program=name, question=question))
                for name in ("firth", "NLTK")
            ]
            for question, line in {"senses": "bass", "compare": "compare"}.items()
        },
        nltk_data,
    ),
]
