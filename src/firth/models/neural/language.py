"""The feed-forward language model of Bengio et al. (2003)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus, encode_corpus
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array
from firth.core.pytorch import torch_session
from firth.core.ragged import Ragged
from firth.core.renumber import renumber
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.models.base import MAX_TRAINED_DIM
from firth.models.neural.base import OUTSIDE, NeuralModel, window_batches
from firth.models.settings.vectors import NNLMSettings
from firth.rules import analyzer_for
from firth.vectors import Vectors
from firth.vectors.vectors import Neighbours

SPECIAL_WORDS = ("</s>", "<unk>")
"""They take the network's first rows. The first also stands before a document."""

_CLUSTER_STARTS = (500, 3000, 20_000)


@dataclass(eq=False, repr=False, kw_only=True)
class NNLM(NNLMSettings, NeuralModel):
    """A feed-forward neural language model, and its word vectors.

    The vectors of the `window` words before a token, side by side, feed tanh layers.

    Words that `min_count` or `max_words` leave out are all read and predicted as one, `<unk>`.
    """

    method = "nnlm"

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("hidden", self.hidden, 1, MAX_TRAINED_DIM)
        check_integer("depth", self.depth, 0, 100)
        check_number("dropout", self.dropout, 0, 0.99)
        check_choice("softmax", self.softmax, ("adaptive", "full"))

    def encode(self, corpus: CorpusLike, **options: Any) -> EncodedCorpus:
        return super().encode(corpus, min_count=1, max_words=None)

    def perplexity(self, corpus: CorpusLike) -> float:
        """Over every word, known or `<unk>`, and the end of each document that has words."""
        documents, total, count = self._read(corpus), 0.0, 0
        with torch_session(self.threads) as torch, torch.inference_mode():
            for windows in self._windows(documents, np.random.default_rng(0)):
                losses = self._losses(self.network_, torch.from_numpy(windows).to(self.device))
                total, count = total + losses.sum().item(), count + len(losses)
        if not count:
            raise InputError("the corpus is empty: it has no words")
        return math.exp(total / count)

    def next_words(self, text: str, k: int = 10) -> Neighbours:
        """The k likeliest words after the start of a document, with their probabilities."""
        check_integer("k", k, 1)
        before = np.r_[[OUTSIDE] * self.window, self._read([text]).values][None, -self.window :]
        words = [*SPECIAL_WORDS, *self.vectors_.words]
        with torch_session(self.threads) as torch, torch.inference_mode():
            rows = self._rows(self.network_, torch.from_numpy(before).to(self.device))
            state, output = self._state(self.network_, rows), self.network_["outputs"]
            scores = output.log_prob(state) if hasattr(output, "log_prob") else output(state)
            shares, ids = scores[0].softmax(0).topk(min(k, len(words)))
        return [(words[i], share) for i, share in zip(ids.tolist(), shares.tolist(), strict=True)]

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
        size = min(int((counts >= self.min_count).sum()), self.max_words or len(counts))
        if not size:
            raise InputError(f"no word occurs {self.min_count} times: lower min_count")
        examples = len(corpus.documents.values) + int(np.count_nonzero(corpus.documents.lengths))
        table = self._train(corpus, counts[:size], examples)[len(SPECIAL_WORDS) :]
        known = replace(corpus, vocabulary=Vocabulary(words[:size], counts[:size]))
        return self._labelled(known, table, losses=self.losses_)

    def _network(self, nn: Any, counts: Array) -> Any:
        size, width, layers = len(SPECIAL_WORDS) + len(counts), self.window * self.dim, []
        inputs = nn.Embedding(size, self.dim)
        nn.init.normal_(inputs.weight, std=0.05)
        for _ in range(self.depth):
            layers += [nn.Dropout(self.dropout), nn.Linear(width, self.hidden), nn.Tanh()]
            width = self.hidden
        starts = [start for start in _CLUSTER_STARTS if 2 * start < size]
        if self.softmax == "adaptive" and starts and width >= 2 ** len(starts):
            outputs = nn.AdaptiveLogSoftmaxWithLoss(width, size, starts, 2.0, head_bias=True)
        else:
            outputs = nn.Linear(width, size)
        hidden = nn.Sequential(*layers, nn.Dropout(self.dropout))
        return nn.ModuleDict({"inputs": inputs, "hidden": hidden, "outputs": outputs})

    def _windows(self, documents: Ragged, random: np.random.Generator) -> Iterator[Array]:
        return window_batches(documents, np.arange(-self.window, 1), self.batch, random, ends=True)

    def _losses(self, network: Any, windows: Any) -> Any:
        rows = self._rows(network, windows)
        state, output = self._state(network, rows[:, :-1]), network["outputs"]
        if hasattr(output, "log_prob"):
            return -output(state, rows[:, -1]).output
        return -output(state).log_softmax(1).gather(1, rows[:, -1:])[:, 0]

    def _rows(self, network: Any, ids: Any) -> Any:
        rows = ids + len(SPECIAL_WORDS)
        return rows.where(rows < network["inputs"].num_embeddings, 1).where(ids != OUTSIDE, 0)

    def _state(self, network: Any, rows: Any) -> Any:
        return network["hidden"](network["inputs"](rows).flatten(1))

    def _read(self, corpus: CorpusLike) -> Ragged:
        """Documents as the model's ids, with one past the last for every unknown word."""
        vectors, text = self.vectors_, as_corpus(corpus)
        rule = vectors.rule or analyzer_for(text)
        encoded = encode_corpus(text, rule, threads=thread_count(self.threads))
        ids = np.array(vectors.exact_ids(encoded.vocabulary.words), np.int32)
        return renumber(encoded.documents, np.where(ids < 0, np.int32(len(vectors)), ids))
