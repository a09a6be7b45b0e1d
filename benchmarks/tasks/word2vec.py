"""Skip-gram and CBOW, from a file to vectors."""

from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task, unmapped_memory
from benchmarks.inputs import prepared_corpus, zipf_corpus
from benchmarks.quality import vector_quality

TITLES = {"skipgram": "Skip-gram", "cbow": "CBOW"}


def train_firth(clock: Clock, path, method: str, **settings):
    import firth

    settings = {"threads": THREADS} | settings
    firth.train([" ".join(map(str, range(2000)))] * 5, method, **settings)  # Compile.
    with clock:
        return firth.train(firth.Corpus(path, words="whitespace"), method, **settings)


def with_firth(clock: Clock, method: str, **settings) -> Figures:
    vectors = train_firth(clock, prepared_corpus(), method, **settings)
    return vector_quality(vectors.words, vectors.matrix)


def with_gensim(clock: Clock, method: str, dim: int = 100) -> Figures:
    from gensim.models import Word2Vec

    path, skipgram = str(prepared_corpus()), int(method == "skipgram")
    with clock:
        vectors = Word2Vec(corpus_file=path, sg=skipgram, vector_size=dim, workers=THREADS).wv
    return vector_quality(vectors.index_to_key, vectors.vectors)


def at_scale(clock: Clock, millions: int) -> Figures:
    samples = unmapped_memory()
    vectors = train_firth(clock, zipf_corpus(millions), "skipgram", epochs=1)
    return {"Unmapped MB": max(samples) / 1e6, "Words": len(vectors)}


def against_gensim(method: str, dim: int) -> Task:
    contenders = [
        Contender("firth", partial(with_firth, method=method, dim=dim), runs=3),
        Contender("gensim", partial(with_gensim, method=method, dim=dim)),
    ]
    case = f"{TITLES[method]}, dim {dim}"
    return Task(f"{method}-{dim}", case, {case: contenders}, prepared_corpus)


TASKS = [
    *(against_gensim(method, dim) for dim in (100, 300) for method in TITLES),
    Task(
        "threads",
        "Quality at any number of threads",
        {
            method: [
                Contender(f"threads={n}", partial(with_firth, method=method, threads=n))
                for n in (1, 8, 16, 64)
            ]
            for method in TITLES
        },
        prepared_corpus,
        timed=False,
    ),
    Task(
        "scale",
        "Ten times the corpus",
        {"skipgram": [Contender(f"{n}M tokens", partial(at_scale, millions=n)) for n in (10, 100)]},
        lambda: [zipf_corpus(n) for n in (10, 100)],
        ratio="Time",
    ),
]
