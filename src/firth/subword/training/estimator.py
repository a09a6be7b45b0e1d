"""Tokenizer training in scikit-learn's conventions."""

from dataclasses import dataclass
from typing import Self

from firth.core.estimator import Estimator
from firth.subword.tokenizer import TrainingText, trained
from firth.subword.training.settings import TokenizerSettings


@dataclass(eq=False, repr=False)
class TokenizerTrainer(TokenizerSettings, Estimator):
    """Learns a tokenizer. The result depends on neither the order of the texts nor the threads.

    >>> trainer = TokenizerTrainer("bpe", vocab_size=258).fit({"flow": 2, " flag": 4})
    >>> trainer.merges_[0]
    Merge(left='f', right='l', piece='fl', uses=6)
    """

    def fit(self, corpus: TrainingText, y: None = None) -> Self:
        """Learn from a corpus, from a mapping of words to counts, or from a list to be mixed."""
        self.tokenizer_, self.merges_ = trained(corpus, self.get_params())
        return self
