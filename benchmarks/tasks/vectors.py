"""Loading, querying and scoring vectors, and the time that commands take to answer."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import ROOT, Clock, Contender, Figures, Task
from benchmarks.inputs import made, prepared_corpus
from benchmarks.quality import ANALOGY_WORDS, keyed_vectors


def model() -> Path:
    def write(path: Path) -> None:
        import firth

        firth.train(firth.Corpus(prepared_corpus(), words="whitespace"), "cbow").save(path)

    return made("model.firth", write)


def loaded():
    import firth

    return firth.Vectors.load(model())


def text_model() -> Path:
    return made("model.vec", lambda path: loaded().save(path))


def load_with_firth(clock: Clock) -> None:
    import firth

    firth.Vectors.load(text_model())  # Compile.
    with clock:
        firth.Vectors.load(text_model())


def load_with_gensim(clock: Clock) -> None:
    from gensim.models import KeyedVectors

    with clock:
        KeyedVectors.load_word2vec_format(text_model())


def analogies(clock: Clock, program: str) -> Figures:
    from gensim.test.utils import datapath

    from firth import evaluate_vectors

    vectors, questions = loaded(), datapath("questions-words.txt")
    keyed = keyed_vectors(vectors.words, vectors.matrix)
    with clock:
        if program == "firth":
            (score,) = evaluate_vectors(vectors, questions, restrict=ANALOGY_WORDS).values()
            return {"Accuracy": f"{score['accuracy']:.5f}"}
        accuracy, _ = keyed.evaluate_word_analogies(questions, restrict_vocab=ANALOGY_WORDS)
        return {"Accuracy": f"{accuracy:.5f}"}


def neighbours(clock: Clock, program: str) -> None:
    vectors = loaded()
    keyed, queries = keyed_vectors(vectors.words, vectors.matrix), vectors.words[:5000]
    with clock:
        if program == "firth":
            vectors.most_similar_batch(queries)
        else:
            for word in queries:
                keyed.most_similar(word)


def one_by_one(clock: Clock, program: str, question: str, most: int | None = None) -> None:
    vectors = loaded().shrink(max_words=most)
    keyed, words = keyed_vectors(vectors.words, vectors.matrix), vectors.words[:2000]
    ask = {
        ("firth", "neighbours"): vectors.most_similar,
        ("gensim", "neighbours"): keyed.most_similar,
        ("firth", "3cosmul"): partial(vectors.analogy, "man", "king", method="3cosmul"),
        ("gensim", "3cosmul"): lambda word: keyed.most_similar_cosmul(["king", word], ["man"]),
    }[program, question]
    with clock:
        for word in words:
            ask(word)


def binary_model() -> Path:
    return made("model.bin", lambda path: loaded().save(path))


def load_binary(clock: Clock, program: str) -> None:
    from gensim.models import KeyedVectors

    from firth import Vectors

    with clock:
        if program == "firth":
            Vectors.load(binary_model())
        else:
            KeyedVectors.load_word2vec_format(binary_model(), binary=True)


def fasttext_model() -> Path:
    """With fastText's 2,000,000 buckets. Speed does not depend on their rows, which are random."""

    def write(path: Path) -> None:
        import numpy as np

        from firth.vectors import NGrams

        vectors, buckets = loaded(), 2_000_000
        rows = np.random.default_rng(0).random((buckets, vectors.dim), np.float32)
        ngrams = NGrams(3, 6, buckets, np.arange(buckets), rows)
        vectors.with_matrix(vectors.matrix, ngrams, {}).save(path, "fasttext")

    return made("model.fasttext.bin", write)


def open_fasttext(clock: Clock, program: str) -> None:
    import fasttext

    from firth import Vectors

    Vectors.load(path := fasttext_model(), limit=1)  # Compile.
    with clock:
        (Vectors.load if program == "firth" else fasttext.load_model)(str(path))


def unseen_words(clock: Clock, program: str, together: bool) -> None:
    import fasttext

    from firth import Vectors

    words = [f"{word}ishly" for word in loaded().words[:20_000]]
    if program == "firth":
        look_up = Vectors.load(fasttext_model()).__getitem__
    else:
        look_up = fasttext.load_model(str(fasttext_model())).get_word_vector
    look_up(words[0])
    with clock:
        look_up(words) if together and program == "firth" else list(map(look_up, words))


def command(clock: Clock, line: str, cold: bool = False) -> None:
    files = {"MODEL": model(), "LICENSE": ROOT / "LICENSE"}
    arguments = [files.get(word, word) for word in line.split()]
    with tempfile.TemporaryDirectory() as folder, clock:
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        program = [sys.executable, "-m", "firth", *arguments]
        subprocess.run(program, check=True, capture_output=True, cwd=folder, env=environment)


def both(run, peer: str = "gensim") -> list[Contender]:
    return [Contender(name, partial(run, program=name)) for name in ("firth", peer)]


TASKS = [
    Task(
        "vectors",
        "Loading, querying and scoring vectors",
        {
            "Load word2vec text": [
                Contender("firth", load_with_firth),
                Contender("gensim", load_with_gensim),
            ],
            "Score analogies": both(analogies),
            "Neighbours of 5,000 words": both(neighbours),
        },
        text_model,
    ),
    Task(
        "queries",
        "Single queries",
        {
            "Load word2vec binary": both(load_binary),
            "Neighbours, 2,000 calls": both(partial(one_by_one, question="neighbours")),
            "3CosMul, 2,000 calls": both(partial(one_by_one, question="3cosmul")),
            "Neighbours among 5,000 words, 2,000 calls": both(
                partial(one_by_one, question="neighbours", most=5000)
            ),
            "Open a fastText .bin of 860 MB": both(open_fasttext, "fastText"),
            "Unseen words, 20,000 calls": both(partial(unseen_words, together=False), "fastText"),
            "20,000 unseen words at once": both(partial(unseen_words, together=True), "fastText"),
        },
        lambda: (binary_model(), fasttext_model()),
    ),
    Task(
        "commands",
        "Commands, start-up included",
        {
            "Queries": [
                Contender(f"`firth {line}`", partial(command, line=line), runs=5)
                for line in ("--help", "similar MODEL paris")
            ],
            "With cached kernels": [
                Contender(f"`firth {line}`", partial(command, line=line), runs=5)
                for line in ("text stats LICENSE", "train LICENSE -o out.firth")
            ],
            "First compile": [Contender("`firth demo`", partial(command, line="demo", cold=True))],
        },
        model,
        ratio=None,
    ),
]
