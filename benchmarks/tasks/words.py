"""Splitting English into words and sentences, and lemmas."""

from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made_of_lines, raw_corpus, read_lines
from benchmarks.treebanks import paragraphs, read_treebank, span_f1

TREEBANK = DATA / "segmentation" / "en_ewt-ud-test.conllu.gz"


def sample(lines: int):
    return made_of_lines(
        f"enwiki-AB.{lines}.txt", lambda: read_lines(raw_corpus("enwiki-AB"))[:lines]
    )


def firth_words():
    import firth

    return partial(firth.words, threads=THREADS)


def nltk_words():
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer().tokenize_sents


def moses_words():
    from sacremoses import MosesTokenizer

    tokenize = partial(MosesTokenizer("en").tokenize, escape=False)
    return lambda texts: list(map(tokenize, texts))


def time_words(clock: Clock, make) -> Figures:
    split, sentences = make(), read_treebank(TREEBANK)
    found = split([sentence.text for sentence in sentences])
    # NLTK respells quotation marks.
    found = [[word.replace("``", '"').replace("''", '"') for word in row] for row in found]
    reference = [[word.replace("''", '"') for word in sentence.words] for sentence in sentences]
    if make is firth_words:
        split([sentence.text for sentence in sentences] * 10)  # Compile.
    path = sample(25_000)
    texts = read_lines(path)
    with clock:
        rows = split(texts)
    assert len(rows) == len(texts)
    return {"MB/s": path.stat().st_size / 1e6 / clock.seconds, "F1": span_f1(found, reference)}


def firth_sentences():
    import firth

    return firth.sentences


def punkt_sentences():
    import nltk

    return nltk.data.load("tokenizers/punkt/english.pickle").tokenize


def pysbd_sentences():
    import pysbd

    return pysbd.Segmenter().segment


def sentencex_sentences():
    import sentencex

    return lambda text: [sentence for sentence in sentencex.segment("en", text) if sentence.strip()]


def time_sentences(clock: Clock, make) -> Figures:
    split, reference = make(), paragraphs(read_treebank(TREEBANK))
    found = [split(" ".join(paragraph)) for paragraph in reference]
    texts = read_lines(sample(2000))
    with clock:
        list(map(split, texts))
    return {"F1": span_f1(found, reference)}


def firth_lemmas():
    import firth

    return firth.lemmatize


def simplemma_lemmas():
    import simplemma

    return lambda words: [simplemma.lemmatize(word, "en") for word in words]


def time_lemmas(clock: Clock, make) -> Figures:
    lemmatize, sentences = make(), read_treebank(TREEBANK)
    lemmatize(["loading"])
    with clock:
        found = [lemma for sentence in sentences for lemma in lemmatize(sentence.words)]
    reference = [lemma for sentence in sentences for lemma in sentence.lemmas]
    return {"Accuracy": sum(map(str.__eq__, found, reference)) / len(reference)}


TASKS = [
    Task(
        "words",
        "Words, sentences and lemmas",
        {
            "words": [
                Contender("firth", partial(time_words, make=firth_words), runs=3),
                Contender("NLTK", partial(time_words, make=nltk_words)),
                Contender("sacremoses", partial(time_words, make=moses_words), ("sacremoses",)),
            ],
            "sentences": [
                Contender("firth", partial(time_sentences, make=firth_sentences), runs=3),
                Contender("Punkt", partial(time_sentences, make=punkt_sentences), ("nltk==3.8.1",)),
                Contender("pysbd", partial(time_sentences, make=pysbd_sentences), ("pysbd",)),
                Contender(
                    "sentencex", partial(time_sentences, make=sentencex_sentences), ("sentencex",)
                ),
            ],
            "lemmas": [
                Contender("firth", partial(time_lemmas, make=firth_lemmas), runs=3),
                Contender("simplemma", partial(time_lemmas, make=simplemma_lemmas), runs=3),
            ],
        },
        lambda: [sample(2000), sample(25_000)],
    )
]
