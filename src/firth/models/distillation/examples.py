"""The texts that a teacher reads: passages, sentences and short spans of a corpus's sample."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from firth.analysis.analyzer import CASED_WORDS
from firth.analysis.encoder import word_lister
from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.text.sentences import sentences

SAMPLE_BYTES = 1 << 25
_LONGEST_SENTENCE = 400
_PASSAGE_CHARACTERS = 1000
_SPAN_WORDS = 2, 7
# What one lesson has. Spans teach what words mean, and longer texts how much each word counts.
_SENTENCES, _SPANS, _PASSAGES = 700, 2000, 30
_SPANS_A_SENTENCE = 4
_RANDOM_TOKENS = 8
_ZIPF_SHIFT = 100


def sample_documents(corpus: Corpus, random: np.random.Generator) -> list[str]:
    """Up to SAMPLE_BYTES of documents, drawn evenly in one pass, in a random order."""
    texts: list[bytes] = []
    keys, bar = np.zeros(0), 1.0
    size = 0
    for block in corpus.blocks(cut=True):
        drawn = random.random(len(block.texts))
        kept = block.texts.take(rows := np.flatnonzero(drawn < bar))
        texts += kept.to_bytes()
        keys, size = np.r_[keys, drawn[rows]], size + kept.offsets[-1]
        if size > 2 * SAMPLE_BYTES:
            texts, keys = _lowest(texts, keys)
            bar, size = keys[-1], SAMPLE_BYTES
    return Strings.from_bytes(_lowest(texts, keys)[0]).decode()


def _lowest(texts: list[bytes], keys: Array) -> tuple[list[bytes], Array]:
    order = np.argsort(keys)
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))[order]
    order = order[: np.searchsorted(sizes.cumsum(), SAMPLE_BYTES) + 1]
    return [texts[at] for at in order], keys[order]


def lessons(documents: list[str], random: np.random.Generator) -> Iterator[list[str]]:
    """Lists of texts with the same mix, so that the teacher may stop after any of them."""
    split = sentences(documents)
    pieces = [
        sentence[start : start + _LONGEST_SENTENCE]
        for row in split
        for sentence in row
        for start in range(0, len(sentence), _LONGEST_SENTENCE)
    ]
    distinct = _shuffled(list(dict.fromkeys(pieces)), random)
    sources = [
        (iter(distinct), _SENTENCES),
        (_spans(distinct[::-1], random), _SPANS),
        (iter(_shuffled([text for row in split for text in _passages(row)], random)), _PASSAGES),
    ]
    while lesson := [text for texts, count in sources for text in islice(texts, count)]:
        yield lesson


def random_lessons(pieces: int, random: np.random.Generator) -> Iterator[Ragged]:
    """In place of a corpus, strings of random ids: half of them even, and half by Zipf's law."""
    size = _SPANS * _RANDOM_TOKENS
    for _ in range(0, pieces, _SPANS):
        frequent = _ZIPF_SHIFT * ((1 + pieces / _ZIPF_SHIFT) ** random.random(size) - 1)
        ids = np.where(random.random(size) < 0.5, random.integers(0, pieces, size), frequent)
        yield Ragged(ids.astype(np.int32), np.arange(0, size + 1, _RANDOM_TOKENS))


def _shuffled(texts: list[str], random: np.random.Generator) -> list[str]:
    return [texts[at] for at in random.permutation(len(texts))]


def _passages(sentences: list[str]) -> Iterator[str]:
    """Runs of a document's sentences. A run of one is no more than that sentence."""
    run: list[str] = []
    size = 0
    for sentence in [*sentences, " " * _PASSAGE_CHARACTERS]:
        if size + len(sentence) > _PASSAGE_CHARACTERS:
            if len(run) > 1:
                yield " ".join(run)
            run, size = [], 0
        run.append(sentence)
        size += len(sentence)


def _spans(texts: list[str], random: np.random.Generator) -> Iterator[str]:
    """A few words at a random place of each text, and then of each again."""
    lister = word_lister(CASED_WORDS)
    for start in [*range(0, len(texts), _SPANS)] * _SPANS_A_SENTENCE:
        block = texts[start : start + _SPANS]
        sizes = random.integers(*_SPAN_WORDS, len(block), endpoint=True).tolist()
        rows = zip(
            block, lister.of(block, offsets=True), sizes, random.random(len(block)), strict=True
        )
        for text, words, size, place in rows:
            if len(words) > size:
                first = int(place * (len(words) - size + 1))
                yield text[words[first].start : words[first + size - 1].end]
