"""A word's vector in its sentence, from a transformer, and the mean of those over a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from firth.analysis.analyzer import CASED_WORDS, Analyzer
from firth.analysis.encoded import encode_corpus
from firth.analysis.encoder import word_lister
from firth.arrays import Array, Floats
from firth.core.estimator import Estimator
from firth.core.progress import progress_bar
from firth.core.pytorch import checked_device, torch_session
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.texts import text_list
from firth.errors import InputError, check_integer
from firth.io.files import Location
from firth.rules import analyzer_for
from firth.subword.tokenizer import Tokenizer
from firth.text.patterns import UNSPACED
from firth.text.splitters import Span
from firth.vectors import Vectors
from firth.vectors.transformer import load_transformer

_LETTER = rf"[\w--[{UNSPACED}]]"
_MAX_TOKENS = 512
_BATCH_ROWS = 16
_TEXTS_SORTED_TOGETHER = 256


class WordsInContext(NamedTuple):
    """The words of one text, and their vectors in it."""

    words: list[Span]
    matrix: Floats
    """A row for each word."""


@dataclass(eq=False, repr=False)
class ContextualVectors(Estimator):
    """Vectors for words in their sentences, from a transformer.

    A word's vector is the mean of its tokens' hidden states. Long texts are read in windows.

    Parameters
    ----------
    model
        A name on the Hugging Face hub, or a folder.
    layers
        The hidden states to average. 0 is the embeddings, and -1 the last layer.
    min_count, max_words
        Which words `fit` gives a vector.
    max_uses
        `fit` skips a document once all its words have been seen this often.
    device
        Where the transformer runs: `cpu`, `cuda`, `mps` or another of PyTorch's devices.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    """

    model: Location
    layers: int | Sequence[int] = -1
    min_count: int = 5
    max_words: int | None = None
    max_uses: int = 50
    device: str = "cpu"
    threads: int | None = None
    progress: bool = False

    def word(self, text: str, word: str, occurrence: int = 0) -> Floats:
        """The vector of a word or phrase where it stands in a text, in any letter case."""
        check_integer("occurrence", occurrence, 0)
        whole = rf"(?iV1)(?<!{_LETTER}){regex.escape(word)}(?!{_LETTER})"
        matches = regex.finditer(whole, text)
        match = next(islice(matches, occurrence, None), None)
        if match is None or not word.strip():
            raise InputError(
                f"the text has no occurrence {occurrence} of {word!r}, counting from 0"
            )
        (found,) = self._in_context([text], [[Span(match[0], *match.span())]])
        if not found.words:
            raise InputError(f"the model's tokenizer drops {word!r}")
        vector: Floats = found.matrix[0]
        return vector

    def words(self, texts: CorpusLike) -> list[WordsInContext]:
        """Every word of each text, with its span and its vector."""
        batches = _with_spans(text_list(texts), CASED_WORDS)
        return [found for batch in batches for found in self._in_context(*batch)]

    def fit(self, corpus: CorpusLike, y: None = None) -> Self:
        """Average each word's contextual vectors into static `vectors_` (Bommasani et al. 2020)."""
        check_integer("min_count", self.min_count, 0)
        check_integer("max_uses", self.max_uses, 1)
        check_integer("max_words", 1 if self.max_words is None else self.max_words, 1)
        text, dim = as_corpus(corpus).repeatable(), self._loaded()[0].config.hidden_size
        limits: dict[str, Any] = {"min_count": self.min_count, "max_words": self.max_words}
        encoded = encode_corpus(
            text, analyzer_for(text), threads=thread_count(self.threads), **limits
        )
        words, counts = encoded.vocabulary.words, encoded.vocabulary.counts
        ids = dict(zip(words, range(len(words)), strict=True))
        sums, uses = np.zeros((len(words) + 1, dim), np.float32), np.zeros(len(words), np.int64)
        seen = np.zeros(len(words) + 1, np.int64)
        with progress_bar("Reading in context", len(encoded.documents), self.progress) as advance:

            def needed() -> Iterator[str]:
                for document, own in zip(text, encoded.documents, strict=True):
                    advance(1)
                    if (uses[own] < self.max_uses).any():
                        np.add.at(uses, own, 1)
                        yield document

            for batch in _with_spans(needed(), encoded.rule):
                for spans, matrix in self._in_context(*batch):
                    forms = encoded.rule.normalize([span[0] for span in spans])
                    rows = np.array([ids.get(form, -1) for form in forms], np.int64)
                    np.add.at(sums, rows, matrix)
                    np.add.at(seen, rows, 1)
        if not len(kept := np.flatnonzero(seen[:-1])):
            raise InputError(f"no word occurs {self.min_count} times: lower min_count")
        self.vectors_ = Vectors(
            [words[i] for i in kept],
            sums[kept] / seen[kept, None],
            counts=counts[kept],
            rule=encoded.rule,
            info={"method": "contextual", "settings": {"layers": self._layers(), **limits}},
        )
        return self

    def _loaded(self) -> tuple[Any, Tokenizer]:
        key = self.model, self.device
        if vars(self).get("_key") != key:
            device = checked_device(self.device)
            network, self._tokenizer = load_transformer(self.model)
            self._network, self._key = network.to(device), key
        return self._network, self._tokenizer

    def _layers(self) -> list[int]:
        depth = self._loaded()[0].config.num_hidden_layers
        layers = list(self.layers) if isinstance(self.layers, Iterable) else [self.layers]
        if not layers:
            raise InputError("name at least one layer")
        for layer in layers:
            check_integer("a layer", layer, -depth - 1, depth)
        return list(map(int, layers))

    def _in_context(self, texts: list[str], spans: list[list[Span]]) -> list[WordsInContext]:
        results = {}
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))  # For little padding.
        for start in range(0, len(order), _BATCH_ROWS):
            batch = order[start : start + _BATCH_ROWS]
            for i, tokens in zip(batch, self._states([texts[i] for i in batch]), strict=True):
                results[i] = _pooled(spans[i], *tokens)
        return [results[i] for i in range(len(texts))]

    def _states(self, texts: list[str]) -> Iterator[tuple[Array, Array]]:
        """For each text, its own tokens' offsets and hidden states."""
        (network, tokenizer), layers = self._loaded(), self._layers()
        most = min(_MAX_TOKENS, getattr(network.config, "max_position_embeddings", _MAX_TOKENS))
        pad_id = getattr(network.config, "pad_token_id", None) or 0
        inputs = tokenizer.prepare(
            texts, offsets=True, max_length=most, overflow=True, pad_id=pad_id
        )
        assert inputs.offsets is not None
        is_own = inputs.sequence_ids == 0
        pooled = [np.empty((0, network.config.hidden_size), np.float32)]
        with torch_session(self.threads) as torch, torch.inference_mode():
            for start in range(0, len(is_own) if is_own.any() else 0, _BATCH_ROWS):
                rows = slice(start, start + _BATCH_ROWS)
                ids, mask = (
                    torch.tensor(array[rows], dtype=torch.long, device=self.device)
                    for array in (inputs.ids, inputs.attention_mask)
                )
                hidden = network(ids, attention_mask=mask, output_hidden_states=True).hidden_states
                pooled.append(
                    torch.stack([hidden[i] for i in layers]).mean(0).cpu().numpy()[is_own[rows]]
                )
        cuts = np.searchsorted(np.repeat(inputs.sources, is_own.sum(1)), range(1, len(texts)))
        states = np.split(np.concatenate(pooled), cuts)
        return zip(np.split(inputs.offsets[is_own], cuts), states, strict=True)


def _with_spans(
    texts: Iterable[str], rule: Analyzer
) -> Iterator[tuple[list[str], list[list[Span]]]]:
    remaining, lister = iter(texts), word_lister(rule)
    while batch := list(islice(remaining, _TEXTS_SORTED_TOGETHER)):
        yield batch, lister.of(batch, offsets=True)


def _pooled(spans: list[Span], offsets: Array, states: Array) -> WordsInContext:
    """Each span's mean over the tokens that overlap it. One that has no token is left out."""
    firsts = np.searchsorted(offsets[:, 1], [span.start for span in spans], "right")
    lasts = np.searchsorted(offsets[:, 0], [span.end for span in spans])
    kept = np.flatnonzero(lasts > firsts)
    means = [states[firsts[i] : lasts[i]].mean(0) for i in kept]
    matrix = np.array(means, np.float32).reshape(-1, states.shape[1])
    return WordsInContext([spans[i] for i in kept], matrix)
