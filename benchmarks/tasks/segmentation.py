"""Segmenting Chinese and Japanese."""

import unicodedata
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, WORK, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made, peoples_daily, peoples_daily_tagged, read_lines
from benchmarks.treebanks import span_f1

UD = DATA / "segmentation"
CRFSUITE = ("python-crfsuite",)


def daily(held_out: bool) -> list[list[str]]:
    """The last tenth of the lines, or the rest."""
    lines = read_lines(peoples_daily_tagged())
    sentences = [[token.rpartition("/")[0] for token in line.split()] for line in lines]
    cut = len(sentences) * 9 // 10
    return sentences[cut:] if held_out else sentences[:cut]


def treebank(name: str) -> list[list[str]]:
    import gzip

    with gzip.open(UD / name, "rt", encoding="utf-8") as file:
        blocks = [block.split("\n") for block in file.read().strip().split("\n\n")]
    return [[line.split("\t")[1] for line in block if line[0] != "#"] for block in blocks]


SETS = {
    "People's Daily": lambda: (daily(False), daily(True)),
    "UD Chinese": lambda: (
        treebank("zh_ud1-simplified-train.conll.gz"),
        treebank("zh_gsdsimp-ud-test.conllu.gz"),
    ),
    "UD Japanese": lambda: (
        treebank("ja_gsd-ud-dev.conllu.gz"),
        treebank("ja_gsd-ud-test.conllu.gz"),
    ),
}


def train_firth(clock: Clock, name: str, method: str = "crf") -> Figures:
    import firth

    training, test = SETS[name]()

    def fit(sentences: list[list[str]]):
        if method == "raw":
            return firth.learn_segmenter(list(map("".join, sentences)), threads=THREADS)
        return firth.Segmenter(method).fit(sentences)

    fit(training[:50])  # Compile.
    with clock:
        segmenter = fit(training)
    scores = segmenter.evaluate(test)
    return {"F1": scores.f1, "Unseen recall": scores.unseen_recall}


def character_vectors():
    import firth

    def write(path: Path) -> None:
        corpus = firth.Corpus(peoples_daily(), words="simple")
        firth.train(corpus, "skipgram", window=2, dim=50).save(path)

    return firth.Vectors.load(made("peoples-daily.characters.firth", write))


def train_neural(clock: Clock, method: str, has_vectors: bool = False) -> Figures:
    import firth

    (training, test), splitting = SETS["UD Chinese"](), Clock()
    vectors = character_vectors() if has_vectors else None
    segmenter = firth.Segmenter(method, vectors=vectors, threads=THREADS)
    segmenter.fit(training[:5]).segment("好")  # Compile.
    with clock:
        segmenter.fit(training)
    scores, texts = segmenter.evaluate(test), list(map("".join, training))
    with splitting:
        segmenter.segment(texts)
    speed = len("".join(texts).encode()) / 1e6 / splitting.seconds
    return {"F1": scores.f1, "Unseen recall": scores.unseen_recall, "MB/s": speed}


def crfsuite_features(text: str) -> list[list[str]]:
    c = ["^", "^", *(unicodedata.normalize("NFKC", character) for character in text), "$", "$"]
    t = [unicodedata.category(character[0]) for character in c]
    return [
        [
            *(f"a{c[i]}", f"b{c[i + 1]}", f"c{c[i + 2]}", f"d{c[i + 3]}", f"e{c[i + 4]}"),
            *(f"f{c[i]}{c[i + 1]}", f"g{c[i + 1]}{c[i + 2]}", f"h{c[i + 2]}{c[i + 3]}"),
            *(f"i{c[i + 3]}{c[i + 4]}", f"t{t[i + 1]}{t[i + 2]}{t[i + 3]}"),
        ]
        for i in range(len(text))
    ]


def fit_crfsuite(sentences: list[list[str]], path: Path, algorithm: str = "lbfgs") -> None:
    import pycrfsuite

    settings = (
        {"c2": 0.1, "max_iterations": 100} if algorithm == "lbfgs" else {"max_iterations": 10}
    )
    trainer = pycrfsuite.Trainer(algorithm, settings, verbose=False)
    for words in sentences:
        tags = "".join("S" if len(w) == 1 else f"B{'I' * (len(w) - 2)}E" for w in words)
        trainer.append(crfsuite_features("".join(words)), list(tags))
    trainer.train(str(path))


