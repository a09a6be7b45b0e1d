"""Morphemes beside Morfessor, a dictionary's gain, and what a small update keeps."""

import lzma
from collections import Counter
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made_of_lines, read_lines
from benchmarks.tasks.recipe import english_quality, prepare_english, prepared, sample, spanish
from benchmarks.tasks.word2vec import train_firth

WORDS = 2_000_000
CORPORA = {
    "eng": partial(sample, "Wikipedia", WORDS),
    "spa": partial(made_of_lines, "Spanish-2M.txt", lambda: prepared(read_lines(spanish()), WORDS)),
}


def morpheme_quality(language: str, split) -> Figures:
    """Overlap with every tenth word's morphemes, which SIGMORPHON gives in dictionary form."""
    with lzma.open(DATA / "morphology" / f"{language}.word.dev.tsv.xz", "rt") as file:
        entries = [line.lower().split("\t") for line in file][::10]
    right = found = wanted = 0
    for word, morphemes, *_ in entries:
        ours, theirs = Counter(split(word)), Counter(morphemes.strip().split(" @@"))
        right += (ours & theirs).total()
        found += ours.total()
        wanted += theirs.total()
    return {
        "Precision": right / found,
        "Recall": right / wanted,
        "F1": 2 * right / (found + wanted),
    }


def morphemes_of_firth(clock: Clock, language: str) -> Figures:
    return morpheme_quality(language, train_firth(clock, CORPORA[language](), None).morphemes)


def morphemes_of_morfessor(clock: Clock, language: str) -> Figures:
    import random

    import morfessor

    random.seed(0)
    counts = Counter(word for line in read_lines(CORPORA[language]()) for word in line.split())
    model = morfessor.BaselineModel()
    with clock:
        model.load_data([(1, word) for word, count in counts.items() if count >= 5])
        model.train_batch()
    return morpheme_quality(language, lambda word: model.viterbi_segment(word)[0])


def with_wordnet(clock: Clock, is_used: bool) -> Figures:
    import firth

    corpus = firth.Corpus(CORPORA["eng"](), words="whitespace")
    dictionary = firth.WordNet() if is_used else None
    with clock:
        vectors = firth.train(corpus, dictionary=dictionary, threads=THREADS)
    return english_quality(vectors.words, vectors.matrix)


def update(clock: Clock, method: str | None) -> Figures:
    """The share of the first 3,000 words' ten neighbours that 300 of the documents leave."""
    import firth

    old = train_firth(Clock(), CORPORA["eng"](), method)
    with clock:
        new = firth.train(read_lines(CORPORA["eng"]())[:300], method, start=old, threads=THREADS)
    before, after = (model.nearest(old.words[:3000])[0].tolist() for model in (old, new))
    kept = sum(len({*one} & {*other}) for one, other in zip(before, after, strict=True))
    return {"Neighbours kept": kept / 30_000}


def prepare() -> None:
    prepare_english()
    for corpus in CORPORA.values():
        corpus()


TASKS = [
    Task(
        "morphemes",
        "Morphemes",
        {
            case: [
                Contender("firth", partial(morphemes_of_firth, language=language)),
                Contender(
                    "Morfessor",
                    partial(morphemes_of_morfessor, language=language),
                    needs=("Morfessor==2.0.6",),
                ),
            ]
            for case, language in [("English", "eng"), ("Spanish", "spa")]
        },
        prepare,
        ratio=None,
    ),
    Task(
        "dictionary",
        "Training with a dictionary",
        {
            "Default recipe": [
                Contender("alone", partial(with_wordnet, is_used=False), runs=3),
                Contender("with WordNet", partial(with_wordnet, is_used=True), runs=3),
            ]
        },
        prepare,
        timed=False,
    ),
    Task(
        "update",
        "Going on from a model",
        {
            "300 documents": [
                Contender(name, partial(update, method=method))
                for name, method in [("default recipe", None), ("`cbow`", "cbow")]
            ]
        },
        prepare,
        timed=False,
    ),
]
