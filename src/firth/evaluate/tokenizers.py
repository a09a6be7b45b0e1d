"""Measuring how well tokenizers fit texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth.analysis.encoder import word_lister
from firth.arrays import Offsets, grown
from firth.core.strings import Strings
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError
from firth.io.files import Location
from firth.rules import analyzer_for
from firth.subword.tokenizer import Tokenizer


class Fit(NamedTuple):
    """One tokenizer on one text. A ratio is None where there is nothing to divide by."""

    tokenizer: str
    text: str
    vocab_size: int
    tokens: int
    bytes_per_token: float | None
    tokens_per_word: float | None
    unknown_rate: float | None
    """The share of tokens that are the unknown token."""
    vocabulary_used: float
    """The share of pieces that occur."""
    round_trip_failures: int
    """The documents that decoding does not give back exactly."""
    documents: int


def compare_tokenizers(
    tokenizers: Mapping[str, Tokenizer | Location] | Sequence[Location],
    texts: CorpusLike | Mapping[str, CorpusLike],
    *,
    threads: int | None = None,
) -> list[Fit]:
    """Measure each tokenizer on a corpus, or on each of a mapping of names to corpora.

    Each corpus is read once, and its word rule says what a word is. Templates are not counted.
    """
    loaded = _named(tokenizers)
    fits = []
    for text, source in (texts if isinstance(texts, Mapping) else {"text": texts}).items():
        corpus = as_corpus(source)
        lister = word_lister(analyzer_for(corpus))
        tallies = {name: _Tally(np.zeros(0, np.int64)) for name in loaded}
        size = words = documents = 0
        for block in corpus.blocks():
            size += int(block.texts.offsets[-1])
            words += sum(map(len, lister.of(block.texts)))
            documents += len(block.texts)
            originals = block.texts.decode()
            for name, tokenizer in loaded.items():
                tallies[name].add(tokenizer, block.texts, originals, threads)
        if not size:
            raise InputError(f"{text} is empty: there is nothing to measure")
        for name, tally in tallies.items():
            tokens = int(tally.uses.sum())
            pieces, unknown = loaded[name].vocab_size, loaded[name].unknown_id
            unknowns = 0 if unknown is None else int(tally.uses[unknown : unknown + 1].sum())
            ratios = _ratio(size, tokens), _ratio(tokens, words), _ratio(unknowns, tokens)
            used = int(np.count_nonzero(tally.uses)) / pieces
            fits.append(
                Fit(name, str(text), pieces, tokens, *ratios, used, tally.failures, documents)
            )
    return fits


@dataclass
class _Tally:
    uses: Offsets
    failures: int = 0

    def add(
        self, tokenizer: Tokenizer, texts: Strings, originals: list[str], threads: int | None
    ) -> None:
        rows = tokenizer.encode_batch(texts, template=False, threads=threads)
        uses = np.bincount(rows.values)
        self.uses = grown(self.uses, len(uses))
        self.uses[: len(uses)] += uses
        self.failures += sum(map(str.__ne__, tokenizer.decode_batch(rows), originals))


def _named(tokenizers: Any) -> dict[str, Tokenizer]:
    if not isinstance(tokenizers, Mapping):
        listed = tokenizers if isinstance(tokenizers, list | tuple) else [tokenizers]
        tokenizers = {
            f"tokenizer {number}" if isinstance(item, Tokenizer) else str(item): item
            for number, item in enumerate(listed, 1)
        }
    return {
        name: item if isinstance(item, Tokenizer) else Tokenizer.load(item)
        for name, item in tokenizers.items()
    }


def _ratio(amount: int, total: int) -> float | None:
    return amount / total if total else None
