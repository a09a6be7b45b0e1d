import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import io, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import firth
from firth import DeepWalk, FirthWarning, Graph, InputError, Item2Vec, Node2Vec, Ragged, Vectors
from firth.models.graphs.walks import random_walks
from resources import shared_data
from texts import topic_purity, topical_texts

EDGES = [(0, 1, 1), (0, 2, 3), (1, 2, 2), (1, 3, 1), (2, 3, 0.5), (3, 4, 2), (3, 0, 1), (4, 1, 4)]


def walks_of(graph, walks, length, p=1, q=1, threads=2):
    blocks = list(random_walks(graph, walks, length, p, q, 0, threads))
    return [[graph.nodes[i] for i in walk] for walk in Ragged.concatenate(blocks).tolist()]


@pytest.mark.parametrize(
    ("nodes", "rows", "weights", "message"),
    [
        ("ab", [[1], [0]], None, "a list of names"),
        (["a", "a"], [[1], [0]], None, "two nodes named 'a'"),
        (["a", "b"], [[1]], None, "a row for each of its 2"),
        (["a", "b"], [[], []], None, "no edges"),
        (["a", "b"], [[2], [0]], None, "from 0 to 1"),
        (["a", "b"], [[1], [-1]], None, "from 0 to 1"),
        (["a", "b"], [[1], [1, 0]], None, "of 'b' must rise"),
        (["a", "b"], [[1], [0]], [1], "must be 2 numbers"),
        (["a", "b"], [[1], [0]], [1, np.nan], "above 0"),
        (["a", "b"], [[1], [0]], [1, -1], "above 0"),
        (["a", "b"], [[1], [0]], [1e308, 1e308], "finite sum"),
    ],
)
def test_a_graph_that_a_walk_could_not_follow_is_refused(nodes, rows, weights, message):
    with pytest.raises(InputError, match=message):
        Graph(nodes, Ragged.from_rows(rows, np.int64), weights)


def edges_of(graph):
    starts = np.repeat(graph.nodes, graph.neighbours.lengths).tolist()
    weights = np.ones(len(starts)) if graph.weights is None else graph.weights
    return {
        (a, graph.nodes[b]): w
        for a, b, w in zip(starts, graph.neighbours.values, weights, strict=True)
    }


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (2, 0.5), (1e-4, 2), (1e4, 1e4)])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("fields", [2, 3])
def test_steps_have_the_papers_probabilities(p, q, directed, fields):
    graph = Graph.from_edges([edge[:fields] for edge in EDGES], directed=directed)
    weights = {(str(a), str(b)): w if fields == 3 else 1 for a, b, w in EDGES}
    weights |= {} if directed else {(b, a): w for (a, b), w in weights.items()}
    seen, expected = Counter(map(tuple, walks_of(graph, 4000, 3, p, q))), Counter()
    for (last, node), weight in weights.items():
        first = weight / sum(w for (a, _), w in weights.items() if a == last)
        steps = {
            b: w / (p if b == last else 1 if (last, b) in weights else q)
            for (a, b), w in weights.items()
            if a == node
        }
        expected.update(
            {(last, node, b): 4000 * first * w / sum(steps.values()) for b, w in steps.items()}
        )
    for walk in seen | expected:
        assert abs(seen[walk] - expected[walk]) <= 4.5 * expected[walk] ** 0.5 + (walk in expected)


def test_a_dead_end_stops_a_walk():
    assert walks_of(Graph.from_edges([["a", "b"], ["b", "c"]], directed=True), 1, 9) == [
        ["a", "b", "c"],
        ["b", "c"],
    ]


def test_walks_do_not_depend_on_threads():
    graph = Graph.from_edges(EDGES)
    assert walks_of(graph, 60, 1000, 2, 3, threads=1) == walks_of(graph, 60, 1000, 2, 3, threads=3)


def test_a_hub_needs_no_table_for_each_edge():
    star = Graph.from_edges((0, leaf) for leaf in range(1, 100_000))
    assert sum(len(block.values) for block in random_walks(star, 1, 4, 0.5, 2, 0, 2)) == 400_000


@pytest.mark.parametrize(
    "content",
    [
        "a b 2\nb c 0.5\n",
        "\ufeff# nodes: 3\r\n\r\na\tb\t2\r\nb\tc\t0.5",
        "My graph\nWeight;Source;Target;Type\n2;a;b;x\n0,5;b;c;x\n",
        "left,right,count\na,b,1\na,b,1\nb,c,5e-1\n",
        "a b {'weight': 2, 'colour': 'red'}\nb c {'weight': 0.5}\n",
    ],
)
def test_layouts_of_edge_lists(tmp_path, content):
    (tmp_path / "edges").write_bytes(content.encode())
    assert edges_of(Graph.load(tmp_path / "edges", directed=True)) == {
        ("a", "b"): 2,
        ("b", "c"): 0.5,
    }


