"""Sentence vectors for a list of lines, beside model2vec and fastText."""

from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Task
from benchmarks.inputs import made, made_of_lines, prepared_corpus, raw_corpus, read_lines

LINES = 50_000


def static_model() -> Path:
    """Of the shape of potion-base-8M. Speed does not depend on the numbers, so they are random."""

    def write(path: Path) -> None:
        import numpy as np
        from model2vec import StaticModel
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_pretrained("google-bert/bert-base-uncased")
        table = np.random.default_rng(0).random((tokenizer.get_vocab_size(), 256), np.float32)
        StaticModel(table, tokenizer, normalize=True).save_pretrained(path)

    return made("static-model", write)


def fasttext_model() -> Path:
    """Untrained, and with no n-grams, which is fastText at its fastest."""

    def write(path: Path) -> None:
        import fasttext

        text = made_of_lines("sentences.txt", lambda: read_lines(prepared_corpus())[:LINES])
        settings = {"maxn": 0, "bucket": 0, "ws": 1, "neg": 1, "t": 1e-9, "epoch": 1}
        fasttext.train_unsupervised(str(text), thread=THREADS, verbose=0, **settings).save_model(
            str(path)
        )

    return made("sentences.bin", write)


def timed(clock: Clock, load, corpus) -> None:
    texts = [line.rstrip("\n") for line in read_lines(corpus())[:LINES]]
    load()(["Warm up, in café style."] * 5000)
    encode = load()
    encode(["a"])
    with clock:
        encode(texts)


def our_static():
    import firth

    return firth.Model2Vec.load(static_model()).set_params(threads=THREADS).transform


def their_static():
    from model2vec import StaticModel

    return StaticModel.from_pretrained(static_model()).encode


def short_texts() -> Path:
    """The first ten words of each line."""

    def lines():
        return (" ".join(line.split()[:10]) + "\n" for line in read_lines(raw_corpus())[:LINES])

    return made_of_lines("short-texts.txt", lines)


def in_batches(load):
    encode = load()
    return lambda texts: [encode(texts[at : at + 64]) for at in range(0, len(texts), 64)]


def our_mean():
    import firth

    return firth.SentenceVectors(
        firth.Vectors.load(fasttext_model()), "mean", threads=THREADS
    ).transform


def their_mean():
    import fasttext
    import numpy as np

    model = fasttext.load_model(str(fasttext_model()))
    return lambda texts: np.array([model.get_sentence_vector(text) for text in texts])


def contenders(corpus, **loaders) -> list[Contender]:
    return [
        Contender(name, partial(timed, load=load, corpus=corpus), runs=3)
        for name, load in loaders.items()
    ]


TASKS = [
    Task(
        "sentence-vectors",
        "Sentence vectors",
        {
            "tokens, dim 256": contenders(raw_corpus, firth=our_static, model2vec=their_static),
            "tokens, short texts": contenders(
                short_texts, firth=our_static, model2vec=their_static
            ),
            "tokens, batches of 64 short texts": contenders(
                short_texts,
                firth=partial(in_batches, our_static),
                model2vec=partial(in_batches, their_static),
            ),
            "words, dim 100": contenders(prepared_corpus, firth=our_mean, fastText=their_mean),
        },
        lambda: (static_model(), fasttext_model(), short_texts()),
    )
]
