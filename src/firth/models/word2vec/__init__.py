"""The word2vec family: models that slide a window over text, and predict each token from it."""

from firth.models.word2vec.models import CBOW, VLBL, FastText, SkipGram, Word2Vec

__all__ = ["CBOW", "VLBL", "FastText", "SkipGram", "Word2Vec"]
