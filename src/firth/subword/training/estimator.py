"""Tokenizer training in scikit-learn's conventions."""

from dataclasses import dataclass
from typing import Any, Self

from firth.subword.tokenizer import Tokenizer
from firth.subword.training.trainer import TokenizerTraining


@dataclass(eq=False, repr=False)
class TokenizerTrainer(TokenizerTraining):
    """Learns a tokenizer. The result depends on neither the order of the texts nor the threads.

    >>> trainer = TokenizerTrainer("bpe", vocab_size=258).fit({"flow": 2, " flag": 4})
    >>> trainer.merges_[0]
    Merge(left='f', right='l', piece='fl', uses=6)
    """

    def fit(self, corpus: Any, y: object = None) -> Self:
        """Learn from a corpus, from a mapping of words to counts, or from a list to be mixed."""
        description, self.merges_ = self.learn(corpus)
        self.tokenizer_ = Tokenizer(description)
        return self
