"""firth takes raw text to tokens, word vectors and answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from firth.core.ragged import Ragged as Ragged
    from firth.corpus.corpus import Corpus as Corpus
    from firth.counts.cooccurrence import cooccurrence as cooccurrence
    from firth.counts.phrases import Phrases as Phrases
    from firth.counts.statistics import text_statistics as text_statistics
    from firth.counts.tfidf import Tfidf as Tfidf
    from firth.counts.word_matrix import WordMatrix as WordMatrix
    from firth.errors import FirthError as FirthError
    from firth.errors import FirthWarning as FirthWarning
    from firth.errors import InputError as InputError
    from firth.evaluate import compare_vectors as compare_vectors
    from firth.evaluate import evaluate_vectors as evaluate_vectors
    from firth.evaluate.retrieval import read_judgements as read_judgements
    from firth.evaluate.retrieval import score_run as score_run
    from firth.evaluate.shift import meaning_shift as meaning_shift
    from firth.explore.explorer import Explorer as Explorer
    from firth.models.classifier import Classifier as Classifier
    from firth.models.glove import GloVe as GloVe
    from firth.models.graphs import DeepWalk as DeepWalk
    from firth.models.graphs import Graph as Graph
    from firth.models.graphs import Item2Vec as Item2Vec
    from firth.models.graphs import Node2Vec as Node2Vec
    from firth.models.neural import NNLM as NNLM
    from firth.models.neural import SoftmaxCBOW as SoftmaxCBOW
    from firth.models.neural import SoftmaxSkipGram as SoftmaxSkipGram
    from firth.models.neural.contextual import ContextualVectors as ContextualVectors
    from firth.models.svd import LSA as LSA
    from firth.models.svd import SVD as SVD
    from firth.models.topics import LDA as LDA
    from firth.models.training import train as train
    from firth.models.word2vec import CBOW as CBOW
    from firth.models.word2vec import VLBL as VLBL
    from firth.models.word2vec import FastText as FastText
    from firth.models.word2vec import SkipGram as SkipGram
    from firth.models.word2vec.documents import Doc2Vec as Doc2Vec
    from firth.models.word2vec.pairs import Pairs as Pairs
    from firth.rules import word_rule as word_rule
    from firth.search.bm25 import BM25 as BM25
    from firth.search.vector_search import VectorSearch as VectorSearch
    from firth.search.vector_search import fuse as fuse
    from firth.segment.segmenter import Segmenter as Segmenter
    from firth.segment.unsupervised import learn_segmenter as learn_segmenter
    from firth.senses.disambiguation import Disambiguator as Disambiguator
    from firth.senses.glosses import gloss_vectors as gloss_vectors
    from firth.senses.retrofitting import retrofit as retrofit
    from firth.senses.wordnet import WordNet as WordNet
    from firth.subword.compare import compare_tokenizers as compare_tokenizers
    from firth.subword.tokenizer import Tokenizer as Tokenizer
    from firth.subword.training.trainer import TokenizerTrainer as TokenizerTrainer
    from firth.text.joining import join_words as join_words
    from firth.text.lemmas import lemmatize as lemmatize
    from firth.text.normalization import Normalizer as Normalizer
    from firth.text.normalization import normalize as normalize
    from firth.text.sentences import sentences as sentences
    from firth.text.stems import stem as stem
    from firth.text.words import splitter as splitter
    from firth.text.words import words as words
    from firth.vectors import UnknownWordError as UnknownWordError
    from firth.vectors import Vectors as Vectors
    from firth.vectors.align import align as align
    from firth.vectors.bias import project as project
    from firth.vectors.bias import weat as weat
    from firth.vectors.model2vec import Model2Vec as Model2Vec
    from firth.vectors.reduce import Reduction as Reduction
    from firth.vectors.sentence_vectors import SentenceVectors as SentenceVectors

# Names load on first use, so that a query or `firth --help` never pays for Numba.
_HOMES = {
    "BM25": "search.bm25",
    "CBOW": "models.word2vec",
    "Classifier": "models.classifier",
    "ContextualVectors": "models.neural.contextual",
    "Corpus": "corpus.corpus",
    "DeepWalk": "models.graphs",
    "Disambiguator": "senses.disambiguation",
    "Doc2Vec": "models.word2vec.documents",
    "Explorer": "explore.explorer",
    "FastText": "models.word2vec",
    "FirthError": "errors",
    "FirthWarning": "errors",
    "GloVe": "models.glove",
    "Graph": "models.graphs",
    "InputError": "errors",
    "Item2Vec": "models.graphs",
    "LDA": "models.topics",
    "LSA": "models.svd",
    "Model2Vec": "vectors.model2vec",
    "NNLM": "models.neural",
    "Node2Vec": "models.graphs",
    "Normalizer": "text.normalization",
    "Pairs": "models.word2vec.pairs",
    "Phrases": "counts.phrases",
    "Ragged": "core.ragged",
    "Reduction": "vectors.reduce",
    "SVD": "models.svd",
    "Segmenter": "segment.segmenter",
    "SentenceVectors": "vectors.sentence_vectors",
    "SkipGram": "models.word2vec",
    "SoftmaxCBOW": "models.neural",
    "SoftmaxSkipGram": "models.neural",
    "Tfidf": "counts.tfidf",
    "Tokenizer": "subword.tokenizer",
    "TokenizerTrainer": "subword.training.trainer",
    "UnknownWordError": "vectors",
    "VLBL": "models.word2vec",
    "VectorSearch": "search.vector_search",
    "Vectors": "vectors",
    "WordMatrix": "counts.word_matrix",
    "WordNet": "senses.wordnet",
    "align": "vectors.align",
    "compare_vectors": "evaluate",
    "cooccurrence": "counts.cooccurrence",
    "compare_tokenizers": "subword.compare",
    "evaluate_vectors": "evaluate",
    "fuse": "search.vector_search",
    "gloss_vectors": "senses.glosses",
    "join_words": "text.joining",
    "learn_segmenter": "segment.unsupervised",
    "lemmatize": "text.lemmas",
    "meaning_shift": "evaluate.shift",
    "normalize": "text.normalization",
    "project": "vectors.bias",
    "read_judgements": "evaluate.retrieval",
    "retrofit": "senses.retrofitting",
    "score_run": "evaluate.retrieval",
    "sentences": "text.sentences",
    "splitter": "text.words",
    "stem": "text.stems",
    "text_statistics": "counts.statistics",
    "train": "models.training",
    "weat": "vectors.bias",
    "word_rule": "rules",
    "words": "text.words",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'firth' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"firth.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
