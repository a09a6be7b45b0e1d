"""Topics by latent Dirichlet allocation, beside tomotopy's."""

import json
import lzma
import random
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made, raw_corpus, read_lines

SWEEPS, TOP_WORDS, HELD_OUT = 200, 10, 500


def wikipedia() -> list[str]:
    paragraphs = [line for line in read_lines(raw_corpus()) if len(line) > 200]
    return random.Random(0).sample(paragraphs, 10_000 + HELD_OUT)


def scifact() -> list[str]:
    with lzma.open(DATA / "retrieval" / "scifact" / "corpus.jsonl.xz") as file:
        abstracts = [f"{record['title']} {record['text']}" for record in map(json.loads, file)]
    return random.Random(0).sample(abstracts, len(abstracts))


def documents(source) -> tuple[list[list[str]], list[list[str]]]:
    """The training documents and the held-out ones, as the words that firth counts by default."""

    def write(path) -> None:
        import firth
        from firth.analysis.encoder import term_lister

        texts = source()
        vectors = firth.LDA(2, 1).fit(texts[HELD_OUT:]).vectors_
        known, rows = set(vectors.words), term_lister(vectors.rule).of(texts)
        path.write_text(json.dumps([[word for word in row if word in known] for row in rows]))

    rows = json.loads(made(f"topics-{source.__name__}.json", write).read_text())
    return list(filter(None, rows[HELD_OUT:])), [row for row in rows[:HELD_OUT] if len(row) > 1]


def quality(source, words: list[str], probabilities, alpha) -> Figures:
    """For a row of `probabilities` for each topic. The same code judges both programs.

    Perplexity is that of every second word of a held-out document, under the mix of its others.
    """
    import numpy as np

    (train, held_out), ids = documents(source), {word: at for at, word in enumerate(words)}
    tops = [[words[at] for at in np.argsort(-row)[:TOP_WORDS]] for row in probabilities]
    holders = {word: set() for top in tops for word in top}
    for number, row in enumerate(train):
        for word in holders.keys() & row:
            holders[word].add(number)

    def npmi(a: set, b: set) -> float:
        both = len(a & b) / len(train)
        return np.log(both * len(train) ** 2 / len(a) / len(b)) / -np.log(both) if both else -1

    pairs = [npmi(holders[a], holders[b]) for top in tops for a in top for b in top if a < b]
    chances = []
    for row in held_out:
        seen, unseen = (probabilities[:, [ids[word] for word in row[at::2]]].T for at in (0, 1))
        shares = seen / seen.sum(1, keepdims=True)
        for _ in range(30):
            shares = seen * (shares.sum(0) - shares + alpha)
            shares /= shares.sum(1, keepdims=True)
        chances.append(unseen @ (shares.sum(0) + alpha) / (len(seen) + alpha.sum()))
    return {"NPMI": np.mean(pairs), "Perplexity": np.exp(-np.log(np.concatenate(chances)).mean())}


def with_firth(clock: Clock, source, topics: int) -> Figures:
    import firth

    texts = source()[HELD_OUT:]
    firth.LDA(2, 1).fit(texts[:50])  # Compile.
    with clock:
        model = firth.LDA(topics, threads=THREADS).fit(texts)
    return quality(source, model.vectors_.words, model.vectors_.matrix.T, model._alpha)


def with_tomotopy(clock: Clock, source, topics: int) -> Figures:
    import numpy as np
    import tomotopy

    train, _ = documents(source)
    with clock:
        model = tomotopy.LDAModel(k=topics, seed=0)
        for words in train:
            model.add_doc(words)
        model.train(SWEEPS, workers=THREADS)
    probabilities = np.array([model.get_topic_word_dist(topic) for topic in range(topics)])
    return quality(source, list(model.used_vocabs), probabilities, model.alpha)


SOURCES = {"Wikipedia": wikipedia, "SciFact": scifact}
CASES = {
    f"{name}, {topics} topics": [
        Contender("firth", partial(with_firth, source=source, topics=topics)),
        Contender(
            "tomotopy", partial(with_tomotopy, source=source, topics=topics), ("tomotopy==0.14.0",)
        ),
    ]
    for name, source in SOURCES.items()
    for topics in (20, 50)
}
TASKS = [Task("topics", "Topics", CASES, lambda: list(map(documents, SOURCES.values())))]
