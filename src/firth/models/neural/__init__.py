"""Models on PyTorch, which is imported only when one is used."""

from firth.models.neural.language import NNLM
from firth.models.neural.softmax import SoftmaxCBOW, SoftmaxSkipGram

__all__ = ["NNLM", "SoftmaxCBOW", "SoftmaxSkipGram"]
