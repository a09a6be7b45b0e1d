"""Agreement with WordNet (Agirre et al. 2009): with its graph, and with its definitions."""

import random
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from firth.evaluate.benchmark import Benchmark
from firth.evaluate.kinds.similarity import WordPairs
from firth.io.files import Location
from firth.senses.database import Synset, open_database

PAIRS = 1000
_MIN_SENSES = 2
_MOST_STEPS = 3


def wordnet_benchmarks(location: Location | None) -> dict[str, Benchmark]:
    """The same pairs of nouns, rated by their shortest path and by the overlap of their glosses."""
    from firth.counts.tfidf import Tfidf
    from firth.senses.wordnet import WordNet

    wordnet = WordNet(location)
    pairs: list[tuple[str, ...]] = list(islice(_pairs(wordnet), PAIRS))
    glosses = Tfidf(words="stem", language="en").fit_transform(
        " ".join(sense.gloss for sense in wordnet.senses(word, "noun"))
        for pair in pairs
        for word in pair
    )
    overlaps = np.asarray(glosses[::2].multiply(glosses[1::2]).sum(1)).ravel()
    paths = [wordnet.similarity(first, second, pos="noun") or 0 for first, second in pairs]
    return {
        "wordnet paths": WordPairs(pairs, paths),
        "wordnet glosses": WordPairs(pairs, overlaps.tolist()),
    }


def _pairs(wordnet: Any) -> Iterator[tuple[str, str]]:
    """Common nouns, each with one that is a few random steps up and down from its first sense."""
    database = open_database(wordnet.path)
    draw = random.Random(0).random  # Only `random` is stable across Pythons.

    def synsets(word: str) -> list[Synset]:
        forms = database.base_forms(word, "n")
        return [lemma.synset for form in forms for lemma in database.lemmas(form, "n")]

    def is_common(word: str) -> bool:
        """Whether a word has several senses, as common words tend to."""
        return word.isalpha() and word.islower() and len(synsets(word)) >= _MIN_SENSES

    for word in filter(is_common, sorted(wordnet.words("noun"), key=lambda _: draw())):
        synset, steps = synsets(word)[0], int(draw() * (_MOST_STEPS + 1))
        for symbol in "@" * steps + "~" * steps:
            if related := sorted(database.related(synset, symbol), key=database.name):
                synset = related[int(draw() * len(related))]
        for other in synset.words:
            if other != word and is_common(other) and synsets(other)[0] == synset:
                yield word, other
                break