def crfsuite_segmenter(path: Path):
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))

    def segment(text: str) -> list[str]:
        tags = tagger.tag(crfsuite_features(text))
        starts = [at for at, tag in enumerate(tags) if tag in "BS" or not at]
        return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]

    return lambda texts: list(map(segment, texts))


def train_crfsuite(clock: Clock, name: str) -> Figures:
    (training, test), path = SETS[name](), WORK / "segmenter.crfsuite"
    with clock:
        fit_crfsuite(training, path)
    return {"F1": span_f1(crfsuite_segmenter(path)(map("".join, test)), test)}


def firth_crf():
    import firth

    def write(path: Path) -> None:
        firth.Segmenter().fit(daily(False)).save(path)

    segmenter = firth.Segmenter.load(made("peoples-daily.segmenter.firth", write))
    return segmenter.set_params(threads=THREADS).segment


def crfsuite_crf():
    # The passive-aggressive trainer takes a fraction of the time, and its model is as quick to run.
    fit = partial(fit_crfsuite, daily(False), algorithm="pa")
    return crfsuite_segmenter(made("peoples-daily.crfsuite", fit))


def firth_dictionary():
    from importlib.util import find_spec

    import firth

    words = Path(find_spec("jieba").origin).with_name("dict.txt")
    return firth.Segmenter.from_words(words, threads=THREADS).segment


def rjieba_dictionary():
    import rjieba

    return lambda texts: [rjieba.cut(text, False) for text in texts]


def jieba_dictionary():
    import jieba

    jieba.dt.tmp_dir = str(WORK)
    return lambda texts: [jieba.lcut(text, HMM=False) for text in texts]


def time_segmenting(clock: Clock, make) -> Figures:
    segment, reference = make(), daily(True)
    f1 = span_f1(segment(["".join(words) for words in reference]), reference)
    texts = [line.strip() for line in read_lines(peoples_daily())]
    with clock:
        rows = segment(texts)
    assert len(rows) == len(texts)
    return {"MB/s": peoples_daily().stat().st_size / 1e6 / clock.seconds, "F1": f1}


def timing(name: str, make, needs: tuple[str, ...] = (), runs: int = 1) -> Contender:
    return Contender(name, partial(time_segmenting, make=make), needs, runs)


TASKS = [
    Task(
        "segmenting",
        "Segmenting People's Daily",
        {
            "CRF": [timing("firth", firth_crf, runs=3), timing("crfsuite", crfsuite_crf, CRFSUITE)],
            "jieba's word list": [
                timing("firth", firth_dictionary, runs=3),
                timing("rjieba", rjieba_dictionary, ("rjieba",), runs=3),
                timing("jieba", jieba_dictionary),
            ],
        },
        lambda: (peoples_daily(), firth_crf()),
    ),
    Task(
        "segmenter-training",
        "Training a CRF",
        {
            name: [
                Contender("firth", partial(train_firth, name=name)),
                Contender("crfsuite", partial(train_crfsuite, name=name), CRFSUITE),
            ]
            for name in ("UD Chinese", "UD Japanese")
        },
    ),
    Task(
        "segmenter-neural",
        "The neural segmenter",
        {
            "UD Chinese": [
                Contender("crf", partial(train_neural, method="crf")),
                Contender("neural", partial(train_neural, method="neural")),
                Contender(
                    "neural, from vectors", partial(train_neural, method="neural", has_vectors=True)
                ),
            ]
        },
        character_vectors,
        ratio=None,
    ),
    Task(
        "segmenter-methods",
        "Each method of segmentation",
        {
            "People's Daily": [
                Contender(method, partial(train_firth, name="People's Daily", method=method))
                for method in ("crf", "local", "hmm", "unigram", "bigram", "raw")
            ]
        },
        peoples_daily_tagged,
        ratio=None,
    ),
]
