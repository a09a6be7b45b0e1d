"""Small cases that cover firth in a few minutes, for `python -m benchmarks --against REV --quick`.

A case does its set-up and returns the work to time. Cases use public names only, so that they run
on any revision. Run as a program, this module times each case that is named on standard input.
"""

from __future__ import annotations

import re
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

import firth
from benchmarks.harness import THREADS
from benchmarks.inputs import made_of_lines, raw_corpus, read_lines
from benchmarks.labelled import sst
from benchmarks.tasks.segmentation import treebank

Work = Callable[[], object]

BATCH_LIMIT, CALL_LIMIT = 1.1, 2.0
_MIN_SECONDS = 0.25
_CALLS = 500
_LINES_A_MEGABYTE = 2200
_SIZES = (1, 2, 4, 16, 32)


@dataclass(frozen=True)
class Case:
    set_up: Callable[[], Work]
    limit: float = BATCH_LIMIT
    """The greatest ratio of new time to old that passes."""
    calls: int = 1
    """How many calls the work makes. Times are per call."""


def file(megabytes: int) -> Path:
    """About so much raw Wikipedia."""
    lines = megabytes * _LINES_A_MEGABYTE
    return made_of_lines(f"quick-{megabytes}.txt", lambda: read_lines(raw_corpus())[:lines])


def prepare() -> None:
    for megabytes in _SIZES:
        file(megabytes)


def corpus(megabytes: int, words: str = "default") -> firth.Corpus:
    return firth.Corpus(file(megabytes), words=words)


@cache
def paragraphs(megabytes: int) -> list[str]:
    return read_lines(file(megabytes))


@cache
def sentences() -> list[str]:
    """Some 30,000, cut without firth so that every revision gets the same."""
    return [sentence for text in paragraphs(4) for sentence in re.split(r"(?<=\.) ", text.strip())]


@cache
def queries() -> list[str]:
    return [" ".join(sentence.split()[:6]) for sentence in sentences()]


@cache
def segmented() -> list[list[str]]:
    return treebank("zh_ud1-simplified-train.conll.gz")


def chinese() -> list[str]:
    return list(map("".join, segmented()))


def accented() -> list[str]:
    return [sentence for sentence in sentences() if not sentence.isascii()]


@cache
def reviews() -> tuple[list[str], list[str]]:
    labels, texts = zip(*sst("binary")["train"], strict=True)
    return list(texts), list(labels)


