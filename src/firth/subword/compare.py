"""Measuring how well tokenizers fit texts, and how that grows with the vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Offsets, grown
from firth.core.strings import Strings
from firth.corpus.corpus import as_corpus
from firth.errors import InputError, check_integer
from firth.io.files import Location
from firth.subword.tokenizer import Tokenizer
from firth.subword.training.draft import Draft, unknown_id

_CURVE_START = 1000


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
    texts: Any,
    *,
    threads: int | None = None,
) -> list[Fit]:
    """Measure each tokenizer on a corpus, or on each of a mapping of names to corpora.

    Each corpus is read once, and its word rule says what a word is. Templates are not counted.
    """
    loaded = _named(tokenizers)
    unknown_ids = {name: unknown_id(tokenizer.to_dict()) for name, tokenizer in loaded.items()}
    fits = []
    for text, source in (texts if isinstance(texts, Mapping) else {"text": texts}).items():
        corpus = as_corpus(source)
        tallies = {name: _Tally(np.zeros(0, np.int64)) for name in loaded}
        size = words = documents = 0
        for block in corpus.blocks():
            size += int(block.texts.offsets[-1])
            words += len(corpus.rule.split(block.texts).starts)
            documents += len(block.texts)
            originals = block.texts.decode()
            for name, tokenizer in loaded.items():
                tallies[name].add(tokenizer, block.texts, originals, threads)
        if not size:
            raise InputError(f"{text} is empty: there is nothing to measure")
        for name, tally in tallies.items():
            tokens, pieces, unknown = (
                int(tally.uses.sum()),
                loaded[name].vocab_size,
                unknown_ids[name],
            )
            unknowns = 0 if unknown is None else int(tally.uses[unknown : unknown + 1].sum())
            ratios = _ratio(size, tokens), _ratio(tokens, words), _ratio(unknowns, tokens)
            used = int(np.count_nonzero(tally.uses)) / pieces
            fits.append(
                Fit(name, str(text), pieces, tokens, *ratios, used, tally.failures, documents)
            )
    return fits


def smaller_tokenizers(
    tokenizer: Tokenizer, sizes: Sequence[int] | None = None
) -> dict[int, Tokenizer]:
    """The tokenizer cut down to each size; by default to a half, a quarter, and so on.

    BPE and WordPiece lose their last pieces, which gives what training for that size would have.
    Unigram loses its least probable pieces, which does a little worse than training would.
    """
    description = tokenizer.to_dict()
    alphabet, learned = _alphabet_and_learned(Draft(description))
    least = len(Draft(description).reserved) + len(alphabet)
    most = least + len(learned)
    if sizes is None:
        halves = (most >> step for step in range(1, most.bit_length()))
        sizes = [
            most,
            *(size for size in halves if size >= max(least, min(_CURVE_START, most // 8))),
        ]
    smaller = {}
    for size in sizes:
        check_integer("a size on the curve", size, least, most)
        draft = Draft(description)
        draft.keep(alphabet + learned[: size - least])
        smaller[size] = Tokenizer.from_dict(draft.description())
    return dict(sorted(smaller.items()))


def _alphabet_and_learned(draft: Draft) -> tuple[list[str], list[str]]:
    """The pieces that every size has, and the others in the order in which they are kept."""
    pieces = [p for p in sorted(draft.ids, key=draft.ids.__getitem__) if p not in draft.reserved]
    learned = [piece for piece in pieces if draft.length(piece) > 1]
    if draft.kind == "unigram":
        learned.sort(key=dict(draft.scores).__getitem__, reverse=True)
    elif draft.kind == "bpe":
        merged = dict.fromkeys(draft.joined(*merge) for merge in draft.merges)
        learned = [p for p in merged | dict.fromkeys(learned) if p not in draft.reserved]
    is_learned = set(learned)
    return [piece for piece in pieces if piece not in is_learned], learned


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
