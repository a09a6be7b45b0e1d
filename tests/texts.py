"""Small corpora whose structure is known."""

import numpy as np

from firth.vectors import NGrams, Vectors

TOPICS = 8
HOSTILE_WORDS = ["<img src=x onerror=alert(1)>", "$x^$", "</script><!--"]


def topical_texts(documents=2000, seed=0):
    """Each document has words such as `t3w7` of one topic. The documents are sorted by topic."""
    generator = np.random.default_rng(seed)
    return [
        " ".join(f"t{n * TOPICS // documents}w{word}" for word in generator.integers(20, size=15))
        for n in range(documents)
    ]


def inflected_texts(documents=2000, seed=0):
    """Each topic's stems of six letters, and texts of one topic each, with English endings.

    Every topic has the same first five letters, so spelling alone tells nothing of a topic.
    """
    generator = np.random.default_rng(seed)
    starts = ["".join(letters) for letters in generator.choice(list("bcfhjklmpqrtvw"), (12, 5))]
    stems = [[start + last for start in starts] for last in "aiouxyzk"]
    return stems, [
        " ".join(
            stems[n % TOPICS][stem] + ("", "s", "ed", "ing")[ending]
            for stem, ending in generator.integers((12, 4), size=(15, 2))
        )
        for n in range(documents)
    ]


def topic_purity(vectors):
    """The share of the words' nearest neighbours that have their topic."""
    pairs = zip(vectors.words, vectors.most_similar_batch(vectors.words, 5), strict=True)
    return np.mean([word[:2] == other[:2] for word, near in pairs for other, _ in near])


def subword_vectors(words, dim, seed=0):
    """Random n-grams in every bucket, with each word's vector made of them."""
    rows = np.random.default_rng(seed).normal(0.2, 1, (500, dim))
    ngrams = NGrams(3, 4, len(rows), np.arange(len(rows)), rows)
    return Vectors(words, ngrams.vectors(words), rule="default", ngrams=ngrams)


def as_ids(corpus, **settings):
    """A corpus as ids, under its own word rule."""
    from firth import word_rule
    from firth.analysis.encoded import encode_corpus

    return encode_corpus(corpus, word_rule(corpus.words), **settings)


def labelled_noise(count, classes=8, most=1, seed=0):
    """Texts of noise, with a few words for each of their labels."""
    random = np.random.default_rng(seed)
    sets = [
        sorted(set(random.integers(classes, size=random.integers(most) + 1).tolist()))
        for _ in range(count)
    ]
    texts = [
        " ".join(
            [f"t{c}x{random.integers(4)}" for c in labels * 2]
            + [f"n{n}" for n in random.integers(300, size=8)]
        )
        for labels in sets
    ]
    return texts, sets if most > 1 else [labels[0] for labels in sets]