@pytest.mark.parametrize(
    "content", ["u,v\n1,2\n2,1\n", "% a comment\n1 2\n", "from,to,year\n1,2,1999"]
)
def test_headers_are_not_edges(tmp_path, content):
    (tmp_path / "edges").write_text(content)
    assert edges_of(Graph.load(tmp_path / "edges")) == {("1", "2"): 1, ("2", "1"): 1}


def test_the_size_of_a_matrix_market_file_is_no_edge(tmp_path):
    io.mmwrite(tmp_path / "g.mtx", sparse.coo_array([[0, 2, 0], [0, 0, 3], [0, 0, 0]]))
    graph = Graph.load(tmp_path / "g.mtx", directed=True)
    assert edges_of(graph) == {("1", "2"): 2, ("2", "3"): 3}


@pytest.mark.parametrize("weight", [float("nan"), float("inf"), -1, "heavy"])
def test_a_bad_weight_names_its_edge(tmp_path, weight):
    with pytest.raises(InputError, match="from 'b' to 'c'"):
        Graph.from_edges([("a", "b", 1), ("b", "c", weight)])
    (tmp_path / "edges").write_text(f"b c {weight}\na b 1\na c 2\n")
    with pytest.raises(InputError, match="line 1: the edge from 'b' to 'c'"):
        Graph.load(tmp_path / "edges")


@pytest.mark.parametrize("row", ['a,b,"1,200"', "a,b,", "a,,1"])
def test_a_doubtful_row_is_refused(tmp_path, row):
    (tmp_path / "edges").write_text(f"source,target,weight\nb,c,2\n{row}\n")
    with pytest.raises(InputError, match="line 3"):
        Graph.load(tmp_path / "edges")


def test_a_node_with_no_edge_gets_no_vector():
    matrix = sparse.csr_array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    with pytest.warns(FirthWarning, match="'2'"):
        assert set(DeepWalk(dim=4).fit(matrix).vectors_) == {"0", "1"}


def test_stars_and_lone_edges_train_stably():
    edges = [(f"hub{i % 9}", i) for i in range(180)] + [(f"a{i}", f"b{i}") for i in range(50)]
    vectors = DeepWalk(reproducible=True).fit(edges).vectors_
    assert vectors.norms.max() < 25
    assert vectors.most_similar("a7", 1)[0][0] == "b7"


def test_vectors_tell_the_countries_of_lastfm_users():
    model = Node2Vec(dim=32, walks=5, length=40, q=0.5)
    vectors = model.fit(shared_data("graphs/lastfm/edges.csv")).vectors_
    nodes, countries = zip(
        *list(csv.reader(shared_data("graphs/lastfm/target.csv").open()))[1:], strict=True
    )
    assert (
        cross_val_score(LogisticRegression(tol=0.01), vectors[nodes], countries, cv=2).mean() > 0.75
    )


def test_items_of_a_set_meet_in_any_order():
    baskets = [set(text.split()) for text in topical_texts()]
    assert topic_purity(Item2Vec(dim=16).fit(baskets).vectors_) > 0.95
    orders = Item2Vec(shuffles=50).encode([[3, 1, 2, 2]]).documents.tolist()
    assert {tuple(sorted(order)) for order in orders} == {(0, 1, 2)}
    assert len(set(map(tuple, orders))) == 6


@pytest.mark.parametrize("lines", ["edges", "sequences", "sets"])
def test_the_command(firth_command, tmp_path, lines):
    cliques = [[f"t{topic} Item {i}" for i in range(8)] for topic in range(4)]
    rows = [pair for clique in cliques for pair in combinations(clique, 2)] * 20
    (tmp_path / "in.csv").write_text("".join(f"{a},{b}\n" for a, b in rows))
    options = ["--lines", lines, "--dim", 16, "--subsample", 0, "-o", tmp_path / "out.firth"]
    assert firth_command("graph", tmp_path / "in.csv", *options).status == 0
    vectors = Vectors.load(tmp_path / "out.firth")
    assert set(vectors) == {item for clique in cliques for item in clique}
    assert topic_purity(vectors) > 0.95


@pytest.mark.parametrize("model", [firth.DeepWalk, firth.Item2Vec])
def test_names_that_look_alike_are_pointed_out(model):
    with pytest.warns(firth.FirthWarning, match="'(bob|BOB)' get a vector each"):
        encoded = model().encode([("bob", 1), (1.0, "BOB")])
    assert sorted(encoded.vocabulary.words) == ["1", "BOB", "bob"]


def test_coordinates_are_no_thousands():
    assert Graph.from_edges([("5,5", "100,200"), ("100,200", "7")]).nodes == ["5,5", "100,200", "7"]
    assert Graph.from_edges([("5", "1,200"), ("1200", "7")]).nodes == ["5", "1200", "7"]
