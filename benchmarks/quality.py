"""The quality of word vectors, as gensim scores it."""

from benchmarks.harness import Figures

ANALOGY_WORDS = 30_000


def keyed_vectors(words, matrix):
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(matrix.shape[1])
    keyed.add_vectors(list(words), matrix)
    return keyed


def vector_quality(words, matrix) -> Figures:
    from gensim.test.utils import datapath

    keyed = keyed_vectors(words, matrix)
    accuracy, sections = keyed.evaluate_word_analogies(
        datapath("questions-words.txt"), restrict_vocab=ANALOGY_WORDS
    )

    def share(syntactic: bool) -> float:
        chosen = [s for s in sections[:-1] if s["section"].startswith("gram") == syntactic]
        right, wrong = (sum(len(s[kind]) for s in chosen) for kind in ("correct", "incorrect"))
        return right / (right + wrong)

    return {
        "WordSim": float(keyed.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0]),
        "SimLex": float(keyed.evaluate_word_pairs(datapath("simlex999.txt"))[1][0]),
        "Analogies": accuracy,
        "Semantic": share(syntactic=False),
        "Syntactic": share(syntactic=True),
    }
