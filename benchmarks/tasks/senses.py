"""All-words disambiguation."""

from functools import partial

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


METHODS = ("pagerank", "vectors", "first", "lesk")
TASKS = [
    Task(
        "senses",
        "Word senses",
        {"F1": [Contender(method, partial(disambiguate, method=method)) for method in METHODS]},
        word_vectors,
        ratio=None,
    )
]