def random_rows(count: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((count, 100), np.float32)


@cache
def vectors() -> firth.Vectors:
    found = firth.text_statistics(corpus(16)).vocabulary
    words, counts = found.words[:50_000], found.counts[:50_000]
    rule = firth.word_rule("default")
    return firth.Vectors(words, random_rows(len(words)), counts=counts, rule=rule)


@cache
def ngram_vectors() -> firth.Vectors:
    return firth.train(corpus(1), "fasttext", epochs=1, buckets=100_000)


@cache
def vectors_file(suffix: str = "firth") -> Path:
    vectors().save(path := Path(f"vectors.{suffix}"))
    return path


@cache
def tokenizer(model: str = "bpe") -> firth.Tokenizer:
    return firth.Tokenizer.train(corpus(2), model, vocab_size=8000)


@cache
def segmenter(method: str = "crf") -> firth.Segmenter:
    return firth.Segmenter(method, epochs=2).fit(segmented())


@cache
def dictionary_segmenter() -> firth.Segmenter:
    return firth.Segmenter.from_words(sorted({word for words in segmented() for word in words}))


@cache
def classifier() -> firth.Classifier:
    return firth.Classifier().fit(*reviews())


@cache
def index() -> firth.BM25:
    return firth.BM25().fit(paragraphs(16))


@cache
def tfidf() -> firth.Tfidf:
    return firth.Tfidf().fit(paragraphs(4))


def pooling(table: firth.Vectors, method: str = "mean") -> firth.SentenceVectors:
    return firth.SentenceVectors(table, method).fit(sentences()[:2000])


def model2vec() -> firth.Model2Vec:
    return firth.Model2Vec(tokenizer("wordpiece"), random_rows(tokenizer("wordpiece").vocab_size))


def vector_search() -> firth.VectorSearch:
    return firth.VectorSearch(pooling(vectors())).fit(sentences()[:10_000])


def command(*arguments: object) -> Work:
    line = [sys.executable, "-m", "firth", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL)


def training(method: str | None, megabytes: int, **settings: object) -> Work:
    return partial(firth.train, corpus(megabytes), method, threads=THREADS, **settings)


def tokenizer_training(model: str, megabytes: int) -> Work:
    return partial(firth.Tokenizer.train, corpus(megabytes), model, vocab_size=16_000)


def encoding(model: str) -> Work:
    """With a fresh tokenizer each time, since one that is used remembers its words."""
    description, texts = tokenizer(model).to_dict(), paragraphs(32)
    return lambda: firth.Tokenizer.from_dict(description).encode_batch(texts)


def one_by_one(function: Callable, inputs: Sequence, *, in_a_list: bool = False) -> Work:
    chosen = [inputs[number % len(inputs)] for number in range(_CALLS)]
    arguments = [[item] for item in chosen] if in_a_list else chosen
    return lambda: list(map(function, arguments))


batch_of_one = partial(one_by_one, in_a_list=True)

_BATCHES: dict[str, Callable[[], Work]] = {
    "train: default recipe": lambda: training(None, 1),
    "train: skip-gram": lambda: training("skipgram", 4, epochs=1),
    "train: CBOW": lambda: training("cbow", 16, epochs=1),
    "train: fastText": lambda: training("fasttext", 2, epochs=1, buckets=100_000),
    "train: GloVe": lambda: training("glove", 2, epochs=2),
    "train: SVD": lambda: training("svd", 1),
    "count: words": lambda: partial(firth.text_statistics, corpus(32)),
    "count: stems": lambda: partial(firth.text_statistics, corpus(16, "stem")),
    "count: English words": lambda: partial(firth.text_statistics, corpus(16, "english")),
    "count: phrases": lambda: partial(firth.Phrases(passes=2).fit, corpus(16)),
    "count: co-occurrence": lambda: partial(firth.cooccurrence, corpus(16), min_count=5),
    "tfidf: fit": lambda: partial(firth.Tfidf().fit_transform, paragraphs(16)),
    "tfidf: fit, 2-grams": lambda: partial(firth.Tfidf(ngrams=2).fit_transform, paragraphs(4)),
    "tfidf: transform": lambda: partial(tfidf().transform, paragraphs(16)),
    "bm25: build": lambda: partial(firth.BM25().fit, paragraphs(16)),
    "bm25: queries": lambda: partial(index().search, queries()[:10_000]),
    "topics: fit": lambda: partial(firth.LDA(20, 2).fit, paragraphs(2)),
    "words: batch": lambda: partial(firth.words, paragraphs(4)),
    "sentences: batch": lambda: partial(firth.sentences, paragraphs(16)),
    "segment: train": lambda: partial(firth.Segmenter(epochs=5).fit, segmented()),
    "segment: CRF": lambda: partial(segmenter().segment, chinese() * 10),
    "segment: word list": lambda: partial(dictionary_segmenter().segment, chinese() * 10),
    "classifier: fit": lambda: partial(firth.Classifier().fit, *reviews()),
    "classifier: predict": lambda: partial(classifier().predict, paragraphs(4)),
    "embed: mean": lambda: partial(pooling(vectors()).transform, paragraphs(16)),
    "embed: SIF": lambda: partial(pooling(vectors(), "sif").transform, sentences()),
    "embed: n-grams": lambda: partial(pooling(ngram_vectors()).transform, sentences()),
    "embed: Model2Vec": lambda: partial(model2vec().transform, sentences()),
    "tokenizer: train BPE": lambda: tokenizer_training("bpe", 16),
    "tokenizer: train WordPiece": lambda: tokenizer_training("wordpiece", 16),
    "tokenizer: train Unigram": lambda: tokenizer_training("unigram", 2),
    "tokenizer: encode BPE": lambda: encoding("bpe"),
    "tokenizer: encode WordPiece": lambda: encoding("wordpiece"),
    "tokenizer: encode Unigram": lambda: encoding("unigram"),
    "tokenizer: decode": lambda: partial(
        tokenizer().decode_batch, tokenizer().encode_batch(paragraphs(16))
    ),
    "vectors: neighbours": lambda: partial(vectors().most_similar_batch, vectors().words[:2000]),
    "vectors: read text": lambda: partial(firth.Vectors.load, vectors_file("vec")),
    "start: --help": lambda: command("--help"),
    "start: similar": lambda: command("similar", vectors_file(), "king"),
}
_SINGLE_CALLS: dict[str, Callable[[], Work]] = {
    "words": lambda: one_by_one(firth.words, sentences()),
    "words, not ASCII": lambda: one_by_one(firth.words, accented()),
    "sentences": lambda: one_by_one(firth.sentences, paragraphs(1)),
    "segment, CRF": lambda: one_by_one(segmenter().segment, chinese()),
    "segment, word list": lambda: one_by_one(dictionary_segmenter().segment, chinese()),
    "predict": lambda: batch_of_one(classifier().predict, reviews()[0]),
    "predict_top": lambda: batch_of_one(classifier().predict_top, sentences()),
    "BM25.search": lambda: batch_of_one(index().search, queries()),
    "BM25.find": lambda: one_by_one(index().find, queries()),
    "Tfidf": lambda: batch_of_one(tfidf().transform, sentences()),
    "SentenceVectors": lambda: batch_of_one(pooling(vectors()).transform, sentences()),
    "SentenceVectors, n-grams": lambda: batch_of_one(
        pooling(ngram_vectors()).transform, sentences()
    ),
    "Model2Vec": lambda: batch_of_one(model2vec().transform, sentences()),
    "VectorSearch": lambda: batch_of_one(vector_search().search, queries()),
    "encode": lambda: one_by_one(tokenizer().encode, sentences()),
    "encode_batch": lambda: batch_of_one(tokenizer().encode_batch, sentences()),
    "decode": lambda: one_by_one(
        tokenizer().decode, tokenizer().encode_batch(sentences()).tolist()
    ),
    "most_similar": lambda: one_by_one(ngram_vectors().most_similar, ngram_vectors().words),
    "unseen word": lambda: one_by_one(
        ngram_vectors().__getitem__, [f"{word}ishly" for word in ngram_vectors().words]
    ),
}
CASES = {name: Case(set_up) for name, set_up in _BATCHES.items()} | {
    f"call: {name}": Case(set_up, CALL_LIMIT, _CALLS) for name, set_up in _SINGLE_CALLS.items()
}


def seconds_of(work: Work, least: float = _MIN_SECONDS) -> float:
    """The mean of as many runs as fill the least time."""
    started, runs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < least or not runs:
        work()
        runs += 1
    return elapsed / runs


@cache
def warm(name: str) -> Work:
    work = CASES[name].set_up()
    seconds_of(work)
    return work


def serve() -> None:
    """Answer each name with its seconds, or with NaN if the case fails."""
    for name in map(str.strip, sys.stdin):
        try:
            with redirect_stdout(sys.stderr):
                seconds = seconds_of(warm(name)) / CASES[name].calls
        except Exception:
            traceback.print_exc()
            seconds = float("nan")
        print(seconds, flush=True)


if __name__ == "__main__":
    serve()
