"""CBOW and skip-gram as first defined (Mikolov et al. 2013): a softmax over every word."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.models.neural.base import OUTSIDE, NeuralModel, window_batches
from firth.vectors import Vectors


@dataclass(eq=False, repr=False, kw_only=True)
class _FullSoftmax(NeuralModel):
    """A softmax over every word, so that a step costs time in proportion to the vocabulary.

    Parameters
    ----------
    bias
        Give each output word a bias.
    """

    bias: bool = False

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        table = self._train(corpus, corpus.vocabulary.counts, len(corpus.documents.values))
        return self._labelled(corpus, table, losses=self.losses_)

    def _network(self, nn: Any, counts: Array) -> Any:
        inputs = nn.Embedding(len(counts), self.dim)
        nn.init.uniform_(inputs.weight, -1 / self.dim, 1 / self.dim)
        outputs = nn.Linear(self.dim, self._output_tables() * len(counts), self.bias)
        return nn.ModuleDict({"inputs": inputs, "outputs": outputs})

    def _output_tables(self) -> int:
        return 1

    def _windows(self, documents: Ragged, random: np.random.Generator) -> Iterator[Array]:
        """The centre, and then its context from left to right."""
        offsets = np.r_[0, -self.window : 0, 1 : self.window + 1]
        return window_batches(documents, offsets, self.batch, random)


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxCBOW(_FullSoftmax):
    """The mean of the words near a token predicts that token."""

    method = "softmax-cbow"

    def _losses(self, network: Any, windows: Any) -> Any:
        windows = windows[(windows[:, 1:] != OUTSIDE).any(1)]
        present = windows[:, 1:, None] != OUTSIDE
        means = (network["inputs"](windows[:, 1:].clamp(min=0)) * present).sum(1) / present.sum(1)
        return -network["outputs"](means).log_softmax(1).gather(1, windows[:, :1])[:, 0]


@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxSkipGram(_FullSoftmax):
    """A token predicts each word near it.

    Parameters
    ----------
    positional
        Give each position in the window an output table of its own.
    """

    method = "softmax-skipgram"

    positional: bool = False

    def _output_tables(self) -> int:
        return 2 * self.window if self.positional else 1

    def _losses(self, network: Any, windows: Any) -> Any:
        context, shape = windows[:, 1:], (len(windows), self._output_tables(), -1)
        scores = network["outputs"](network["inputs"](windows[:, 0])).view(shape).log_softmax(2)
        return -scores.gather(2, context.clamp(min=0).view(shape)).flatten(1)[context != OUTSIDE]
