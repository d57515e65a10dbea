"""Graphs from NetworkX, SciPy and pandas, and scoring their vectors."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import warpfit as wf

CLUB = nx.karate_club_graph()  # It has weights.
EDGES = list(CLUB.edges(data="weight"))


def dots(source, **options):
    """Between the nodes in one order. At full rank, they do not depend on the random start."""
    vectors = wf.graph(source, dim=40, solver="svd", **options)
    first = min(map(int, vectors.keys))  # Matrix Market counts from 1.
    rows = np.array([vectors[first + node] for node in CLUB])
    return pytest.approx(rows @ rows.T, abs=2e-3)


def test_every_kind_of_source_gives_the_same_graph():
    nx.write_edgelist(CLUB, "attributes.txt")
    frame, matrix = nx.to_pandas_edgelist(CLUB), nx.to_scipy_sparse_array(CLUB)
    scipy.io.mmwrite("club.mtx", matrix)
    sources = [
        "attributes.txt",
        "club.mtx",
        frame,
        frame[["weight", "target", "source"]],
        frame.set_axis(["a", "b", "weight"], axis=1),
        matrix,
        scipy.sparse.triu(matrix),
        CLUB.to_directed(),
        CLUB.edges(data=True),
        [(str(a), str(b), weight) for a, b, weight in EDGES],
        np.array(EDGES, float),
    ]
    weighted, plain = dots(CLUB), dots(CLUB.edges)
    assert weighted.expected != plain
    for source in sources:
        assert dots(source).expected == weighted
        assert dots(source, unweighted=True).expected == plain
    assert dots(EDGES, weighted=True).expected == weighted
    assert dots(frame.rename(columns={"weight": "km"}), weighted=True).expected == weighted


def test_a_digraph_is_directed():
    one_way = nx.DiGraph(list(CLUB.edges))
    assert dots(one_way).expected == dots(CLUB.edges, directed=True)
    assert dots(one_way, undirected=True).expected == dots(CLUB.edges)
    assert dots(one_way).expected != dots(CLUB.edges)


def test_all_nodes_keep_their_order():
    grid = nx.grid_2d_graph(2, 2)
    grid.add_node("lone")
    vectors = wf.graph(grid, dim=2)
    assert vectors.keys == list(map(str, grid)) and not vectors["lone"].any()
    matrix = scipy.sparse.csr_array(([1, 1], ([3, 1], [1, 0])), (4, 4))
    assert wf.graph(matrix, dim=2).keys == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (scipy.sparse.eye(2, 3), "square"),
        (nx.Graph([(1, "1")]), "same name"),
        (nx.Graph([(1, 2, {"weight": -1})]), "negative"),
        ([("a", "b", 1.0), ("b", "c", None)], "weight"),
        (pd.DataFrame({"from": ["a"], "to": ["b"], "weight": [np.nan]}), "finite"),
    ],
)
def test_bad_graphs_are_refused(source, says):
    with pytest.raises(ValueError, match=says):
        wf.graph(source)


def test_scoring_labels_and_links():
    vectors = wf.graph(CLUB, dim=8)
    clubs = dict(CLUB.nodes(data="club"))
    one = wf.eval_classify(vectors, clubs, repeats=1)
    assert one["score"] == one["measures"][one["chosen"]] and one["micro_f1"] > 0.9
    several = wf.eval_classify(vectors, {node: {club, "any"} for node, club in clubs.items()})
    assert several["score"] == several["micro_f1"] > 0.9 and "chosen" not in several

    held = wf.eval_link(CLUB, hold_out=0.3, dim=8, solver="walks", k=3)
    assert (held["items"], held["k"]) == (24, 3) and held["auc"] > 0.55 and "learnt_auc" in held
    assert wf.eval_link(vectors, CLUB)["auc"] > 0.7
    with pytest.raises(TypeError, match="either"):
        wf.eval_link(vectors)
