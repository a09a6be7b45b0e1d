"""node2vec on BlogCatalog, from an edge list to vectors."""

from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import DATA, made_of_lines

PECANPY = ("pecanpy==2.0.9", "numpy<2", "scikit-learn")


def blog_catalog(part: str):
    from scipy.io import loadmat

    return loadmat(DATA / "graphs" / "blogcatalog.mat")[part]


def edge_list() -> Path:
    def lines():
        edges = blog_catalog("network").tocoo()
        return (f"{a}\t{b}\n" for a, b in zip(edges.row, edges.col, strict=True) if a < b)

    return made_of_lines("blogcatalog.edg", lines)


def micro_f1(nodes, matrix) -> Figures:
    """As in the DeepWalk paper, a node gets as many labels as it truly has. Three splits."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    labels, scores = blog_catalog("group").toarray()[list(map(int, nodes))] > 0, []
    for seed in range(3):
        train = np.random.default_rng(seed).permutation(len(labels))[list(map(int, nodes))] % 2 == 0
        model = OneVsRestClassifier(LogisticRegression()).fit(matrix[train], labels[train])
        ranks = np.argsort(np.argsort(-model.decision_function(matrix[~train])))
        gold = labels[~train]
        scores.append((gold & (ranks < gold.sum(1, keepdims=True))).sum() / gold.sum())
    return {"Micro-F1": float(np.mean(scores))}


def with_firth(clock: Clock, p: float, q: float) -> Figures:
    import firth

    model = firth.Node2Vec(p=p, q=q, threads=THREADS)
    model.fit([(node, node + 1) for node in range(100)])  # Compile.
    with clock:
        vectors = model.fit(edge_list()).vectors_
    return measured(vectors.words, vectors.matrix)


def with_pecanpy(clock: Clock, mode: str, p: float, q: float) -> Figures:
    """Its walks are compiled anew in each call, so that time is taken off."""
    import time

    from pecanpy import pecanpy

    graph = getattr(pecanpy, mode)(p=p, q=q, workers=THREADS)
    graph.read_edg(str(edge_list()), weighted=False, directed=False)
    graph.simulate_walks(1, 2)
    started = time.perf_counter()
    graph.simulate_walks(1, 2)
    compiling = time.perf_counter() - started
    with clock:
        graph = getattr(pecanpy, mode)(p=p, q=q, workers=THREADS)
        graph.read_edg(str(edge_list()), weighted=False, directed=False)
        matrix = graph.embed()
    clock.seconds -= compiling
    return measured(graph.nodes, matrix)


def measured(nodes, matrix) -> Figures:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return micro_f1(nodes, matrix)


def contenders(mode: str, p: float, q: float) -> list[Contender]:
    return [
        Contender("firth", partial(with_firth, p=p, q=q)),
        Contender(f"PecanPy, {mode}", partial(with_pecanpy, mode=mode, p=p, q=q), PECANPY),
    ]


CASES = {
    "DeepWalk": contenders("FirstOrderUnweighted", 1, 1),
    "node2vec, p = q = 0.25": contenders("SparseOTF", 0.25, 0.25),
}
TASKS = [Task("graphs", "Vectors of a graph's nodes", CASES, edge_list)]
