"""The training loop of the models that predict tokens from windows with a softmax."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.generated import blocks_of
from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.pytorch import checked_device, torch_session
from firth.core.ragged import Ragged
from firth.errors import InputError, check_integer, check_number
from firth.models.base import MAX_WINDOW, NO_CONTEXTS, VectorModel
from firth.models.settings.vectors import NeuralSettings
from firth.models.sgd.driver import DivergenceError

OUTSIDE = -1
"""In a window, a position beyond the document."""

_DIVERGED = 10


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralModel(NeuralSettings, VectorModel):
    """A method that PyTorch trains. `network_` is its module, and `losses_` each epoch's loss."""

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("window", self.window, 1, MAX_WINDOW)
        check_integer("epochs", self.epochs, 1)
        check_number("learning_rate", self.learning_rate, 1e-9, 1e6)
        check_integer("batch", self.batch, 1, 1 << 20)
        checked_device(self.device)

    @abstractmethod
    def _network(self, nn: Any, counts: Array) -> Any:
        """A `ModuleDict` for words with these counts."""

    @abstractmethod
    def _windows(self, documents: Ragged, random: np.random.Generator) -> Iterator[Array]: ...

    @abstractmethod
    def _losses(self, network: Any, windows: Any) -> Any:
        """The negative log probability of each prediction in a batch."""

    def _optimizer(self, torch: Any, network: Any) -> Any:
        return torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)

    def _train(self, corpus: EncodedCorpus, counts: Array, examples: int) -> Array:
        """Fit `network_`, on about this many examples an epoch, and return its input table."""
        random, losses, done = np.random.default_rng(self.seed), [], 0
        with (
            torch_session(self.threads, self.seed) as torch,
            progress_bar("Training", self.epochs * examples, self.progress) as advance,
        ):
            network = self._network(torch.nn, counts).to(self.device)
            optimizer = self._optimizer(torch, network)
            for _ in range(self.epochs):
                total, predictions = 0.0, 0
                for windows in self._windows(corpus.documents, random):
                    each = self._losses(network, torch.from_numpy(windows).to(self.device))
                    loss = each.sum()
                    if not loss.item() <= _DIVERGED * math.log(2 + len(counts)) * len(each):
                        raise DivergenceError(self.learning_rate)
                    for group in optimizer.param_groups:
                        group["lr"] = self.learning_rate * (1 - done / (self.epochs * examples))
                    optimizer.zero_grad()
                    (loss / self.batch).backward()
                    optimizer.step()
                    total, predictions = total + loss.item(), predictions + len(each)
                    done += len(windows)
                    advance(len(windows))
                if not predictions:
                    raise InputError(NO_CONTEXTS)
                losses.append(total / predictions)
        self.network_, self.losses_ = network.eval(), losses
        table: Array = network["inputs"].weight.detach().cpu().numpy().copy()
        return table


def window_batches(
    documents: Ragged, offsets: Array, size: int, random: np.random.Generator, ends: bool = False
) -> Iterator[Array]:
    """Batches, in random order, of the ids at these offsets from each token.

    With `ends`, the position after each document is a token too. Empty documents are skipped.
    """
    gap = int(np.abs(offsets).max()) + 1
    for block in blocks_of(documents, random.permutation(np.flatnonzero(documents.lengths))):
        gaps = gap * np.arange(1, len(block) + 1)
        positions = np.arange(len(block.values)) + np.repeat(gaps, block.lengths)
        spaced = np.full(len(block.values) + gap * (len(block) + 1), OUTSIDE, np.int64)
        spaced[positions] = block.values
        positions = random.permutation(
            np.r_[positions, block.offsets[1:] + gaps] if ends else positions
        )
        for start in range(0, len(positions), size):
            yield spaced[positions[start : start + size, None] + offsets]
